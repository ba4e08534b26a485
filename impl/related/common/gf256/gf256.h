/* The field of AES, GF(2)[x] / (x^8 + x^4 + x^3 + x + 1), in every lane and in constant time. */
#ifndef SGS_GF256_H
#define SGS_GF256_H

#include "gf256/byte_lanes.h"

static inline sgs_bytes sgs_gf256_mul_x(sgs_bytes a) {
    return (a + a) ^ (sgs_bytes_top_bit_mask(a) & 0x1b);
}

static inline sgs_bytes sgs_gf256_mul(sgs_bytes a, sgs_bytes b) {
#if defined(__GFNI__) && defined(__AVX2__)
    return (sgs_bytes)SGS_BYTES_INTRINSIC(gf2p8mul_epi8)((SGS_BYTES_NATIVE)a, (SGS_BYTES_NATIVE)b);
#else
    sgs_bytes product = {0};
    for (unsigned bit = 0; bit < 8; bit++, b += b) {
        product = sgs_gf256_mul_x(product) ^ (a & sgs_bytes_top_bit_mask(b));
    }
    return product;
#endif
}

/* Takes 0 to 0. */
static inline sgs_bytes sgs_gf256_invert(sgs_bytes a) {
#if defined(__GFNI__) && defined(__AVX2__)
    const sgs_byte_words identity = (sgs_byte_words){0} + 0x0102040810204080;
    return (sgs_bytes)SGS_BYTES_INTRINSIC(gf2p8affineinv_epi64_epi8)((SGS_BYTES_NATIVE)a,
                                                                     (SGS_BYTES_NATIVE)identity, 0);
#else
    const sgs_bytes a2 = sgs_gf256_mul(a, a), a3 = sgs_gf256_mul(a2, a);
    const sgs_bytes a6 = sgs_gf256_mul(a3, a3), a12 = sgs_gf256_mul(a6, a6);
    sgs_bytes a240 = sgs_gf256_mul(a12, a3);
    for (unsigned squarings = 0; squarings < 4; squarings++) {
        a240 = sgs_gf256_mul(a240, a240);
    }
    return sgs_gf256_mul(a240, sgs_gf256_mul(a12, a2));
#endif
}

#endif
