/* Prints the bytes that the allocator holds after each of twelve signatures and verifications. */
#include "api.h"

#include <malloc.h>
#include <stdio.h>

int randombytes(unsigned char *out, unsigned long long bytes) {
    static unsigned char next;
    for (unsigned long long i = 0; i < bytes; i++) {
        out[i] = next++;
    }
    return 0;
}

int main(void) {
    static unsigned char pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
    static unsigned char message[CRYPTO_BYTES + 1], signed_message[CRYPTO_BYTES + 1];
    unsigned long long bytes = 0;
    int status = crypto_sign_keypair(pk, sk);
    for (int i = 0; i < 12; i++) {
        status |= crypto_sign(signed_message, &bytes, message, 1, sk);
        status |= crypto_sign_open(message, &bytes, signed_message, bytes, pk);
        printf("%zu\n", mallinfo2().arena);
    }
    return status != 0;
}
