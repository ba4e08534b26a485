/* The NIST calls on exact, unaligned and overlapping buffers. Meant for ASan and UBSan. */
#include <stdint.h>
#include <string.h>

#include "api.h"
#include "expect.h"

enum { LONGEST = 300, FILL = 0x5a };

/* The same bytes every time, so that equal messages get equal signatures. */
int randombytes(unsigned char *out, unsigned long long bytes) {
    for (size_t i = 0; i < bytes; i++) {
        out[i] = (unsigned char)(37 * i + 11);
    }
    return 0;
}

/* An odd address, and a red zone right after the last byte. */
static uint8_t *exact(size_t bytes) {
    uint8_t *block = malloc(bytes + 1);
    if (block == NULL) {
        abort();
    }
    memset(block, FILL, bytes + 1);
    return block + 1;
}

static void release(uint8_t *buffer) {
    free(buffer - 1);
}

static void check_rejected(const uint8_t *sm, size_t smlen, const uint8_t *pk) {
    uint8_t *input = exact(smlen), *output = exact(smlen);
    unsigned long long mlen = 12345;
    memcpy(input, sm, smlen);
    EXPECT(crypto_sign_open(output, &mlen, input, smlen, pk) == 1);
    EXPECT(mlen == 12345);
    for (size_t i = 0; i < smlen; i++) {
        EXPECT(output[i] == FILL);
    }
    release(input);
    release(output);
}

static void check_message(size_t mlen, const uint8_t *pk, const uint8_t *sk) {
    const size_t smlen = CRYPTO_BYTES + mlen;
    uint8_t *m = exact(mlen), *sm = exact(smlen), *opened = exact(mlen), *shared = exact(smlen + 1);
    unsigned long long length = 0;
    for (size_t i = 0; i < mlen; i++) {
        m[i] = (uint8_t)i;
    }
    EXPECT(crypto_sign(sm, &length, mlen > 0 ? m : NULL, mlen, sk) == 0 && length == smlen);
    EXPECT(crypto_sign_open(opened, &length, sm, smlen, pk) == 0 && length == mlen);
    for (size_t i = 0; i < mlen; i++) {
        EXPECT(m[i] == (uint8_t)i && opened[i] == m[i]);
    }

    const size_t places[] = {0, 1, CRYPTO_BYTES - mlen / 2, CRYPTO_BYTES, CRYPTO_BYTES + 1};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        uint8_t *place = shared + places[i];
        memcpy(place, m, mlen);
        EXPECT(crypto_sign(shared, &length, place, mlen, sk) == 0);
        EXPECT(memcmp(shared, sm, smlen) == 0);
        EXPECT(crypto_sign_open(place, &length, shared, smlen, pk) == 0);
        EXPECT(length == mlen && memcmp(place, m, mlen) == 0);
    }

    memcpy(shared, sm, smlen);
    const size_t wrong_lengths[] = {0, 1, 100, CRYPTO_BYTES - 1, smlen - 1, smlen + 1};
    for (size_t i = 0; i < sizeof wrong_lengths / sizeof *wrong_lengths; i++) {
        check_rejected(shared, wrong_lengths[i], pk);
    }
    memset(shared, 0xff, smlen);
    check_rejected(shared, smlen, pk);

    release(m);
    release(sm);
    release(opened);
    release(shared);
}

int main(void) {
    uint8_t *pk = exact(CRYPTO_PUBLICKEYBYTES), *sk = exact(CRYPTO_SECRETKEYBYTES);
    uint8_t pk_copy[CRYPTO_PUBLICKEYBYTES], sk_copy[CRYPTO_SECRETKEYBYTES];
    EXPECT(crypto_sign_keypair(pk, sk) == 0);
    memcpy(pk_copy, pk, sizeof pk_copy);
    memcpy(sk_copy, sk, sizeof sk_copy);
    check_message(0, pk, sk);
    check_message(LONGEST, pk, sk);
    EXPECT(memcmp(pk, pk_copy, sizeof pk_copy) == 0 && memcmp(sk, sk_copy, sizeof sk_copy) == 0);
    release(pk);
    release(sk);
    return 0;
}
