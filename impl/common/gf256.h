/* Vectors over GF(256) = GF(2)[X]/(X^8 + X^4 + X^3 + X^2 + 1), packed in machine words as in
 * section 6.3 of the Biscuit paper. Addition is XOR. No branch or address depends on an element.
 *
 * Words have 256 bits if SGS_GF256_AVX2 is defined, and 64 bits otherwise. A vector is an array of
 * words whose bytes, in memory order, are its elements and then zeros. Outputs may alias inputs.
 */
#ifndef SGS_GF256_H
#define SGS_GF256_H

#include <stddef.h>
#include <stdint.h>

#ifdef SGS_GF256_AVX2
#include "gf256_word_avx2.h"
#else
#include "gf256_word_portable.h"
#endif

#define SGS_GF256_WORDS(elements)                                                                  \
    (((elements) + sizeof(sgs_gf256_word) - 1) / sizeof(sgs_gf256_word))

/* X^8, reduced. */
#define SGS_GF256_REDUCTION 0x1d

/* Multiplies element by element, by shift and add from the top bit of b down. */
static inline sgs_gf256_word sgs_gf256_word_mul(sgs_gf256_word a, sgs_gf256_word b) {
    const sgs_gf256_word reduction = sgs_gf256_word_repeat(SGS_GF256_REDUCTION);
    sgs_gf256_word product = a & sgs_gf256_word_top_bits(b);
#pragma GCC unroll 7
    for (int bit = 6; bit >= 0; bit--) {
        b = sgs_gf256_word_shift(b);
        product = sgs_gf256_word_shift(product) ^ (reduction & sgs_gf256_word_top_bits(product));
        product ^= a & sgs_gf256_word_top_bits(b);
    }
    return product;
}

/* sum += a */
static inline void sgs_gf256_add(sgs_gf256_word *sum, const sgs_gf256_word *a, size_t words) {
    for (size_t i = 0; i < words; i++) {
        sum[i] ^= a[i];
    }
}

/* sum += a * b, element by element. */
static inline void sgs_gf256_add_product(sgs_gf256_word *sum, const sgs_gf256_word *a,
                                         const sgs_gf256_word *b, size_t words) {
    for (size_t i = 0; i < words; i++) {
        sum[i] ^= sgs_gf256_word_mul(a[i], b[i]);
    }
}

/* The inner product of a and b. */
static inline uint8_t sgs_gf256_dot(const sgs_gf256_word *a, const sgs_gf256_word *b,
                                    size_t words) {
    sgs_gf256_word sum = sgs_gf256_word_repeat(0);
    for (size_t i = 0; i < words; i++) {
        sum ^= sgs_gf256_word_mul(a[i], b[i]);
    }
    uint64_t folded = sgs_gf256_word_fold(sum);
    folded ^= folded >> 32;
    folded ^= folded >> 16;
    return (uint8_t)(folded ^ (folded >> 8));
}

#endif
