/* 8 elements of GF(256) in a 64-bit word. Include gf256.h instead of this file. */
#ifndef SGS_GF256_WORD_PORTABLE_H
#define SGS_GF256_WORD_PORTABLE_H

#include <stdint.h>

typedef uint64_t sgs_gf256_word;

static inline sgs_gf256_word sgs_gf256_word_repeat(uint8_t element) {
    return element * UINT64_C(0x0101010101010101);
}

/* 0xff for each element whose top bit is set, and 0 for the others. */
static inline sgs_gf256_word sgs_gf256_word_top_bits(sgs_gf256_word word) {
    const sgs_gf256_word top = word & sgs_gf256_word_repeat(0x80);
    return (top << 1) - (top >> 7);
}

/* Shifts each element left by one bit, and drops its top bit. */
static inline sgs_gf256_word sgs_gf256_word_shift(sgs_gf256_word word) {
    return (word << 1) & sgs_gf256_word_repeat(0xfe);
}

static inline uint64_t sgs_gf256_word_fold(sgs_gf256_word word) {
    return word;
}

#endif
