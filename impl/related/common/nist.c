#include "api.h"
#include "ct.h"
#include "marks.h"
#include "mpc_params.h"
#include "wipe.h"

#include <stdlib.h>
#include <string.h>

enum { WORK_ALIGNMENT = 64 };

int randombytes(unsigned char *out, unsigned long long bytes);

/* Not aligned_alloc: glibc 2.36 does not reuse such a block at once, so a loop of calls
 * comes to hold eight of them. */
static uint8_t *aligned(uint8_t *block) {
    return block + WORK_ALIGNMENT - (uintptr_t)block % WORK_ALIGNMENT;
}

static SGS_NOINLINE int generate(uint8_t *pk, uint8_t *sk) {
    uint8_t *plaintext = sk + SGS_SCHEME_KEY_BYTES;
    int usable = 0;
    while (!usable) {
        /* Two calls, since NIST's generator rekeys after each. */
        if (randombytes(sk, SGS_SCHEME_KEY_BYTES) != 0 ||
            randombytes(plaintext, SGS_SCHEME_TEXT_BYTES) != 0) {
            sgs_wipe(sk, SGS_SCHEME_SK_BYTES);
            return -1;
        }
        usable = sgs_scheme_encrypt(plaintext + SGS_SCHEME_TEXT_BYTES, sk, plaintext);
        SIGSCOPE_DECLASSIFY(&usable, sizeof usable,
                            "a rejected draw is discarded whole, and every key in use has passed");
    }
    SIGSCOPE_DECLASSIFY(plaintext, SGS_SCHEME_PK_BYTES, "this is the public key");
    memcpy(pk, plaintext, SGS_SCHEME_PK_BYTES);
    return 0;
}

int crypto_sign_keypair(unsigned char *pk, unsigned char *sk) {
    const int status = generate(pk, sk);
    sgs_scrub(SGS_SCHEME_KEYGEN_WIPED_BYTES);
    return status;
}

static int is_well_formed(const uint8_t *sk) {
    const uint8_t *plaintext = sk + SGS_SCHEME_KEY_BYTES;
    uint8_t ciphertext[SGS_SCHEME_TEXT_BYTES];
    int verdict = sgs_scheme_encrypt(ciphertext, sk, plaintext);
    verdict &= sgs_ct_equal(ciphertext, plaintext + SGS_SCHEME_TEXT_BYTES, sizeof ciphertext);
    SIGSCOPE_DECLASSIFY(&verdict, sizeof verdict,
                        "it is 1 for every key that key generation makes");
    return verdict;
}

static SGS_NOINLINE int sign(uint8_t *sm, const uint8_t *message, size_t message_bytes,
                             const uint8_t *sk) {
    if (!is_well_formed(sk)) {
        return -1;
    }
    const size_t work_bytes = SGS_ROUND_UP(sgs_scheme_sign_work_bytes, WORK_ALIGNMENT);
    uint8_t *block = malloc(WORK_ALIGNMENT + work_bytes + CRYPTO_BYTES);
    if (block == NULL) {
        return -1;
    }
    uint8_t *work = aligned(block);
    /* sm is written last, because it may hold the message. */
    uint8_t *signature = memset(work + work_bytes, 0, CRYPTO_BYTES);
    sgs_scheme_sign(work, signature, message, message_bytes, sk);
    sgs_wipe(work, work_bytes);
    /* The dynamic linker saves the vector registers when it first resolves a call. */
    sgs_clear_registers();
    SIGSCOPE_DECLASSIFY(signature, CRYPTO_BYTES, "this is the finished signature");
    if (message_bytes > 0) {
        memmove(sm + CRYPTO_BYTES, message, message_bytes);
    }
    memcpy(sm, signature, CRYPTO_BYTES);
    free(block);
    return 0;
}

int crypto_sign(unsigned char *sm, unsigned long long *smlen, const unsigned char *m,
                unsigned long long mlen, const unsigned char *sk) {
    if (mlen > SIZE_MAX - CRYPTO_BYTES) {
        return -1;
    }
    const int status = sign(sm, m, mlen, sk);
    sgs_scrub(SGS_SCHEME_WIPED_BYTES);
    if (status == 0) {
        *smlen = CRYPTO_BYTES + mlen;
    }
    return status;
}

int crypto_sign_open(unsigned char *m, unsigned long long *mlen, const unsigned char *sm,
                     unsigned long long smlen, const unsigned char *pk) {
    if (smlen < CRYPTO_BYTES || (size_t)smlen != smlen) {
        return -1;
    }
    const size_t message_bytes = smlen - CRYPTO_BYTES;
    uint8_t *block = malloc(WORK_ALIGNMENT + sgs_scheme_verify_work_bytes);
    if (block == NULL) {
        return -1;
    }
    const int status = sgs_scheme_verify(aligned(block), sm, sm + CRYPTO_BYTES, message_bytes, pk);
    free(block);
    if (status != 0) {
        return -1;
    }
    if (message_bytes > 0) {
        memmove(m, sm + CRYPTO_BYTES, message_bytes);
    }
    *mlen = message_bytes;
    return 0;
}
