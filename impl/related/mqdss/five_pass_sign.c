#include <string.h>

#include "five_pass.h"
#include "map31.h"
#include "marks.h"
#include "scheme.h"
#include "wipe.h"

typedef struct {
    struct {
        uint8_t map[MQDSS_SEED_BYTES];
        uint8_t solution[MQDSS_SEED_BYTES];
        uint8_t blinders[MQDSS_SEED_BYTES];
        uint8_t masks[MQDSS_SEED_BYTES];
    } seeds;
    sgs_gf31_vector s;
    sgs_mqdss5_public_key pk;
    sgs_shake stream;
    sgs_map31_batch batch;
    sgs_gf31_vector values[SGS_MAP31_BATCH];
} expanded_key;

typedef struct {
    expanded_key key;
    struct {
        sgs_gf31_vector a[MQDSS_ROUNDS], t[MQDSS_ROUNDS], e[MQDSS_ROUNDS];
    } masks;
    /* Those of every c_0, and then those of every c_1. The spare byte keeps the array legal C. */
    uint8_t blinders[2 * MQDSS_ROUNDS * MQDSS_BLINDER_BYTES + 1];
    sgs_mqdss_digest commitments[MQDSS_ROUNDS][2];
    sgs_mqdss_queue queues[2];
    sgs_mqdss5_challenges challenges;
} signer;

const size_t sgs_mqdss_key_state_bytes = sizeof(sgs_map31) + sizeof(expanded_key);
const size_t sgs_mqdss_sign_state_bytes = sizeof(sgs_map31) + sizeof(signer);

/* All of the key but v, which the paper's signer does not need. */
static void expand_key(expanded_key *key, sgs_map31 *map, const uint8_t *sk) {
#if MQDSS_NIST
    SGS_MQDSS_STREAM(&key->stream, {sk, MQDSS_SECRET_KEY_BYTES});
    sgs_shake_squeeze(&key->stream, &key->seeds, sizeof key->seeds);
    SIGSCOPE_SECRET(key->seeds.solution, MQDSS_SEED_BYTES);
    SIGSCOPE_SECRET(key->seeds.blinders, MQDSS_SEED_BYTES);
    SIGSCOPE_SECRET(key->seeds.masks, MQDSS_SEED_BYTES);
#else
    memcpy(key->seeds.solution, sk, MQDSS_SEED_BYTES);
    memcpy(key->seeds.masks, sk, MQDSS_SEED_BYTES);
    memcpy(key->seeds.map, sk + MQDSS_SEED_BYTES, MQDSS_SEED_BYTES);
#endif
    SIGSCOPE_DECLASSIFY(key->seeds.map, MQDSS_SEED_BYTES, "the map's seed is in the public key");
    memcpy(key->pk.seed, key->seeds.map, MQDSS_SEED_BYTES);
    sgs_map31_expand(map, key->pk.seed);
    SGS_MQDSS_STREAM(&key->stream, {key->seeds.solution, MQDSS_SEED_BYTES});
    sgs_gf31_draw(&key->stream, key->s, MQDSS_N);
    SIGSCOPE_SECRET(key->s, sizeof key->s);
}

static void complete_public_key(expanded_key *key, const sgs_map31 *map) {
    memset(&key->batch, 0, sizeof key->batch);
    key->batch.w[0] = 1;
    memcpy(key->batch.x[0], key->s, sizeof key->s);
    sgs_map31_evaluate(map, key->values, &key->batch, 1);
    sgs_gf31_encode(key->pk.v, key->values[0]);
    SIGSCOPE_DECLASSIFY(key->pk.v, sizeof key->pk.v, "F(s) is in the public key");
}

void sgs_mqdss_public_key(uint8_t pk[MQDSS_PUBLIC_KEY_BYTES],
                          const uint8_t sk[MQDSS_SECRET_KEY_BYTES]) {
    sgs_map31 map;
    expanded_key key;
    expand_key(&key, &map, sk);
    complete_public_key(&key, &map);
    memcpy(pk, &key.pk, sizeof key.pk);
    sgs_wipe(&key, sizeof key);
}

static void draw_masks(signer *state) {
    expanded_key *key = &state->key;
    SGS_MQDSS_STREAM(&key->stream, {key->seeds.masks, MQDSS_SEED_BYTES},
                     {state->challenges.message, MQDSS_DIGEST_BYTES});
    sgs_gf31_draw(&key->stream, &state->masks, sizeof state->masks);
    if (MQDSS_NIST) {
        SGS_MQDSS_STREAM(&key->stream, {key->seeds.blinders, MQDSS_SEED_BYTES},
                         {state->challenges.message, MQDSS_DIGEST_BYTES});
        sgs_shake_squeeze(&key->stream, state->blinders, sizeof state->blinders - 1);
    }
}

static const uint8_t *blinder_of(const signer *state, size_t round, size_t which) {
    return state->blinders + (which * MQDSS_ROUNDS + round) * MQDSS_BLINDER_BYTES;
}

/* Queues c_which with its blinder, and returns the place for its vectors. */
static sgs_mqdss_encoded *start_commitment(signer *state, size_t round, size_t which) {
    uint8_t *input = sgs_mqdss_queue_add(&state->queues[which], state->commitments[round][which]);
    memcpy(input, blinder_of(state, round, which), MQDSS_BLINDER_BYTES);
    return (sgs_mqdss_encoded *)(input + MQDSS_BLINDER_BYTES);
}

