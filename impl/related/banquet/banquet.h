/* Banquet, from "Banquet: Short and Fast Signatures from AES": what signer and verifier share.
 *
 * N parties hold XOR shares of an AES key and of the inverse t of each S-box input s. To show that
 * every s t is 1, the S-boxes are cut into M1 columns of M2. With challenges r_j, column j gives
 * two polynomials of degree M2:
 *
 *     S_j(p_k) = r_j s[j + M1 k]     T_j(p_k) = t[j + M1 k]     for k < M2, and a mask at p_M2.
 *
 * P = sum of S_j T_j is the sum of the r_j at the first M2 points, and the signer shares its values
 * at the other M2 + 1. The parties then open a_j = S_j(R), b_j = T_j(R) and c = P(R) at a second
 * challenge R, and the verifier checks that c = sum of a_j b_j. The points are p_k = Y^(k + 1).
 */
#ifndef SGS_BANQUET_H
#define SGS_BANQUET_H

#include "aes/aes.h"
#include "aes/parties.h"
#include "gf256/extension_lanes.h"
#include "scheme.h"
#include "transcript.h"

enum {
    PARTIES = SGS_MPC_PARTIES,
    REPETITIONS = SGS_MPC_REPETITIONS,
    DIGEST_BYTES = SGS_MPC_DIGEST_BYTES,
    M1 = SGS_BANQUET_M1,
    M2 = SGS_BANQUET_M2,
    ELEMENT_BYTES = SGS_EXT_BYTES,
    WITNESS_BYTES = SGS_AES_KEY_BYTES + SGS_AES_SBOXES,

    /* A party's tape: the key, the inverses, the masks of S_j and T_j in turn, and P's values. */
    TAPE_INVERSES = SGS_AES_KEY_BYTES,
    TAPE_MASKS = WITNESS_BYTES,
    TAPE_PRODUCT = TAPE_MASKS + 2 * M1 * ELEMENT_BYTES,
    TAPE_WORDS = SGS_WORDS(TAPE_PRODUCT + (M2 + 1) * ELEMENT_BYTES),
    TAPE_ROWS = 8 * TAPE_WORDS,
};

_Static_assert(M1 *M2 == SGS_AES_SBOXES, "m1 times m2 must be the number of S-boxes");

/* One repetition's part of a signature. */
typedef struct {
    uint8_t opening[SGS_MPC_OPENING_BYTES];
    uint8_t witness_offsets[WITNESS_BYTES];
    uint8_t product_offsets[(M2 + 1) * ELEMENT_BYTES];
    uint8_t c[ELEMENT_BYTES], a[M1][ELEMENT_BYTES], b[M1][ELEMENT_BYTES];
} sgs_banquet_proof;

typedef struct {
    uint8_t salt[SGS_MPC_SALT_BYTES], first_digest[DIGEST_BYTES], third_digest[DIGEST_BYTES];
    sgs_banquet_proof proofs[REPETITIONS];
} sgs_banquet_signature;

_Static_assert(sizeof(sgs_banquet_signature) == SGS_SCHEME_SIGNATURE_BYTES, "no padding");

/* challenges.c: the Fiat-Shamir steps. */

typedef struct {
    sgs_ext r[REPETITIONS][M1];
    sgs_ext point[REPETITIONS]; /* R */
} sgs_banquet_challenges;

void sgs_banquet_start_first_digest(sgs_transcript *transcript,
                                    const uint8_t salt[SGS_MPC_SALT_BYTES],
                                    const uint8_t pk[SGS_SCHEME_PK_BYTES], const uint8_t *message,
                                    size_t message_bytes);
void sgs_banquet_draw_r(sgs_banquet_challenges *challenges,
                        const uint8_t first_digest[DIGEST_BYTES]);

/* Reads the salt, the first digest and the product offsets. */
void sgs_banquet_second_digest(uint8_t digest[DIGEST_BYTES],
                               const sgs_banquet_signature *signature);
