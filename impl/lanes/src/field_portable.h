/* field.h on 64-bit words: shift and add, with the shifts done once for each scalar. */
#ifndef SGS_LANES_FIELD_PORTABLE_H
#define SGS_LANES_FIELD_PORTABLE_H

#include "gf256.h"

typedef struct {
    uint64_t multiples[8]; /* the scalar times X^b, in every byte */
} field_factor;

typedef struct {
    uint64_t bits[8]; /* 0xff for each element that has bit b */
} field_operand;

SGS_INLINE sgs_lanes field_mul(sgs_lanes a, sgs_lanes b) {
    return (sgs_lanes){sgs_gf256_word_mul(a[0], b[0])};
}

SGS_INLINE void field_factors(field_factor out[FIELD_FACTORS], uint64_t scalars) {
    for (size_t b = 0; b < 8; b++) {
        for (size_t j = 0; j < FIELD_FACTORS; j++) {
            out[j].multiples[b] = sgs_gf256_word_repeat((uint8_t)(scalars >> 8 * j));
        }
        scalars = sgs_gf256_word_shift(scalars) ^
                  (sgs_gf256_word_top_bits(scalars) & sgs_gf256_word_repeat(SGS_GF256_REDUCTION));
    }
}

SGS_INLINE field_operand field_operand_of(sgs_lanes vector) {
    field_operand operand;
    for (size_t b = 0; b < 8; b++) {
        operand.bits[b] = sgs_gf256_word_top_bits(vector[0] << (7 - b));
    }
    return operand;
}

SGS_INLINE sgs_lanes field_scale(const field_factor *factor, const field_operand *operand) {
    uint64_t product = 0;
    for (size_t b = 0; b < 8; b++) {
        product ^= factor->multiples[b] & operand->bits[b];
    }
    return (sgs_lanes){product};
}

#endif
