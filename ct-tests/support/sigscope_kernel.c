#include "sigscope_kernel_api.h"

int randombytes(unsigned char *out, size_t size);

__attribute__((weak)) void sigscope_kernel_keygen(uint8_t secret[SIGSCOPE_SECRET_BYTES]) {
    (void)secret;
}

int crypto_sign_keypair(unsigned char *pk, unsigned char *sk) {
    pk[0] = 0;
    randombytes(sk, CRYPTO_SECRETKEYBYTES);
    sigscope_kernel_keygen(sk);
    return 0;
}

int crypto_sign(unsigned char *sm, unsigned long long *smlen, const unsigned char *m,
                unsigned long long mlen, const unsigned char *sk) {
    sigscope_kernel(sm, sk, m, mlen);
    *smlen = CRYPTO_BYTES;
    return 0;
}

int crypto_sign_open(unsigned char *m, unsigned long long *mlen, const unsigned char *sm,
                     unsigned long long smlen, const unsigned char *pk) {
    (void)m, (void)mlen, (void)sm, (void)smlen, (void)pk;
    return -1;
}
