/* The paper's baseline: Sakumoto, Shirai and Hiwatari's three-pass protocol over GF(2).
 *
 * The secret is s, and v = F(s) is public. Each round splits s = a + b, a = t + t' and
 * F(a) = e + e', and commits to
 *
 *     c_0 = H(b, G(t, b) + e)        c_1 = H(t, e)        c_2 = H(t', e').
 *
 * A challenge gamma in 0..2 opens enough to recompute all of them but c_gamma.
 */
#include <string.h>

#include "hash.h"
#include "map2.h"
#include "marks.h"
#include "scheme.h"
#include "wipe.h"

/* The vectors are (a, t', e'), (b, t', e') or (b, t, e), for gamma = 0, 1 or 2. */
typedef struct {
    sgs_gf2_vector share, t, e;
    sgs_mqdss_digest commitment;
} opening;

typedef struct {
    sgs_mqdss_digest randomiser;
    sgs_mqdss_digest root; /* the hash of all commitments */
    opening openings[MQDSS_ROUNDS];
} signature_bytes;

_Static_assert(sizeof(signature_bytes) == MQDSS_SIGNATURE_BYTES, "no padding");

enum { F_OF_A, G_OF_T_AND_B, SIGNER_BATCHES };

typedef struct {
    sgs_map2_batch batches[SIGNER_BATCHES];
    struct {
        sgs_gf2_vector a[MQDSS_ROUNDS], t[MQDSS_ROUNDS], e[MQDSS_ROUNDS];
    } masks;
    sgs_gf2_vector b[MQDSS_ROUNDS], f[MQDSS_ROUNDS], g[MQDSS_ROUNDS];
    sgs_mqdss_digest commitments[MQDSS_ROUNDS][3];
    sgs_shake stream;
    sgs_mqdss_queue queue;
} signer;

const size_t sgs_mqdss_key_state_bytes = MQDSS_PUBLIC_KEY_BYTES;
const size_t sgs_mqdss_sign_state_bytes = sizeof(signer);

static const sgs_gf2_vector zero;

static void add(uint8_t *out, const uint8_t *x, const uint8_t *y) {
    sgs_gf2_vector sum;
    for (size_t i = 0; i < sizeof sum; i++) {
        sum[i] = x[i] ^ y[i];
    }
    memcpy(out, sum, sizeof sum);
}

/* Queues out = H(x + x_offset, y + y_offset). */
static void commit(sgs_mqdss_queue *queue, uint8_t *out, const uint8_t *x, const uint8_t *x_offset,
                   const uint8_t *y, const uint8_t *y_offset) {
    uint8_t *input = sgs_mqdss_queue_add(queue, out);
    add(input, x, x_offset);
    add(input + MQDSS_VECTOR_BYTES, y, y_offset);
}

static void hash_message(sgs_mqdss_digest out, const signature_bytes *signature,
                         const uint8_t *message, size_t message_bytes) {
    SGS_MQDSS_HASH(out, {signature->randomiser, MQDSS_DIGEST_BYTES}, {message, message_bytes});
}

static void draw_challenges(uint8_t gamma[MQDSS_ROUNDS], const sgs_mqdss_digest message,
                            const sgs_mqdss_digest root) {
    sgs_shake stream;
    SGS_MQDSS_STREAM(&stream, {message, MQDSS_DIGEST_BYTES}, {root, MQDSS_DIGEST_BYTES});
    for (size_t round = 0; round < MQDSS_ROUNDS;) {
        uint8_t byte;
        sgs_shake_squeeze(&stream, &byte, 1);
        for (size_t shift = 0; shift < 8 && round < MQDSS_ROUNDS; shift += 2) {
            gamma[round] = (byte >> shift) & 3;
            round += gamma[round] != 3;
        }
    }
}

/* The secret key is s and then the map's seed. The public key is that seed and then v. */
static void copy_map_seed(uint8_t seed[MQDSS_SEED_BYTES], const uint8_t *sk) {
    memcpy(seed, sk + MQDSS_VECTOR_BYTES, MQDSS_SEED_BYTES);
    SIGSCOPE_DECLASSIFY(seed, MQDSS_SEED_BYTES, "the map's seed is in the public key");
}

void sgs_mqdss_public_key(uint8_t pk[MQDSS_PUBLIC_KEY_BYTES],
                          const uint8_t sk[MQDSS_SECRET_KEY_BYTES]) {
    copy_map_seed(pk, sk);
    sgs_map2_evaluate_one(pk + MQDSS_SEED_BYTES, sk, pk);
    SIGSCOPE_DECLASSIFY(pk + MQDSS_SEED_BYTES, MQDSS_VECTOR_BYTES, "F(s) is in the public key");
}

static void evaluate_rounds(signer *state, const uint8_t *sk) {
    memset(state->batches, 0, sizeof state->batches);
    for (size_t round = 0; round < MQDSS_ROUNDS; round++) {
        add(state->b[round], sk, state->masks.a[round]);
        sgs_map2_set_weight(&state->batches[F_OF_A], round);
    }
    sgs_map2_slice(state->batches[F_OF_A].x, state->masks.a);
    sgs_map2_slice(state->batches[G_OF_T_AND_B].x, state->masks.t);
    sgs_map2_slice(state->batches[G_OF_T_AND_B].y, state->b);
    uint8_t seed[MQDSS_SEED_BYTES];
    copy_map_seed(seed, sk);
    sgs_map2_evaluate(state->batches, SIGNER_BATCHES, seed);
    sgs_map2_unslice(state->f, state->batches[F_OF_A].value);
    sgs_map2_unslice(state->g, state->batches[G_OF_T_AND_B].value);
}

