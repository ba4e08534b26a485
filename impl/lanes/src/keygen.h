/* Key generation. The system is used once, so it is read in passing and never stored. */
#ifndef SGS_LANES_KEYGEN_H
#define SGS_LANES_KEYGEN_H

#include "marks.h"
#include "system.h"

/* Writes the inner products of s with the rows at hand, SGS_LANES rows at a time. */
SGS_INLINE void multiply_rows(uint8_t *out, const field_weights s[ROW_VECTORS],
                              const system_reader *reader) {
    for (size_t first = 0; first < reader->count; first += SGS_LANES) {
        sgs_lanes products[SGS_LANES], row[ROW_VECTORS], sums = {0};
        SGS_UNROLL
        for (size_t k = 0; k < SGS_LANES; k++) {
            for (size_t v = 0; v < ROW_VECTORS; v++) {
                row[v] = system_row_vector(reader, first + k, v);
            }
            products[k] = field_weighted_sum(s, row, ROW_VECTORS);
        }
        sgs_lanes_transpose(products);
        for (size_t k = 0; k < SGS_LANES; k++) {
            sums ^= products[k];
        }
        sums ^= sums >> 32;
        sums ^= sums >> 16;
        sums ^= sums >> 8;
        for (size_t k = 0; k < LEAST(SGS_LANES, reader->count - first); k++) {
            out[first + k] = (uint8_t)sums[k];
        }
    }
}

/* `seeds` is the system's seed, then that of s. The caller burns this frame. */
static SGS_NOINLINE void expand_key(sgs_biscuit_expanded_key *key, const uint8_t *seeds) {
    sgs_shake256(key->s, VARIABLES, seeds + SEED_BYTES, SEED_BYTES);
    SIGSCOPE_SECRET(key->s, sizeof key->s);
    /* The zeros after s cancel whatever is read past the end of a row. */
    field_weights weights[ROW_VECTORS];
    for (size_t v = 0; v < ROW_VECTORS; v++) {
        const size_t at = v * VECTOR_BYTES;
        weights[v] = field_weights_of(sgs_lanes_read(key->s + at, VARIABLES - at));
    }

    image value;
    triple constants;
    system_reader reader;
    system_reader_start(&reader, seeds);
    while (system_read(&reader, &constants)) {
        multiply_rows(&value.rows[reader.first], weights, &reader);
    }
    uint8_t w[EQUATIONS];
    memcpy(w, key->s, VARIABLES);
    image_add_constants(&value, w, &constants);
    memcpy(w + VARIABLES, value.rows + W_TAIL, EQUATIONS - VARIABLES);

    memcpy(key->system_seed, seeds, SEED_BYTES);
    memcpy(key->x, value.rows, EQUATIONS);
    memcpy(key->y, value.rows + V_ROWS, EQUATIONS);
    SIGSCOPE_SECRET(key->x, sizeof key->x);
    SIGSCOPE_SECRET(key->y, sizeof key->y);
    field_mul_add(key->t, key->x, key->y, w);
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
