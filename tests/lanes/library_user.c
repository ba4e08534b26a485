/* Uses one set of the library as its header promises, from several threads at once. Prints the
 * keys and signature of fixed seeds. The build defines SET (128f) and SET_UPPER (128F). */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <sigscope_biscuit.h>

#ifndef SET
#define SET 128f
#define SET_UPPER 128F
#endif

#define JOIN_TOKENS(a, b, c) a##b##_##c
#define JOIN(a, b, c) JOIN_TOKENS(a, b, c)
#define CALL(name) JOIN(sigscope_biscuit_, SET, name)
#define SIZE(name) JOIN(SIGSCOPE_BISCUIT_, SET_UPPER, name)

enum { THREADS = 4, ROUNDS = 3, MESSAGE_BYTES = 200, THREAD_STACK_BYTES = 216 << 10 };

typedef struct {
    uint8_t pk[SIZE(PUBLIC_KEY_BYTES)], sk[SIZE(SECRET_KEY_BYTES)];
    uint8_t signature[SIZE(SIGNATURE_BYTES)];
} outputs;

static uint8_t seed[SIZE(SEED_BYTES)];
static const uint8_t message[MESSAGE_BYTES];
static outputs expected;
static bool entropy_fails;

/* Takes the place of the C library's, so that it can fail. */
int getentropy(void *out, size_t bytes) {
    static uint8_t calls;
    errno = EIO;
    memset(out, ++calls, bytes);
    return entropy_fails ? -1 : 0;
}

static void expect(bool holds, int line) {
    if (!holds) {
        fprintf(stderr, "line %d fails\n", line);
        __builtin_trap();
    }
}
#define EXPECT(condition) expect(condition, __LINE__)

static int verify(const outputs *made, size_t signature_bytes, const uint8_t *text, size_t bytes) {
    return CALL(verify)(made->signature, signature_bytes, text, bytes, made->pk);
}

static void from_seeds(outputs *made) {
    CALL(keygen_from_seed)(made->pk, made->sk, seed);
    CALL(sign_with_seed)(made->signature, message, sizeof message, made->sk, seed);
}

static void *repeat(void *argument) {
    outputs *const made = argument;
    for (int round = 0; round < ROUNDS; round++) {
        memset(made, 0, sizeof *made);
        from_seeds(made);
        EXPECT(memcmp(made, &expected, sizeof *made) == 0);
        EXPECT(verify(made, sizeof made->signature, message, sizeof message) ==
               SIGSCOPE_BISCUIT_OK);
    }
    return NULL;
}

static void check_threads(void) {
    static outputs made[THREADS];
    pthread_t threads[THREADS];
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, THREAD_STACK_BYTES);
    for (int i = 0; i < THREADS; i++) {
        EXPECT(pthread_create(&threads[i], &small_stack, repeat, &made[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void check_edges(void) {
    static outputs made, before;
    const size_t whole = sizeof made.signature;
    EXPECT(verify(&expected, whole - 1, message, sizeof message) == SIGSCOPE_BISCUIT_INVALID);
    EXPECT(verify(&expected, whole + 1, message, sizeof message) == SIGSCOPE_BISCUIT_INVALID);
    EXPECT(verify(&expected, whole, message, sizeof message - 1) == SIGSCOPE_BISCUIT_INVALID);

    made = expected;
    memset(made.signature, 0, sizeof message);
    CALL(sign_with_seed)(made.signature, made.signature, sizeof message, made.sk, seed);
    EXPECT(memcmp(&made, &expected, sizeof made) == 0);

    EXPECT(CALL(keygen)(made.pk, made.sk) == SIGSCOPE_BISCUIT_OK);
    EXPECT(memcmp(made.pk, expected.pk, sizeof made.pk) != 0);
    EXPECT(CALL(sign)(made.signature, NULL, 0, made.sk) == SIGSCOPE_BISCUIT_OK);
    before = made;
    EXPECT(CALL(sign)(made.signature, NULL, 0, made.sk) == SIGSCOPE_BISCUIT_OK);
    EXPECT(memcmp(made.signature, before.signature, whole) != 0);
    EXPECT(verify(&made, whole, NULL, 0) == SIGSCOPE_BISCUIT_OK);

    before = made;
    entropy_fails = true;
    EXPECT(CALL(keygen)(made.pk, made.sk) == SIGSCOPE_BISCUIT_NO_RANDOMNESS);
    EXPECT(CALL(sign)(made.signature, NULL, 0, made.sk) == SIGSCOPE_BISCUIT_NO_RANDOMNESS);
    EXPECT(errno == EIO && memcmp(&made, &before, sizeof made) == 0);
}

int main(void) {
    for (size_t i = 0; i < sizeof seed; i++) {
        seed[i] = (uint8_t)i;
    }
    from_seeds(&expected);
    check_threads();
    check_edges();
    for (size_t i = 0; i < sizeof expected; i++) {
        printf("%02x", ((const uint8_t *)&expected)[i]);
    }
    printf("\n");
    return 0;
}
