/* A target that leaks in every way. An engine that misses one of them here cannot pass anything. */
#include "api.h"

#include <stdint.h>
#include <stdlib.h>

int randombytes(unsigned char *out, size_t size);

static volatile uint8_t table[256];
static volatile uint32_t sink, divisor = 3329;

static __attribute__((noinline)) void leak(const uint8_t secret[CRYPTO_SECRETKEYBYTES]) {
    if (secret[0] & 1) {
        sink = 1;
    }
    sink = table[secret[1]];
    sink = (secret[2] | 0x100U) / divisor;

    /* Deeper than the frame of any later call, which would overwrite it. */
    volatile uint8_t on_stack[4096];
    volatile uint8_t *on_heap = malloc(CRYPTO_SECRETKEYBYTES);
    for (size_t i = 0; on_heap && i < CRYPTO_SECRETKEYBYTES; i++) {
        on_stack[i] = on_heap[i] = secret[i];
    }
    /* Otherwise clang splits the array into scattered bytes. */
    __asm__ volatile("" : : "r"(on_stack) : "memory");
    free((void *)on_heap);
}

int crypto_sign_keypair(unsigned char *pk, unsigned char *sk) {
    randombytes(sk, CRYPTO_SECRETKEYBYTES);
    leak(sk);
    pk[0] = 0;
    return 0;
}

int crypto_sign(unsigned char *sm, unsigned long long *smlen, const unsigned char *m,
                unsigned long long mlen, const unsigned char *sk) {
    (void)m, (void)mlen;
    leak(sk);
    sm[0] = 0;
    *smlen = CRYPTO_BYTES;
    return 0;
}

int crypto_sign_open(unsigned char *m, unsigned long long *mlen, const unsigned char *sm,
                     unsigned long long smlen, const unsigned char *pk) {
    (void)m, (void)mlen, (void)sm, (void)smlen, (void)pk;
    return -1;
}
