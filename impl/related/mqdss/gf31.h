/* Vectors over GF(31), one entry to a byte. Entries are in 0..30 unless a function says otherwise.
 *
 * gf31_portable.c and gf31_avx2.c each define the functions that are not inline.
 */
#ifndef SGS_MQDSS_GF31_H
#define SGS_MQDSS_GF31_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "params.h"

_Static_assert(MQDSS_N % 16 == 0, "vectors are handled 16 entries at a time");

typedef uint8_t sgs_gf31_vector[MQDSS_N];

/* ceil(2^16 / 31): the high half of x times this is floor(x / 31) for all x below the limit. */
#define SGS_GF31_RECIPROCAL 2115
#define SGS_GF31_REDUCE_LIMIT 2259

/* The most bytes that sgs_gf31_compact takes at once. */
#define SGS_GF31_COMPACT_BYTES 1024

/* The reason that sgs_gf31_compact gives for the one bit of each byte that it reveals. */
#define SGS_GF31_SKIPS_ARE_PUBLIC                                                                  \
    "whether a SHAKE byte is skipped is independent of the values that are kept"

/* x mod 31, for x < SGS_GF31_REDUCE_LIMIT. */
static inline uint8_t sgs_gf31_reduce(uint16_t x) {
    const uint16_t quotient = (uint16_t)(((uint32_t)x * SGS_GF31_RECIPROCAL) >> 16);
    return (uint8_t)(x - 31 * quotient);
}

/* x mod 31, for any x. It makes x non-negative, and then folds it, since 2^10 = 1 mod 31. */
static inline uint8_t sgs_gf31_reduce_signed(int16_t x) {
    const uint16_t raised = (uint16_t)(x + 32768); /* 32768 + 30 = 0 mod 31 */
    return sgs_gf31_reduce((uint16_t)((raised >> 10) + (raised & 1023) + 30));
}

/* out = weight * x + y. */
static inline void sgs_gf31_scale_add(uint8_t *restrict out, uint8_t weight, const uint8_t *x,
                                      const uint8_t *y) {
    for (size_t i = 0; i < MQDSS_N; i++) {
        out[i] = sgs_gf31_reduce((uint16_t)(weight * x[i] + y[i]));
    }
}

/* out = weight * x - y. */
static inline void sgs_gf31_scale_subtract(uint8_t *restrict out, uint8_t weight, const uint8_t *x,
                                           const uint8_t *y) {
    for (size_t i = 0; i < MQDSS_N; i++) {
        out[i] = sgs_gf31_reduce((uint16_t)(weight * x[i] + 31 - y[i]));
    }
}

/* Writes 5 bits for each entry, most significant first. */
void sgs_gf31_encode(uint8_t out[MQDSS_VECTOR_BYTES], const sgs_gf31_vector x);

/* The inverse. False if a field holds 31, which would be a second encoding of 0. */
bool sgs_gf31_decode(sgs_gf31_vector x, const uint8_t in[MQDSS_VECTOR_BYTES]);

/* Cuts each byte to its low 5 bits, moves those that are not 31 to the front, and counts them. */
size_t sgs_gf31_compact(uint8_t *bytes, size_t count);

#endif
