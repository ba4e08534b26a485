/* Runs each secret operation twice, with different secrets, and compares all that it leaves on the
 * stack and in registers. Any byte that differs is a residue, whatever it was derived from. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "api.h"
#include "expect.h"

typedef struct {
    _Alignas(64) uint8_t stack[12 << 20];
    uint8_t signal_stack[1 << 16]; /* where the kernel saves every register */
} leftovers;

static leftovers now, before;
static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], sm[CRYPTO_BYTES + 1];
static uint8_t next_random;
static ucontext_t pristine, caller;
static void (*operation)(void);

int randombytes(unsigned char *out, unsigned long long bytes) {
    for (size_t i = 0; i < bytes; i++) {
        out[i] = next_random++;
    }
    return 0;
}

static void keygen(void) {
    crypto_sign_keypair(pk, sk);
}

static void sign(void) {
    static unsigned long long smlen;
    crypto_sign(sm, &smlen, (const uint8_t *)"m", 1, sk);
}

/* Two controls, which show that the comparison can see. */
static void leak_to_stack(void) {
    uint8_t copy[1024] = {sk[0]};
    __asm__ volatile("" : : "r"(copy) : "memory");
}

static void leak_to_register(void) {
#if defined(__x86_64__)
    __asm__ volatile("movq %0, %%xmm15" : : "m"(sk) : "xmm15");
#elif defined(__aarch64__)
    __asm__ volatile("ldr d31, %0" : : "Q"(sk) : "v31");
#endif
}

static void ignore(int signal_number) {
    (void)signal_number;
}

static void run_and_save_registers(void) {
    operation();
    raise(SIGUSR1);
}

static void run_with_fresh_secrets(void) {
    static ucontext_t context;
    next_random++;
    keygen();
    memset(&now, 0xa5, sizeof now);
    context = pristine;
    context.uc_stack = (stack_t){.ss_sp = now.stack, .ss_size = sizeof now.stack};
    context.uc_link = &caller;
    makecontext(&context, run_and_save_registers, 0);
    EXPECT(swapcontext(&caller, &context) == 0);
}

static size_t differing(const uint8_t *a, const uint8_t *b, size_t bytes) {
    size_t count = 0;
    for (size_t i = 0; i < bytes; i++) {
        count += a[i] != b[i];
    }
    return count;
}

static void report(const char *name, void (*chosen)(void)) {
    operation = chosen;
    run_with_fresh_secrets();
    before = now;
    run_with_fresh_secrets();
    printf("%s %zu %zu\n", name, differing(now.stack, before.stack, sizeof now.stack),
           differing(now.signal_stack, before.signal_stack, sizeof now.signal_stack));
}

int main(void) {
    const stack_t alternate = {.ss_sp = now.signal_stack, .ss_size = sizeof now.signal_stack};
    const struct sigaction action = {.sa_handler = ignore, .sa_flags = SA_ONSTACK};
    EXPECT(sigaltstack(&alternate, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    EXPECT(getcontext(&pristine) == 0);
    report("keygen", keygen);
    report("sign", sign);
    report("leak_to_stack", leak_to_stack);
    report("leak_to_register", leak_to_register);
    return 0;
}
