/* The public quadratic map F on 256 bits, and its polar form G(x, y) = F(x + y) + F(x) + F(y).
 *
 * The map takes 1 MiB, so it is never stored: each function uses it as it leaves SHAKE. Rounds are
 * bit-sliced. The public coefficients then pick, four at a time, from tables of sums of secret
 * terms (the method of the Four Russians), so no address depends on a secret.
 */
#ifndef SGS_MQDSS_MAP2_H
#define SGS_MQDSS_MAP2_H

#include <stddef.h>
#include <stdint.h>

#include "params.h"

#define SGS_MAP2_PLANE_BYTES 64

_Static_assert(MQDSS_N == 256, "the three-pass format orders the terms of 256 variables only");
_Static_assert(MQDSS_ROUNDS <= 8 * SGS_MAP2_PLANE_BYTES, "a plane holds one bit for each round");

typedef uint8_t sgs_gf2_vector[MQDSS_VECTOR_BYTES];

/* The back ends differ only in the width of this type. */
#ifdef __AVX2__
typedef uint64_t sgs_map2_word __attribute__((vector_size(32)));
#else
typedef uint64_t sgs_map2_word __attribute__((vector_size(16)));
#endif

/* One entry of a vector, in every round. */
typedef union {
    _Alignas(SGS_MAP2_PLANE_BYTES) uint64_t limbs[SGS_MAP2_PLANE_BYTES / 8];
    sgs_map2_word words[SGS_MAP2_PLANE_BYTES / sizeof(sgs_map2_word)];
} sgs_map2_plane;

/* Asks for w F(x) + G(x, y) in each round. Start from zeros. */
typedef struct {
    sgs_map2_plane w, x[MQDSS_N], y[MQDSS_N], value[MQDSS_N];
} sgs_map2_batch;

static inline void sgs_map2_set_weight(sgs_map2_batch *batch, size_t round) {
    batch->w.limbs[round >> 6] |= UINT64_C(1) << (round & 63);
}

/* From a vector for each round to planes, and back. */
void sgs_map2_slice(sgs_map2_plane planes[MQDSS_N], const void *vectors);
void sgs_map2_unslice(sgs_gf2_vector vectors[MQDSS_ROUNDS], const sgs_map2_plane planes[MQDSS_N]);

/* Adds the result of each batch to its value. */
void sgs_map2_evaluate(sgs_map2_batch *batches, size_t count, const uint8_t seed[MQDSS_SEED_BYTES]);

/* F at a single point. */
void sgs_map2_evaluate_one(sgs_gf2_vector out, const sgs_gf2_vector x,
                           const uint8_t seed[MQDSS_SEED_BYTES]);

#endif
