/* Forced into every file of an avx512 back end, so that it runs on a CPU that has only AVX2.
 * SIMDe supplies most of the intrinsics. Those that its version 0.7 lacks follow. */
#ifndef SGS_AVX512_EMULATION_H
#define SGS_AVX512_EMULATION_H

#include <immintrin.h>
#include <stdint.h>

#define SIMDE_NO_INLINE /* or the unrolled Keccak takes minutes to compile */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/clmul.h>
#include <simde/x86/gfni.h>

typedef union {
    __m512i whole;
    __m128i quarters[4];
    uint8_t bytes[64];
} emulated_vector;

static inline __m512i emulated_maskz_loadu_epi8(uint64_t mask, const void *in) {
    emulated_vector loaded;
    for (unsigned i = 0; i < 64; i++) {
        loaded.bytes[i] = (mask >> i) & 1 ? ((const uint8_t *)in)[i] : 0;
    }
    return loaded.whole;
}

static inline void emulated_mask_storeu_epi8(void *out, uint64_t mask, __m512i vector) {
    const emulated_vector stored = {vector};
    for (unsigned i = 0; i < 64; i++) {
        if ((mask >> i) & 1) {
            ((uint8_t *)out)[i] = stored.bytes[i];
        }
    }
}

static inline __m512i emulated_shuffle_i64x2(__m512i low, __m512i high, unsigned choices) {
    const emulated_vector sources[2] = {{low}, {high}};
    emulated_vector shuffled;
    for (unsigned i = 0; i < 4; i++) {
        shuffled.quarters[i] = sources[i / 2].quarters[(choices >> (2 * i)) & 3];
    }
    return shuffled.whole;
}

#undef _mm512_shuffle_i64x2
#define _mm512_shuffle_i64x2 emulated_shuffle_i64x2
#define _mm512_maskz_loadu_epi8 emulated_maskz_loadu_epi8
#define _mm512_mask_storeu_epi8 emulated_mask_storeu_epi8

/* The sources choose their paths by these. The compiler itself has the instructions turned off. */
#define __AVX512F__ 1
#define __AVX512VL__ 1
#define __AVX512BW__ 1
#define __GFNI__ 1
#define __VPCLMULQDQ__ 1

#endif
