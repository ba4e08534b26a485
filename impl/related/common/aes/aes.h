/* AES (FIPS 197) as a relation to prove: in the clear, and on XOR shares. Both are constant time.
 *
 * The level picks the cipher. Keys longer than a block encrypt two blocks, so that the
 * ciphertext fixes the key.
 *
 * The S-boxes are numbered with those of the key schedule first, then block by block and round by
 * round. Within a round they go by rows: S-box 4 row + column takes state byte 4 column + row.
 * Given the inverse of every S-box's input, all the rest of AES is affine over GF(2).
 */
#ifndef SGS_AES_H
#define SGS_AES_H

#include "gf256/bytes.h"
#include "mpc_params.h"

#define SGS_AES_KEY_BYTES SGS_MPC_SEED_BYTES

#if SGS_AES_KEY_BYTES == 16
enum { SGS_AES_BLOCKS = 1, SGS_AES_SCHEDULE_SBOXES = 40 };
#elif SGS_AES_KEY_BYTES == 24
enum { SGS_AES_BLOCKS = 2, SGS_AES_SCHEDULE_SBOXES = 32 };
#else
enum { SGS_AES_BLOCKS = 2, SGS_AES_SCHEDULE_SBOXES = 52 };
#endif

enum {
    SGS_AES_BLOCK_BYTES = 16,
    SGS_AES_TEXT_BYTES = SGS_AES_BLOCKS * SGS_AES_BLOCK_BYTES,
    SGS_AES_ROUNDS = SGS_AES_KEY_BYTES / 4 + 6,
    SGS_AES_SCHEDULE_BYTES = (SGS_AES_ROUNDS + 1) * SGS_AES_BLOCK_BYTES,
    SGS_AES_SBOXES = SGS_AES_SCHEDULE_SBOXES + SGS_AES_ROUNDS * SGS_AES_TEXT_BYTES,
};

/* The S-box is SGS_AES_LINEAR(inverse) ^ SGS_AES_CONSTANT. These work on bytes and on vectors. */
#define SGS_AES_ROTATE(x, places) ((x) << (places) | (x) >> (8 - (places)))
#define SGS_AES_LINEAR(x)                                                                          \
    ((x) ^ SGS_AES_ROTATE(x, 1) ^ SGS_AES_ROTATE(x, 2) ^ SGS_AES_ROTATE(x, 3) ^                    \
     SGS_AES_ROTATE(x, 4))
#define SGS_AES_LINEAR_INVERSE(x)                                                                  \
    (SGS_AES_ROTATE(x, 1) ^ SGS_AES_ROTATE(x, 3) ^ SGS_AES_ROTATE(x, 6))
#define SGS_AES_CONSTANT 0x63

/* Whether the word that starts at this byte of the key schedule goes through S-boxes. */
static inline int sgs_aes_schedule_substitutes(size_t at) {
    return at % SGS_AES_KEY_BYTES == 0 || (SGS_AES_KEY_BYTES == 32 && at % 32 == 16);
}

static inline uint8_t sgs_aes_next_round_constant(uint8_t constant) {
    return (uint8_t)(constant << 1 ^ (constant >> 7) * 0x1b);
}

/* What a prover knows beside the key. */
typedef struct {
    uint8_t inputs[SGS_AES_SBOXES], inverses[SGS_AES_SBOXES];
    uint8_t ciphertext[SGS_AES_TEXT_BYTES];
} sgs_aes_witness;

/* What the parties work out from their shares of the key and of the inverses. */
typedef struct {
    sgs_bytes inputs[SGS_AES_SBOXES];
    sgs_bytes ciphertext[SGS_AES_TEXT_BYTES];
} sgs_aes_shares;

/* Encrypts. Returns 1 if every S-box input has an inverse, else 0; the answer is secret. */
int sgs_aes_encrypt(sgs_aes_witness *witness, const uint8_t key[SGS_AES_KEY_BYTES],
                    const uint8_t plaintext[SGS_AES_TEXT_BYTES]);

/* Encrypts on shares. `lead` is 0xff in the lane of the one party that adds the plaintext and the
 * constants, and 0 in all others. */
void sgs_aes_encrypt_shares(sgs_aes_shares *shares, const sgs_bytes key[SGS_AES_KEY_BYTES],
                            const sgs_bytes inverses[SGS_AES_SBOXES],
                            const uint8_t plaintext[SGS_AES_TEXT_BYTES], sgs_bytes lead);

/* Works back from a public ciphertext to the shares of the last sixteen inverses. `shares` must
 * come from a run with those inverses set to zero. */
void sgs_aes_solve_last_round(sgs_bytes inverses[SGS_AES_SBOXES], const sgs_aes_shares *shares,
                              const uint8_t ciphertext[SGS_AES_TEXT_BYTES], sgs_bytes lead);

#endif
