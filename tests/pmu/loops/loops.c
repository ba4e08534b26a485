/* A target whose operations run 1, 2 and 3 times TURNS turns of a two-instruction loop.
 * It signs the empty message only. */
#include "api.h"

#ifndef TURNS
#define TURNS 1000000
#endif

static inline int spin(unsigned long turns) {
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
    return 0;
}

int crypto_sign_keypair(unsigned char *pk, unsigned char *sk) {
    (void)pk, (void)sk;
    return spin(TURNS);
}

int crypto_sign(unsigned char *sm, unsigned long long *smlen, const unsigned char *m,
                unsigned long long mlen, const unsigned char *sk) {
    (void)sm, (void)m, (void)mlen, (void)sk;
    *smlen = CRYPTO_BYTES;
    return spin(2UL * TURNS);
}

int crypto_sign_open(unsigned char *m, unsigned long long *mlen, const unsigned char *sm,
                     unsigned long long smlen, const unsigned char *pk) {
    (void)m, (void)sm, (void)smlen, (void)pk;
    *mlen = 0;
    return spin(3UL * TURNS);
}
