/* Key generation and signing under memcheck, with the whole key and all random bytes secret. */
#include <string.h>

#include "api.h"
#include "expect.h"
#include "marks.h"

int randombytes(unsigned char *out, unsigned long long bytes) {
    memset(out, 0x3c, bytes);
    SIGSCOPE_SECRET(out, bytes);
    return 0;
}

int main(void) {
    static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], sm[CRYPTO_BYTES + 1];
    uint8_t message[1] = {7};
    unsigned long long smlen = 0, mlen = 0;
    EXPECT(crypto_sign_keypair(pk, sk) == 0);
    SIGSCOPE_SECRET(sk, sizeof sk);
    EXPECT(crypto_sign(sm, &smlen, message, sizeof message, sk) == 0);
    SIGSCOPE_DECLASSIFY(pk, sizeof pk, "the public key");
    SIGSCOPE_DECLASSIFY(sm, sizeof sm, "the signed message");
    EXPECT(crypto_sign_open(message, &mlen, sm, smlen, pk) == 0);
    return 0;
}
