/* GF(2^32), GF(2^40) and GF(2^48), in one word. See extension.h. */
#ifndef SGS_EXTENSION_SMALL_H
#define SGS_EXTENSION_SMALL_H

#include <stddef.h>

#include "poly128.h"

/* f = Y^(8 * SGS_EXT_BYTES) + Y^A + Y^B + Y^C + 1, where A, B and C are the middle terms. */
#if SGS_EXT_BYTES == 4
enum { SGS_EXT_TERM_A = 7, SGS_EXT_TERM_B = 3, SGS_EXT_TERM_C = 2 };
#define SGS_EXT_AES_ROOT 0x40a46afa
#elif SGS_EXT_BYTES == 5
enum { SGS_EXT_TERM_A = 5, SGS_EXT_TERM_B = 4, SGS_EXT_TERM_C = 3 };
#define SGS_EXT_AES_ROOT 0x00ca748254
#elif SGS_EXT_BYTES == 6
enum { SGS_EXT_TERM_A = 5, SGS_EXT_TERM_B = 3, SGS_EXT_TERM_C = 2 };
#define SGS_EXT_AES_ROOT 0x293ef1396c8c
#else
#error "The checking field must have 4, 5, 6 or 18 bytes."
#endif

#define SGS_EXT_BITS (8 * SGS_EXT_BYTES)
#define SGS_EXT_MASK ((UINT64_C(1) << SGS_EXT_BITS) - 1)

typedef uint64_t sgs_ext;

static inline sgs_ext sgs_ext_aes_root(void) {
    return SGS_EXT_AES_ROOT;
}

static inline sgs_ext sgs_ext_load(const uint8_t bytes[SGS_EXT_BYTES]) {
    sgs_ext a = 0;
#pragma GCC unroll 6
    for (unsigned i = 0; i < SGS_EXT_BYTES; i++) {
        a |= (uint64_t)bytes[i] << 8 * i;
    }
    return a;
}

static inline void sgs_ext_store(uint8_t bytes[SGS_EXT_BYTES], sgs_ext a) {
#pragma GCC unroll 6
    for (unsigned i = 0; i < SGS_EXT_BYTES; i++) {
        bytes[i] = (uint8_t)(a >> 8 * i);
    }
}

static inline uint64_t sgs_ext_word(const sgs_ext *a, size_t word) {
    return a[word];
}

static inline sgs_ext sgs_ext_add(sgs_ext a, sgs_ext b) {
    return a ^ b;
}

/* excess * Y^SGS_EXT_BITS, for at most 57 bits of excess. */
static inline uint64_t sgs_ext_fold(uint64_t excess) {
    return excess ^ excess << SGS_EXT_TERM_A ^ excess << SGS_EXT_TERM_B ^ excess << SGS_EXT_TERM_C;
}

/* A product before reduction. Add these with ^ and reduce the sum once. */
static inline sgs_poly128 sgs_ext_mul_wide(sgs_ext a, sgs_ext b) {
#if SGS_EXT_BYTES == 4 && !defined(__PCLMUL__)
    return (sgs_poly128){sgs_clmul32((uint32_t)a, (uint32_t)b), 0};
#else
    return sgs_clmul(a, b);
#endif
}

/* The sum of a[i] * b[i], before reduction. */
static inline sgs_poly128 sgs_ext_dot_wide(const sgs_ext *a, const sgs_ext *b, size_t count) {
    sgs_poly128 sum = {0};
    for (size_t i = 0; i < count; i++) {
        sum ^= sgs_ext_mul_wide(a[i], b[i]);
    }
    return sum;
}

static inline sgs_ext sgs_ext_reduce(sgs_poly128 wide) {
    const uint64_t once = sgs_ext_fold(wide[0] >> SGS_EXT_BITS | wide[1] << (64 - SGS_EXT_BITS));
    return (wide[0] ^ once ^ sgs_ext_fold(once >> SGS_EXT_BITS)) & SGS_EXT_MASK;
}

static inline sgs_ext sgs_ext_mul(sgs_ext a, sgs_ext b) {
    return sgs_ext_reduce(sgs_ext_mul_wide(a, b));
}

static inline sgs_ext sgs_ext_mul_y(sgs_ext a) {
    return (a << 1 ^ sgs_ext_fold(a >> (SGS_EXT_BITS - 1))) & SGS_EXT_MASK;
}

/* a if the mask is all ones, and 0 if it is 0. */
static inline sgs_ext sgs_ext_masked(sgs_ext a, uint64_t mask) {
    return a & mask;
}

#endif