static void commit(signer *state, const sgs_map31 *map) {
    sgs_map31_batch *batch = &state->key.batch;
    memset(batch, 0, sizeof *batch);
    sgs_mqdss_queue_init(&state->queues[0], SGS_MQDSS5_C0_INPUT_BYTES);
    sgs_mqdss_queue_init(&state->queues[1], SGS_MQDSS5_C1_INPUT_BYTES);
    for (size_t first = 0; first < MQDSS_ROUNDS; first += SGS_MAP31_BATCH) {
        const size_t rounds = sgs_map31_batch_rounds(first);
        for (size_t i = 0; i < rounds; i++) {
            sgs_gf31_scale_subtract(batch->x[i], 1, state->key.s, state->masks.a[first + i]);
            memcpy(batch->y[i], state->masks.t[first + i], MQDSS_N);
        }
        sgs_map31_evaluate(map, state->key.values, batch, rounds);
        for (size_t i = 0; i < rounds; i++) {
            const size_t round = first + i;
            sgs_mqdss_encoded *input = start_commitment(state, round, 0);
            sgs_gf31_encode(input[0], state->masks.a[round]);
            sgs_gf31_encode(input[1], state->masks.t[round]);
            sgs_gf31_encode(input[2], state->masks.e[round]);

            sgs_gf31_vector masked_cross_term;
            sgs_gf31_scale_add(masked_cross_term, 1, state->key.values[i], state->masks.e[round]);
            input = start_commitment(state, round, 1);
            sgs_gf31_encode(input[0], batch->x[i]);
            sgs_gf31_encode(input[1], masked_cross_term);
        }
    }
    sgs_mqdss_queue_flush(&state->queues[0]);
    sgs_mqdss_queue_flush(&state->queues[1]);
}

static void respond(signer *state, const sgs_map31 *map, sgs_mqdss5_responses *out) {
    sgs_map31_batch *batch = &state->key.batch;
    memset(batch, 0, sizeof *batch);
    for (size_t first = 0; first < MQDSS_ROUNDS; first += SGS_MAP31_BATCH) {
        const size_t rounds = sgs_map31_batch_rounds(first);
        memcpy(batch->w, &state->challenges.alpha[first], rounds);
        memcpy(batch->x, &state->masks.a[first], rounds * MQDSS_N);
        sgs_map31_evaluate(map, state->key.values, batch, rounds);
        for (size_t i = 0; i < rounds; i++) {
            sgs_gf31_vector response;
            sgs_gf31_scale_subtract(response, batch->w[i], batch->x[i], state->masks.t[first + i]);
            sgs_gf31_encode(out->t[first + i], response);
            sgs_gf31_scale_subtract(response, 1, state->key.values[i], state->masks.e[first + i]);
            sgs_gf31_encode(out->e[first + i], response);
        }
    }
}

static void open_round(const signer *state, sgs_mqdss5_opening *out, size_t round) {
    const size_t beta = sgs_mqdss5_beta(&state->challenges, round);
    if (beta == 0) {
        sgs_gf31_encode(out->share, state->masks.a[round]);
    } else {
        sgs_gf31_vector b;
        sgs_gf31_scale_subtract(b, 1, state->key.s, state->masks.a[round]);
        sgs_gf31_encode(out->share, b);
    }
    memcpy(out->commitment_and_blinder, state->commitments[round][1 - beta], MQDSS_DIGEST_BYTES);
    memcpy(out->commitment_and_blinder + MQDSS_DIGEST_BYTES, blinder_of(state, round, beta),
           MQDSS_BLINDER_BYTES);
}

void sgs_mqdss_sign(uint8_t signature[MQDSS_SIGNATURE_BYTES], const uint8_t *message,
                    size_t message_bytes, const uint8_t sk[MQDSS_SECRET_KEY_BYTES]) {
    sgs_mqdss5_signature *out = (sgs_mqdss5_signature *)signature;
    sgs_map31 map;
    signer state;
    expand_key(&state.key, &map, sk);
    if (MQDSS_NIST) {
        complete_public_key(&state.key, &map);
    }

    SGS_MQDSS_HASH(out->randomiser, {sk, MQDSS_SEED_BYTES}, {message, message_bytes});
    SIGSCOPE_DECLASSIFY(out->randomiser, sizeof out->randomiser,
                        "the randomiser is in the signature");
    sgs_mqdss5_hash_message(&state.challenges, out, message, message_bytes, &state.key.pk);

    draw_masks(&state);
    commit(&state, &map);
    SGS_MQDSS_HASH(out->root, {state.commitments, sizeof state.commitments});
    SIGSCOPE_DECLASSIFY(out->root, sizeof out->root,
                        "the hash of the commitments is in the signature");

    sgs_mqdss5_draw_alpha(&state.challenges, out);
    respond(&state, &map, &out->responses);
    SIGSCOPE_DECLASSIFY(&out->responses, sizeof out->responses,
                        "the first responses are in the signature");

    sgs_mqdss5_draw_beta(&state.challenges, out);
    for (size_t round = 0; round < MQDSS_ROUNDS; round++) {
        open_round(&state, &out->openings[round], round);
    }
    SIGSCOPE_DECLASSIFY(out->openings, sizeof out->openings, "the openings are in the signature");
    sgs_wipe(&state, sizeof state);
}
