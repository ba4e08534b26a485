/* 32 elements of GF(256) in a 256-bit AVX2 word. Include gf256.h instead of this file. */
#ifndef SGS_GF256_WORD_AVX2_H
#define SGS_GF256_WORD_AVX2_H

#include <immintrin.h>
#include <stdint.h>

typedef __m256i sgs_gf256_word;

static inline sgs_gf256_word sgs_gf256_word_repeat(uint8_t element) {
    return _mm256_set1_epi8((char)element);
}

/* 0xff for each element whose top bit is set, and 0 for the others. */
static inline sgs_gf256_word sgs_gf256_word_top_bits(sgs_gf256_word word) {
    return _mm256_cmpgt_epi8(_mm256_setzero_si256(), word);
}

/* Shifts each element left by one bit, and drops its top bit. */
static inline sgs_gf256_word sgs_gf256_word_shift(sgs_gf256_word word) {
    return _mm256_add_epi8(word, word);
}

/* The sum of the word's four 64-bit quarters. */
static inline uint64_t sgs_gf256_word_fold(sgs_gf256_word word) {
    const __m128i half = _mm256_castsi256_si128(word) ^ _mm256_extracti128_si256(word, 1);
    return (uint64_t)_mm_cvtsi128_si64(half ^ _mm_unpackhi_epi64(half, half));
}

#endif
