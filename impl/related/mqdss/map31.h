/* The public quadratic map F over GF(31), and its polar form G(x, y) = F(x + y) - F(x) - F(y).
 *
 * Whatever MQDSS needs of them has the form w F(x) + G(x, y). That is one product of the matrix of
 * coefficients with the terms (w x_a + y_a) x_b + x_a y_b. With x_n = 0 and y_n = w, the pairs
 * (a, n) give the linear terms too. Rounds are evaluated in batches, so that a chunk of the matrix
 * serves a whole batch while it is in the first-level cache.
 */
#ifndef SGS_MQDSS_MAP31_H
#define SGS_MQDSS_MAP31_H

#include "gf31.h"

#define SGS_MAP31_TERMS (MQDSS_N + MQDSS_N * (MQDSS_N + 1) / 2)
#define SGS_MAP31_BATCH 16

/* Terms between reductions: 68 * 30 * 15, and a reduced sum, fit in a signed 16-bit word. */
#define SGS_MAP31_CHUNK 68

typedef struct {
    /* [term / 2][equation][term % 2], in -15..15 */
    _Alignas(32) int8_t coefficients[SGS_MAP31_TERMS / 2][MQDSS_N][2];
    struct {
        uint8_t a, b;
    } pairs[SGS_MAP31_TERMS];
} sgs_map31;

/* Rounds that are not in use must still hold field elements. */
typedef struct {
    uint8_t w[SGS_MAP31_BATCH];
    sgs_gf31_vector x[SGS_MAP31_BATCH];
    sgs_gf31_vector y[SGS_MAP31_BATCH];
} sgs_map31_batch;

/* The size of the batch that starts at this round. */
static inline size_t sgs_map31_batch_rounds(size_t first) {
    return MQDSS_ROUNDS - first < SGS_MAP31_BATCH ? MQDSS_ROUNDS - first : SGS_MAP31_BATCH;
}

/* The size of the chunk that starts at this term, which is even. */
static inline size_t sgs_map31_chunk_terms(size_t first) {
    return SGS_MAP31_TERMS - first < SGS_MAP31_CHUNK ? SGS_MAP31_TERMS - first : SGS_MAP31_CHUNK;
}

void sgs_map31_expand(sgs_map31 *map, const uint8_t seed[MQDSS_SEED_BYTES]);

/* out[i] = w[i] F(x[i]) + G(x[i], y[i]) for i < rounds. Each back end defines it. */
void sgs_map31_evaluate(const sgs_map31 *map, sgs_gf31_vector *out, const sgs_map31_batch *in,
                        size_t rounds);

#endif
