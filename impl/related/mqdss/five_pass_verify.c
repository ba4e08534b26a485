#include <string.h>

#include "five_pass.h"
#include "map31.h"
#include "scheme.h"

typedef struct {
    const sgs_mqdss5_signature *signature;
    sgs_gf31_vector v;
    sgs_mqdss5_challenges challenges;
    sgs_map31_batch batch;
    sgs_gf31_vector t[SGS_MAP31_BATCH], e[SGS_MAP31_BATCH], values[SGS_MAP31_BATCH];
    sgs_mqdss_digest commitments[MQDSS_ROUNDS][2];
    sgs_mqdss_queue queues[2];
} verifier;

/* Asks place i of the batch for alpha F(x), plus G(x, t') if x is the share b.
 * False if a vector is not in its one valid encoding. */
static bool read_round(verifier *state, size_t round, size_t i) {
    if (!sgs_gf31_decode(state->batch.x[i], state->signature->openings[round].share) ||
        !sgs_gf31_decode(state->t[i], state->signature->responses.t[round]) ||
        !sgs_gf31_decode(state->e[i], state->signature->responses.e[round])) {
        return false;
    }
    state->batch.w[i] = state->challenges.alpha[round];
    if (sgs_mqdss5_beta(&state->challenges, round) == 0) {
        memset(state->batch.y[i], 0, MQDSS_N);
    } else {
        memcpy(state->batch.y[i], state->t[i], MQDSS_N);
    }
    return true;
}

static void recompute_commitments(verifier *state, size_t round, size_t i) {
    const sgs_mqdss5_opening *opening = &state->signature->openings[round];
    const uint8_t alpha = state->challenges.alpha[round];
    const size_t beta = sgs_mqdss5_beta(&state->challenges, round);
    memcpy(state->commitments[round][1 - beta], opening->commitment_and_blinder,
           MQDSS_DIGEST_BYTES);

    uint8_t *input = sgs_mqdss_queue_add(&state->queues[beta], state->commitments[round][beta]);
    sgs_mqdss_encoded *vectors = (sgs_mqdss_encoded *)(input + MQDSS_BLINDER_BYTES);
    memcpy(input, opening->commitment_and_blinder + MQDSS_DIGEST_BYTES, MQDSS_BLINDER_BYTES);
    memcpy(vectors[0], opening->share, MQDSS_VECTOR_BYTES);
    sgs_gf31_vector result;
    if (beta == 0) {
        /* t = alpha a - t' and e = alpha F(a) - e' */
        sgs_gf31_scale_subtract(result, alpha, state->batch.x[i], state->t[i]);
        sgs_gf31_encode(vectors[1], result);
        sgs_gf31_scale_subtract(result, 1, state->values[i], state->e[i]);
        sgs_gf31_encode(vectors[2], result);
    } else {
        /* G(t, b) + e = alpha v - (alpha F(b) + G(t', b) + e') */
        sgs_gf31_vector sum;
        sgs_gf31_scale_add(sum, 1, state->values[i], state->e[i]);
        sgs_gf31_scale_subtract(result, alpha, state->v, sum);
        sgs_gf31_encode(vectors[1], result);
    }
}

bool sgs_mqdss_verify(const uint8_t signature[MQDSS_SIGNATURE_BYTES], const uint8_t *message,
                      size_t message_bytes, const uint8_t pk[MQDSS_PUBLIC_KEY_BYTES]) {
    const sgs_mqdss5_public_key *key = (const sgs_mqdss5_public_key *)pk;
    verifier state = {.signature = (const sgs_mqdss5_signature *)signature};
    if (!sgs_gf31_decode(state.v, key->v)) {
        return false;
    }
    sgs_map31 map;
    sgs_map31_expand(&map, key->seed);
    sgs_mqdss5_hash_message(&state.challenges, state.signature, message, message_bytes, key);
    sgs_mqdss5_draw_alpha(&state.challenges, state.signature);
    sgs_mqdss5_draw_beta(&state.challenges, state.signature);

    sgs_mqdss_queue_init(&state.queues[0], SGS_MQDSS5_C0_INPUT_BYTES);
    sgs_mqdss_queue_init(&state.queues[1], SGS_MQDSS5_C1_INPUT_BYTES);
    for (size_t first = 0; first < MQDSS_ROUNDS; first += SGS_MAP31_BATCH) {
        const size_t rounds = sgs_map31_batch_rounds(first);
        for (size_t i = 0; i < rounds; i++) {
            if (!read_round(&state, first + i, i)) {
                return false;
            }
        }
        sgs_map31_evaluate(&map, state.values, &state.batch, rounds);
        for (size_t i = 0; i < rounds; i++) {
            recompute_commitments(&state, first + i, i);
        }
    }
    sgs_mqdss_queue_flush(&state.queues[0]);
    sgs_mqdss_queue_flush(&state.queues[1]);

    sgs_mqdss_digest root;
    SGS_MQDSS_HASH(root, {state.commitments, sizeof state.commitments});
    return memcmp(root, state.signature->root, sizeof root) == 0;
}
