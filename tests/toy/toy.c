/* The shape of a signature scheme, with no security: the tag is a checksum keyed by pk = ~sk.
 * Tests replace the comments in capitals with the behaviour that they need. */
#include "api.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int randombytes(unsigned char *out, size_t size);

/* PRELUDE */

static void checksum(uint64_t tag[2], const unsigned char *m, size_t mlen) {
    for (size_t i = 0; i < mlen; i++) {
        tag[0] = (tag[0] ^ m[i]) * 0x100000001b3 + 1;
        tag[1] += tag[0];
    }
}

int crypto_sign_keypair(unsigned char *pk, unsigned char *sk) {
    randombytes(sk, CRYPTO_SECRETKEYBYTES);
    /* KEYGEN */
    for (int i = 0; i < CRYPTO_PUBLICKEYBYTES; i++) {
        pk[i] = (unsigned char)~sk[i];
    }
    return 0;
}

int crypto_sign(unsigned char *sm, unsigned long long *smlen, const unsigned char *m,
                unsigned long long mlen, const unsigned char *sk) {
    /* SIGN */
    uint64_t tag[2];
    memcpy(tag, sk, sizeof tag);
    tag[0] = ~tag[0];
    tag[1] = ~tag[1];
    checksum(tag, m, mlen);
    memmove(sm + CRYPTO_BYTES, m, mlen);
    memcpy(sm, tag, sizeof tag);
    *smlen = CRYPTO_BYTES + mlen;
    return 0;
}

int crypto_sign_open(unsigned char *m, unsigned long long *mlen, const unsigned char *sm,
                     unsigned long long smlen, const unsigned char *pk) {
    /* VERIFY */
    if (smlen < CRYPTO_BYTES) {
        return -1;
    }
    uint64_t tag[2];
    memcpy(tag, pk, sizeof tag);
    checksum(tag, sm + CRYPTO_BYTES, smlen - CRYPTO_BYTES);
    if (memcmp(tag, sm, sizeof tag) != 0) {
        return -1;
    }
    *mlen = smlen - CRYPTO_BYTES;
    memmove(m, sm + CRYPTO_BYTES, *mlen);
    return 0;
}
