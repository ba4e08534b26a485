/* Helium+AES, from "Efficient Lifting for Shorter Zero-Knowledge Proofs and Post-Quantum
 * Signatures": what signer and verifier share.
 *
 * N parties hold XOR shares of an AES-128 key and of the inverse t of each S-box input s. Each half
 * of the 200 S-boxes gives polynomials S and T over GF(2^8), with S(n) = s_n and T(n) = t_n at the
 * points n < 100. Their product P is 1 there, and the signer shares its values at 99 more points.
 *
 * At a challenge R in GF(2^144) the parties get x = S(R), y = T(R) and z = P(R). They check x y = z
 * for both halves at once by sacrificing random a_0, a_1 and c = a_0 y_0 + a_1 y_1: with challenges
 * epsilon they open alpha = epsilon x + a, and then v = c + sum of (epsilon z + alpha y), which is
 * 0.
 */
#ifndef SGS_HELIUM_AES_H
#define SGS_HELIUM_AES_H

#include "aes/aes.h"
#include "aes/parties.h"
#include "gf256/extension_lanes.h"
#include "scheme.h"
#include "transcript.h"

enum {
    PARTIES = SGS_MPC_PARTIES,
    REPETITIONS = SGS_MPC_REPETITIONS,
    DIGEST_BYTES = SGS_MPC_DIGEST_BYTES,
    ELEMENT_BYTES = SGS_EXT_BYTES,
    HALVES = 2,
    HALF_SBOXES = SGS_AES_SBOXES / HALVES,
    EXTRA_POINTS = HALF_SBOXES - 1,
    /* The last round's inverses follow from the ciphertext, and take no offsets. */
    WITNESS_BYTES = SGS_AES_KEY_BYTES + SGS_AES_SBOXES - SGS_AES_BLOCK_BYTES,

    /* A party's tape: the key, the inverses, the two halves' values of P in turn, a_0, a_1 and c.
     */
    TAPE_INVERSES = SGS_AES_KEY_BYTES,
    TAPE_PRODUCTS = TAPE_INVERSES + SGS_AES_SBOXES,
    TAPE_A = TAPE_PRODUCTS + HALVES * EXTRA_POINTS,
    TAPE_C = TAPE_A + HALVES * ELEMENT_BYTES,
    TAPE_WORDS = SGS_WORDS(TAPE_C + ELEMENT_BYTES),
    TAPE_ROWS = 8 * TAPE_WORDS,
};

typedef struct {
    uint8_t witness[WITNESS_BYTES], products[HALVES][EXTRA_POINTS];
} sgs_helium_offsets;

/* One repetition's part of a signature. */
typedef struct {
    uint8_t opening[SGS_MPC_OPENING_BYTES];
    sgs_helium_offsets offsets;
    uint8_t hidden_alphas[HALVES * ELEMENT_BYTES], c_offset[ELEMENT_BYTES];
} sgs_helium_proof;

typedef struct {
    uint8_t salt[SGS_MPC_SALT_BYTES], first_digest[DIGEST_BYTES], third_digest[DIGEST_BYTES];
    sgs_helium_proof proofs[REPETITIONS];
} sgs_helium_signature;

_Static_assert(sizeof(sgs_helium_signature) == SGS_SCHEME_SIGNATURE_BYTES, "no padding");

/* challenges.c: the Fiat-Shamir steps. */

typedef struct {
    sgs_backlog backlog;
    uint8_t parties[PARTIES][DIGEST_BYTES];
} sgs_helium_commitments;

void sgs_helium_first_digest(uint8_t digest[DIGEST_BYTES], sgs_helium_commitments *scratch,
                             sgs_seeds *seeds, const sgs_helium_signature *signature,
                             const uint8_t pk[SGS_SCHEME_PK_BYTES], const uint8_t *message,
                             size_t message_bytes);
void sgs_helium_second_digest(uint8_t digest[DIGEST_BYTES], const sgs_helium_signature *signature);
void sgs_helium_draw(sgs_ext *elements, size_t count, sgs_challenge *stream);

/* polynomials.c: interpolation, and the signer's P. */

/* The values of both halves' P at the extra points. No repetition changes them. */
void sgs_helium_products(uint8_t products[HALVES][EXTRA_POINTS], const sgs_aes_witness *witness);

/* Lagrange's weights at R: HALF_SBOXES for S and T, then P's for the extra points. */
void sgs_helium_lagrange(sgs_ext_weights *weights, sgs_ext point);

/* parties.c: what the parties of one repetition compute. */

/* Evaluating uses up the start of the tape, and leaves x, y and z there, in the tower basis. */
typedef union {
    sgs_bytes tape[TAPE_ROWS];
    struct {
        sgs_bytes x[HALVES * ELEMENT_BYTES], y[HALVES * ELEMENT_BYTES], z[HALVES * ELEMENT_BYTES];
    };
} sgs_helium_group;

typedef struct {
    sgs_ext_weights weights;
    sgs_aes_shares aes;
} sgs_helium_scratch;

/* Laid out as the third digest takes it. */
typedef struct {
    uint8_t alphas[HALVES * ELEMENT_BYTES], v[ELEMENT_BYTES];
} sgs_helium_response;

/* Adds the offsets, runs AES, and evaluates the polynomials at `point`. */
void sgs_helium_evaluate(sgs_helium_group groups[SGS_GROUPS], sgs_helium_scratch *scratch,
                         const sgs_helium_offsets *offsets, sgs_ext point,
                         const uint8_t pk[SGS_SCHEME_PK_BYTES]);

/* Writes each party's alphas, and their sum. */
void sgs_helium_open_alphas(sgs_helium_response responses[PARTIES],
                            uint8_t sum[HALVES * ELEMENT_BYTES],
                            const sgs_helium_group groups[SGS_GROUPS], sgs_helium_scratch *scratch,
                            const sgs_ext epsilons[HALVES]);

/* Writes each party's v, and their sum. The alphas must be public. */
void sgs_helium_open_v(sgs_helium_response responses[PARTIES], uint8_t sum[ELEMENT_BYTES],
                       const sgs_helium_group groups[SGS_GROUPS], sgs_helium_scratch *scratch,
                       const sgs_ext epsilons[HALVES], const uint8_t alphas[HALVES * ELEMENT_BYTES],
                       const uint8_t c_offset[ELEMENT_BYTES]);

#endif
