/* Key generation. The system is used once, so it is read a row at a time and never stored. */
#ifndef SGS_LANES_KEYGEN_H
#define SGS_LANES_KEYGEN_H

#include "marks.h"
#include "system.h"

/* The inner product. Both rows are zero past their n elements. */
SGS_INLINE uint8_t row_dot(const system_row *a, const system_row *b) {
    sgs_lanes products = {0};
    for (size_t v = 0; v < ROW_VECTORS; v++) {
        products ^= field_mul(a->vectors[v], b->vectors[v]);
    }
    uint64_t sum = 0;
    for (size_t k = 0; k < SGS_LANES; k++) {
        sum ^= products[k];
    }
    sum ^= sum >> 32;
    sum ^= sum >> 16;
    return (uint8_t)(sum ^ sum >> 8);
}

/* `seeds` is the system's seed, then that of s. The caller burns this frame. */
static SGS_NOINLINE void expand_key(sgs_biscuit_expanded_key *key, const uint8_t *seeds) {
    sgs_shake stream;
    system_row s = {.vectors = {{0}}}, row = {.vectors = {{0}}};
    sgs_biscuit_expand(&stream, seeds + SEED_BYTES, SEED_BYTES);
    sgs_shake_squeeze(&stream, s.bytes, VARIABLES);

    image value;
    triple constants;
    sgs_biscuit_expand(&stream, seeds, SEED_BYTES);
    for (size_t r = 0; r < ROWS; r++) {
        system_read_row(&stream, &constants, &row, r);
        value.bytes[r] = row_dot(&s, &row);
    }
    image_finish(&value, s.bytes);
    image_add_constants(&value, &constants);

    memcpy(key->system_seed, seeds, SEED_BYTES);
    memcpy(key->s, s.bytes, VARIABLES);
    memcpy(key->x, value.maps.u, EQUATIONS);
    memcpy(key->y, value.maps.v, EQUATIONS);
    SIGSCOPE_SECRET(key->s, sizeof key->s);
    SIGSCOPE_SECRET(key->x, sizeof key->x);
    SIGSCOPE_SECRET(key->y, sizeof key->y);
    field_mul_add(key->t, key->x, key->y, value.maps.w);
}

static SGS_NOINLINE void generate_keys(sgs_biscuit_public_key *pk, uint8_t *sk,
                                       const uint8_t *seeds) {
    sgs_biscuit_expanded_key key;
    expand_key(&key, seeds);
    memcpy(sk, SGS_BISCUIT_COMPACT_SK ? seeds : (const uint8_t *)&key, SGS_BISCUIT_SK_BYTES);
    memcpy(pk->system_seed, key.system_seed, SEED_BYTES);
    memcpy(pk->t, key.t, EQUATIONS);
    sgs_wipe(&key, sizeof key);
}

#endif
