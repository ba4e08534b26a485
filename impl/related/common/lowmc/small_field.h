/* GF(2)[X] / (X^bits + tail) for fewer than 64 bits, a bit at a time and in constant time. */
#ifndef SGS_SMALL_FIELD_H
#define SGS_SMALL_FIELD_H

#include "ct.h"

static inline uint64_t sgs_small_field_mul(uint64_t a, uint64_t b, unsigned bits, uint64_t tail) {
    const uint64_t modulus = UINT64_C(1) << bits | tail;
    uint64_t product = 0;
    for (unsigned bit = 0; bit < bits; bit++) {
        product ^= a & sgs_ct_mask_bit(b >> bit);
        a = a << 1 ^ (modulus & sgs_ct_mask_bit(a >> (bits - 1)));
    }
    return product;
}

static inline uint8_t sgs_gf8_mul(uint8_t a, uint8_t b) {
    return (uint8_t)sgs_small_field_mul(a, b, 3, 3);
}

#endif
