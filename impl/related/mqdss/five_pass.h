/* What the five-pass signer and verifier share: the byte format and the two challenges.
 *
 * The secret is s, and v = F(s) is public. Each round splits s = a + b, masks a with t and F(a)
 * with e, and commits to
 *
 *     c_0 = H(blinder, a, t, e)        c_1 = H(blinder, b, G(t, b) + e).
 *
 * It answers a field challenge alpha with t' = alpha a - t and e' = alpha F(a) - e. A bit challenge
 * beta then opens a or b, from which the verifier recomputes c_beta. Blinders are empty in the
 * paper's format.
 */
#ifndef SGS_MQDSS_FIVE_PASS_H
#define SGS_MQDSS_FIVE_PASS_H

#include "draw31.h"
#include "hash.h"

typedef uint8_t sgs_mqdss_encoded[MQDSS_VECTOR_BYTES];

typedef struct {
    uint8_t seed[MQDSS_SEED_BYTES];
    sgs_mqdss_encoded v;
} sgs_mqdss5_public_key;

typedef struct {
    sgs_mqdss_encoded t[MQDSS_ROUNDS];
    sgs_mqdss_encoded e[MQDSS_ROUNDS];
} sgs_mqdss5_responses;

typedef struct {
    sgs_mqdss_encoded share;
    /* The commitment that stays shut, and then the blinder of the other. */
    uint8_t commitment_and_blinder[MQDSS_DIGEST_BYTES + MQDSS_BLINDER_BYTES];
} sgs_mqdss5_opening;

typedef struct {
    sgs_mqdss_digest randomiser;
    sgs_mqdss_digest root; /* the hash of all commitments */
    sgs_mqdss5_responses responses;
    sgs_mqdss5_opening openings[MQDSS_ROUNDS];
} sgs_mqdss5_signature;

_Static_assert(sizeof(sgs_mqdss5_public_key) == MQDSS_PUBLIC_KEY_BYTES, "no padding");
_Static_assert(sizeof(sgs_mqdss5_signature) == MQDSS_SIGNATURE_BYTES, "no padding");

#define SGS_MQDSS5_C0_INPUT_BYTES (MQDSS_BLINDER_BYTES + 3 * MQDSS_VECTOR_BYTES)
#define SGS_MQDSS5_C1_INPUT_BYTES (MQDSS_BLINDER_BYTES + 2 * MQDSS_VECTOR_BYTES)

typedef struct {
    sgs_mqdss_digest message;
    uint8_t alpha[MQDSS_ROUNDS];
    uint8_t beta[(MQDSS_ROUNDS + 7) / 8];
} sgs_mqdss5_challenges;

static inline void sgs_mqdss5_hash_message(sgs_mqdss5_challenges *out,
                                           const sgs_mqdss5_signature *signature,
                                           const uint8_t *message, size_t message_bytes,
                                           const sgs_mqdss5_public_key *pk) {
    SGS_MQDSS_HASH(out->message, {pk, MQDSS_NIST ? sizeof *pk : 0},
                   {signature->randomiser, MQDSS_DIGEST_BYTES}, {message, message_bytes});
}

static inline void sgs_mqdss5_draw_alpha(sgs_mqdss5_challenges *out,
                                         const sgs_mqdss5_signature *signature) {
    sgs_shake stream;
    SGS_MQDSS_STREAM(&stream, {out->message, MQDSS_DIGEST_BYTES},
                     {signature->root, MQDSS_DIGEST_BYTES});
    sgs_gf31_draw(&stream, out->alpha, MQDSS_ROUNDS);
}

static inline void sgs_mqdss5_draw_beta(sgs_mqdss5_challenges *out,
                                        const sgs_mqdss5_signature *signature) {
    sgs_shake stream;
    sgs_mqdss_digest start_of_alpha_stream;
    SGS_MQDSS_STREAM(&stream, {out->message, MQDSS_DIGEST_BYTES},
                     {signature->root, MQDSS_DIGEST_BYTES});
    sgs_shake_squeeze(&stream, start_of_alpha_stream, MQDSS_DIGEST_BYTES);
    SGS_MQDSS_STREAM(&stream, {out->message, MQDSS_DIGEST_BYTES},
                     {signature->root, MQDSS_DIGEST_BYTES},
                     {start_of_alpha_stream, MQDSS_DIGEST_BYTES},
                     {&signature->responses, sizeof signature->responses});
    sgs_shake_squeeze(&stream, out->beta, sizeof out->beta);
}

static inline size_t sgs_mqdss5_beta(const sgs_mqdss5_challenges *challenges, size_t round) {
    return (challenges->beta[round >> 3] >> (round & 7)) & 1;
}

#endif
