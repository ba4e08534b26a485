/* A kernel in the shape of a signature scheme. Its "signatures" never verify. */
#ifndef SIGSCOPE_KERNEL_API_H
#define SIGSCOPE_KERNEL_API_H

#include "sigscope_kernel.h"

#define CRYPTO_ALGNAME "kernel"
#define CRYPTO_PUBLICKEYBYTES 1
#define CRYPTO_SECRETKEYBYTES SIGSCOPE_SECRET_BYTES
#define CRYPTO_BYTES SIGSCOPE_OUTPUT_BYTES

int crypto_sign_keypair(unsigned char *pk, unsigned char *sk);
int crypto_sign(unsigned char *sm, unsigned long long *smlen, const unsigned char *m,
                unsigned long long mlen, const unsigned char *sk);
int crypto_sign_open(unsigned char *m, unsigned long long *mlen, const unsigned char *sm,
                     unsigned long long smlen, const unsigned char *pk);

#endif
