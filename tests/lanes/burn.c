/* Checks that the stack burn reaches the deepest frame of key generation and of signing.
 *
 * Each runs on a painted stack. If the burn is deep enough, the lowest bytes that changed are its
 * zeros; a deeper frame would leave a return address or a spill below them. Prints, for each
 * operation, its depth and how many zeros lie at the bottom.
 */
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "api.h"

enum { PAINT = 0xa5, STACK_BYTES = 1 << 20 };

static unsigned char stack[STACK_BYTES];
static unsigned char pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
static unsigned char message[CRYPTO_BYTES + 32], signed_message[CRYPTO_BYTES + 32];
static unsigned long long length;
static int failures;

int randombytes(unsigned char *out, unsigned long long bytes) {
    for (size_t i = 0; i < bytes; i++) {
        out[i] = (unsigned char)(37 * i + 1);
    }
    return 0;
}

static void keygen(void) {
    failures += crypto_sign_keypair(pk, sk);
}

static void sign(void) {
    failures += crypto_sign(signed_message, &length, message, 32, sk);
}

static void verify(void) {
    failures += crypto_sign_open(message, &length, signed_message, sizeof signed_message, pk);
}

static void run_painted(const char *name, void (*operation)(void)) {
    ucontext_t caller, callee;
    operation(); /* binds the C library's functions, which takes stack of its own */
    memset(stack, PAINT, sizeof stack);
    getcontext(&callee);
    callee.uc_stack.ss_sp = stack;
    callee.uc_stack.ss_size = sizeof stack;
    callee.uc_link = &caller;
    makecontext(&callee, operation, 0);
    swapcontext(&caller, &callee);

    size_t lowest = 0, zeros = 0;
    while (stack[lowest] == PAINT) {
        lowest++;
    }
    while (stack[lowest + zeros] == 0) {
        zeros++;
    }
    printf("%s %zu %zu\n", name, sizeof stack - lowest, zeros);
}

int main(void) {
    run_painted("keygen", keygen);
    run_painted("sign", sign);
    run_painted("verify", verify);
    return failures;
}