void sgs_banquet_draw_points(sgs_banquet_challenges *challenges,
                             const uint8_t second_digest[DIGEST_BYTES]);

/* polynomials.c: interpolation, and the signer's P. */

/* Whether x is one of p_0 .. p_(M2 - 1), where opening would show an S-box. x must be public. */
int sgs_banquet_is_witness_point(sgs_ext x);

/* Lagrange's weights at x: of p_0 .. p_M2 for S and T, and of p_M2 .. p_(2 M2) for P. */
void sgs_banquet_lagrange(sgs_ext factors[M2 + 1], sgs_ext product[M2 + 1], sgs_ext x);

/* S_j and T_j at p_(M2 + k), for r_j = 1 and zero masks. No repetition changes them. */
typedef struct {
    sgs_ext s[M2 + 1][M1], t[M2 + 1][M1], st[M2 + 1][M1];
} sgs_banquet_columns;

void sgs_banquet_extend_columns(sgs_banquet_columns *columns, const sgs_aes_witness *witness);

/* P at p_M2 .. p_(2 M2). `masks` is the sum of that part of all tapes. */
void sgs_banquet_product(uint8_t values[(M2 + 1) * ELEMENT_BYTES],
                         const sgs_banquet_columns *columns, const sgs_ext r[M1],
                         const uint8_t masks[2 * M1 * ELEMENT_BYTES]);

/* views.c: what the parties of one repetition compute, laid out as the digests take it. */

typedef struct {
    struct {
        uint8_t commitment[DIGEST_BYTES], ciphertext[SGS_AES_TEXT_BYTES];
    } parties[PARTIES];
    uint8_t ciphertext_sum[SGS_AES_TEXT_BYTES];
} sgs_banquet_first_view;

typedef struct {
    uint8_t c_sum[ELEMENT_BYTES], c[PARTIES][ELEMENT_BYTES];
    struct {
        uint8_t ab_sum[2 * ELEMENT_BYTES], ab[PARTIES][2 * ELEMENT_BYTES];
    } columns[M1];
} sgs_banquet_third_view;

/* All that one repetition's challenges make of a party's shares. */
typedef struct {
    sgs_ext_weights weights;
    uint8_t lead_c[ELEMENT_BYTES]; /* what P's public values add to party 0's c */
} sgs_banquet_evaluation;

void sgs_banquet_prepare_evaluation(sgs_banquet_evaluation *evaluation, const sgs_ext r[M1],
                                    sgs_ext point);

/* Group 0 starts a view, and the other groups add to it. */
void sgs_banquet_add_first_view(sgs_banquet_first_view *view, const sgs_seeds *seeds,
                                size_t repetition, size_t group, const sgs_aes_shares *aes);
void sgs_banquet_add_third_view(sgs_banquet_third_view *view,
                                const sgs_banquet_evaluation *evaluation, size_t group,
                                const sgs_bytes tape[TAPE_ROWS], const sgs_aes_shares *aes);

static inline void sgs_banquet_run_aes(sgs_aes_shares *aes, size_t group,
                                       const sgs_bytes tape[TAPE_ROWS],
                                       const uint8_t pk[SGS_SCHEME_PK_BYTES]) {
    sgs_aes_encrypt_shares(aes, tape, tape + TAPE_INVERSES, pk, sgs_group_lead(group));
}

static inline void sgs_banquet_hash_first_view(sgs_transcript *transcript,
                                               const sgs_banquet_first_view *view,
                                               const sgs_banquet_proof *proof) {
    sgs_transcript_add(transcript, view->parties, sizeof view->parties);
    sgs_transcript_add(transcript, proof->witness_offsets, sizeof proof->witness_offsets);
}

/* seeds.c: the salt and the trees, different for every shape and mode. */
void sgs_banquet_plant(sgs_seeds *seeds, const uint8_t sk[SGS_SCHEME_SK_BYTES],
                       const uint8_t *message, size_t message_bytes);

#endif