static void commit_rounds(signer *state) {
    sgs_mqdss_queue_init(&state->queue, 2 * MQDSS_VECTOR_BYTES);
    for (size_t round = 0; round < MQDSS_ROUNDS; round++) {
        sgs_mqdss_digest *c = state->commitments[round];
        const uint8_t *t = state->masks.t[round];
        const uint8_t *e = state->masks.e[round];
        commit(&state->queue, c[0], state->b[round], zero, e, state->g[round]);
        commit(&state->queue, c[1], t, zero, e, zero);
        commit(&state->queue, c[2], t, state->masks.a[round], e, state->f[round]);
    }
    sgs_mqdss_queue_flush(&state->queue);
}

static void open_round(const signer *state, opening *out, size_t round, size_t gamma) {
    memcpy(out->share, gamma == 0 ? state->masks.a[round] : state->b[round], sizeof out->share);
    add(out->t, state->masks.t[round], gamma == 2 ? zero : state->masks.a[round]);
    add(out->e, state->masks.e[round], gamma == 2 ? zero : state->f[round]);
    memcpy(out->commitment, state->commitments[round][gamma], sizeof out->commitment);
}

void sgs_mqdss_sign(uint8_t signature[MQDSS_SIGNATURE_BYTES], const uint8_t *message,
                    size_t message_bytes, const uint8_t sk[MQDSS_SECRET_KEY_BYTES]) {
    signature_bytes *out = (signature_bytes *)signature;
    SGS_MQDSS_HASH(out->randomiser, {sk, MQDSS_SECRET_KEY_BYTES}, {message, message_bytes});
    SIGSCOPE_DECLASSIFY(out->randomiser, sizeof out->randomiser,
                        "the randomiser is in the signature");
    sgs_mqdss_digest digest;
    hash_message(digest, out, message, message_bytes);

    signer state;
    SGS_MQDSS_STREAM(&state.stream, {sk, MQDSS_SECRET_KEY_BYTES}, {digest, sizeof digest});
    sgs_shake_squeeze(&state.stream, &state.masks, sizeof state.masks);
    evaluate_rounds(&state, sk);
    commit_rounds(&state);
    SGS_MQDSS_HASH(out->root, {state.commitments, sizeof state.commitments});
    SIGSCOPE_DECLASSIFY(out->root, sizeof out->root,
                        "the hash of the commitments is in the signature");

    uint8_t gamma[MQDSS_ROUNDS];
    draw_challenges(gamma, digest, out->root);
    for (size_t round = 0; round < MQDSS_ROUNDS; round++) {
        open_round(&state, &out->openings[round], round, gamma[round]);
    }
    SIGSCOPE_DECLASSIFY(out->openings, sizeof out->openings, "the openings are in the signature");
    sgs_wipe(&state, sizeof state);
}

/* The values F(a), F(b) + G(t', b) or G(t, b), for gamma = 0, 1 or 2. */
static void evaluate_openings(sgs_gf2_vector values[MQDSS_ROUNDS], const opening *openings,
                              const uint8_t *gamma, const uint8_t *seed) {
    sgs_map2_batch batch;
    memset(&batch, 0, sizeof batch);
    for (size_t round = 0; round < MQDSS_ROUNDS; round++) {
        memcpy(values[round], openings[round].share, MQDSS_VECTOR_BYTES);
        if (gamma[round] != 2) {
            sgs_map2_set_weight(&batch, round);
        }
    }
    sgs_map2_slice(batch.x, values);
    for (size_t round = 0; round < MQDSS_ROUNDS; round++) {
        memcpy(values[round], gamma[round] == 0 ? zero : openings[round].t, MQDSS_VECTOR_BYTES);
    }
    sgs_map2_slice(batch.y, values);
    sgs_map2_evaluate(&batch, 1, seed);
    sgs_map2_unslice(values, batch.value);
}

bool sgs_mqdss_verify(const uint8_t signature[MQDSS_SIGNATURE_BYTES], const uint8_t *message,
                      size_t message_bytes, const uint8_t pk[MQDSS_PUBLIC_KEY_BYTES]) {
    const signature_bytes *in = (const signature_bytes *)signature;
    sgs_mqdss_digest digest;
    uint8_t gamma[MQDSS_ROUNDS];
    sgs_gf2_vector values[MQDSS_ROUNDS];
    hash_message(digest, in, message, message_bytes);
    draw_challenges(gamma, digest, in->root);
    evaluate_openings(values, in->openings, gamma, pk);

    sgs_mqdss_digest commitments[MQDSS_ROUNDS][3];
    sgs_mqdss_queue queue;
    sgs_mqdss_queue_init(&queue, 2 * MQDSS_VECTOR_BYTES);
    for (size_t round = 0; round < MQDSS_ROUNDS; round++) {
        const opening *opened = &in->openings[round];
        sgs_mqdss_digest *c = commitments[round];
        memcpy(c[gamma[round]], opened->commitment, MQDSS_DIGEST_BYTES);
        commit(&queue, c[gamma[round] == 2 ? 1 : 2], opened->t, zero, opened->e, zero);
        if (gamma[round] == 1) {
            add(values[round], values[round], pk + MQDSS_SEED_BYTES);
        }
        if (gamma[round] == 0) {
            commit(&queue, c[1], opened->share, opened->t, opened->e, values[round]);
        } else {
            commit(&queue, c[0], opened->share, zero, opened->e, values[round]);
        }
    }
    sgs_mqdss_queue_flush(&queue);

    sgs_mqdss_digest root;
    SGS_MQDSS_HASH(root, {commitments, sizeof commitments});
    return memcmp(root, in->root, sizeof root) == 0;
}
