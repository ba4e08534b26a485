/* Carry-less multiplication in constant time: PCLMULQDQ where the build has it, plain C elsewhere.
 *
 * Bit i of a word is the coefficient of X^i. sgs_poly128 is a compiler vector of two words, low
 * word first, so ^, & and [] work on it. clmul.h does several products at once.
 */
#ifndef SGS_POLY128_H
#define SGS_POLY128_H

#include <stdint.h>

#if defined(__PCLMUL__)
#include <wmmintrin.h>
#endif

typedef uint64_t sgs_poly128 __attribute__((vector_size(16)));

/* Integer products of operands that keep every fourth bit. At most eight ones meet in a column,
 * so their carries stay in the three bits that the final masks drop. */
static inline uint64_t sgs_clmul32_portable(uint32_t a, uint32_t b) {
    const uint64_t m = 0x1111111111111111;
    const uint64_t a0 = a & m, a1 = a & m << 1, a2 = a & m << 2, a3 = a & m << 3;
    const uint64_t b0 = b & m, b1 = b & m << 1, b2 = b & m << 2, b3 = b & m << 3;
    return ((a0 * b0 ^ a1 * b3 ^ a2 * b2 ^ a3 * b1) & m) |
           ((a0 * b1 ^ a1 * b0 ^ a2 * b3 ^ a3 * b2) & m << 1) |
           ((a0 * b2 ^ a1 * b1 ^ a2 * b0 ^ a3 * b3) & m << 2) |
           ((a0 * b3 ^ a1 * b2 ^ a2 * b1 ^ a3 * b0) & m << 3);
}

/* One step of Karatsuba. */
static inline sgs_poly128 sgs_clmul_portable(uint64_t a, uint64_t b) {
    const uint64_t low = sgs_clmul32_portable((uint32_t)a, (uint32_t)b);
    const uint64_t high = sgs_clmul32_portable((uint32_t)(a >> 32), (uint32_t)(b >> 32));
    const uint64_t middle =
        sgs_clmul32_portable((uint32_t)(a ^ a >> 32), (uint32_t)(b ^ b >> 32)) ^ low ^ high;
    return (sgs_poly128){low ^ middle << 32, high ^ middle >> 32};
}

/* SGS_CLMUL(a, i, b, j) is the product of words a[i] and b[j] of two sgs_poly128. The indices must
 * be the constants 0 or 1. */
#if defined(__PCLMUL__)
#define SGS_CLMUL(a, i, b, j)                                                                      \
    ((sgs_poly128)_mm_clmulepi64_si128((__m128i)(a), (__m128i)(b), (i) | (j) << 4))
#else
#define SGS_CLMUL(a, i, b, j) sgs_clmul_portable((a)[i], (b)[j])
#endif

static inline sgs_poly128 sgs_clmul(uint64_t a, uint64_t b) {
    const sgs_poly128 left = {a, 0}, right = {b, 0};
    return SGS_CLMUL(left, 0, right, 0);
}

static inline uint64_t sgs_clmul32(uint32_t a, uint32_t b) {
#if defined(__PCLMUL__)
    return sgs_clmul(a, b)[0];
#else
    return sgs_clmul32_portable(a, b);
#endif
}

#endif
