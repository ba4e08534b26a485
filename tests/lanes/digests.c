/* Prints a key pair and a signed message from fixed coins, for builds that Python cannot load:
 * other processors, and sanitizers. Also checks verification, from unaligned exact-size buffers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"

int randombytes(unsigned char *out, unsigned long long bytes) {
    for (size_t i = 0; i < bytes; i++) {
        out[i] = (unsigned char)i;
    }
    return 0;
}

static unsigned char *odd_buffer(size_t bytes) {
    unsigned char *const block = calloc(bytes + 1, 1);
    if (block == NULL) {
        abort();
    }
    return block + 1;
}

static void show(const unsigned char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        printf("%02x", bytes[i]);
    }
    printf("\n");
}

/* The argument is the length of the message, which is all zeros. */
int main(int argc, char **argv) {
    const size_t bytes = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    unsigned char *const pk = odd_buffer(CRYPTO_PUBLICKEYBYTES);
    unsigned char *const sk = odd_buffer(CRYPTO_SECRETKEYBYTES);
    unsigned char *const m = odd_buffer(bytes), *const sm = odd_buffer(CRYPTO_BYTES + bytes);
    unsigned long long smlen, mlen;
    int failed = crypto_sign_keypair(pk, sk) | crypto_sign(sm, &smlen, m, bytes, sk);
    show(pk, CRYPTO_PUBLICKEYBYTES);
    show(sk, CRYPTO_SECRETKEYBYTES);
    show(sm, smlen);
    failed |= crypto_sign_open(m, &mlen, sm, smlen, pk);
    sm[CRYPTO_BYTES - 1] ^= 1;
    failed |= !crypto_sign_open(m, &mlen, sm, smlen, pk);
    free(pk - 1);
    free(sk - 1);
    free(m - 1);
    free(sm - 1);
    return failed;
}
