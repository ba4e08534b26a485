/* 32 elements of GF(256) in a 256-bit AVX2 word. Include gf256.h instead of this file.
 * These are the compilers' vector types: reading <immintrin.h> would double the time of a build. */
#ifndef SGS_GF256_WORD_AVX2_H
#define SGS_GF256_WORD_AVX2_H

#include <stdint.h>

#ifndef __AVX2__
#error "SGS_GF256_AVX2 needs -mavx2"
#endif

typedef uint8_t sgs_gf256_word __attribute__((vector_size(32)));

static inline sgs_gf256_word sgs_gf256_word_repeat(uint8_t element) {
    return (sgs_gf256_word){0} + element;
}

/* 0xff for each element whose top bit is set, and 0 for the others: VPCMPGTB. */
static inline sgs_gf256_word sgs_gf256_word_top_bits(sgs_gf256_word word) {
    typedef int8_t signed_word __attribute__((vector_size(32)));
    sgs_gf256_word mask = (sgs_gf256_word)((signed_word)word < 0);
    __asm__("" : "+x"(mask)); /* the optimiser must not see a selection in the mask's uses */
    return mask;
}

/* Shifts each element left by one bit, and drops its top bit: VPADDB. */
static inline sgs_gf256_word sgs_gf256_word_shift(sgs_gf256_word word) {
    return word + word;
}

/* The sum of the word's four 64-bit quarters. */
static inline uint64_t sgs_gf256_word_fold(sgs_gf256_word word) {
    typedef uint64_t half_word __attribute__((vector_size(16)));
    const union {
        sgs_gf256_word word;
        half_word halves[2];
    } parts = {word};
    const half_word half = parts.halves[0] ^ parts.halves[1];
    return half[0] ^ half[1];
}

#endif
