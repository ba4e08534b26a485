/* Vectors of 32-bit lanes: AVX-512, or AVX2 when built with --isa avx2. These are macros, so that
 * a finding is at the line that uses them. */
#ifndef SGS_CT_VECTORS_H
#define SGS_CT_VECTORS_H

#include "sigscope_kernel.h"

#include <immintrin.h>

#if defined(__AVX2__) && !defined(__AVX512F__)

#define VECTOR_BYTES 32
#define VECTOR_CODE
#define ANY_SIGN(v) (_mm256_movemask_ps((__m256)(v)) != 0)
#define ANY_BIT(v) (!_mm256_testz_si256((__m256i)(v), (__m256i)(v)))
#define GATHER(table, indices) ((words)_mm256_i32gather_epi32(table, (__m256i)(indices), 4))
#define PERMUTE(v, indices) ((words)_mm256_permutevar8x32_epi32((__m256i)(v), (__m256i)(indices)))
#define STORE_WHERE_SIGN(out, signs, v)                                                            \
    _mm256_maskstore_epi32((int *)(out), (__m256i)(signs), (__m256i)(v))
#define SQUARE_ROOT(v) ((floats)_mm256_sqrt_ps((__m256)(v)))
/* Some bijection of each byte. */
#define MIX(v) ((words)_mm256_add_epi8((__m256i)(v), _mm256_set1_epi8(0x53)))

#else

#define VECTOR_BYTES 64
#define VECTOR_CODE __attribute__((target("avx512f,avx512bw,avx512dq,gfni")))
#define ANY_SIGN(v) (_mm512_movepi32_mask((__m512i)(v)) != 0)
#define ANY_BIT(v) (_mm512_test_epi32_mask((__m512i)(v), (__m512i)(v)) != 0)
#define GATHER(table, indices) ((words)_mm512_i32gather_epi32((__m512i)(indices), table, 4))
#define PERMUTE(v, indices) ((words)_mm512_permutexvar_epi32((__m512i)(indices), (__m512i)(v)))
#define STORE_WHERE_SIGN(out, signs, v)                                                            \
    _mm512_mask_storeu_epi32(out, _mm512_movepi32_mask((__m512i)(signs)), (__m512i)(v))
#define SQUARE_ROOT(v) ((floats)_mm512_sqrt_ps((__m512)(v)))
#define MIX(v) ((words)_mm512_gf2p8mul_epi8((__m512i)(v), _mm512_set1_epi8(0x53)))

#endif

/* Keeps a mask in a vector. clang would move it to a mask register, and load under it. */
#define HIDE(v) __asm__("" : "+v"(v))

typedef int32_t words __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef float floats __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

enum { LANES = VECTOR_BYTES / 4, VECTORS = SIGSCOPE_SECRET_BYTES / VECTOR_BYTES };

/* Each file defines this. */
static VECTOR_CODE void kernel(words *output, const words *secret);

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    kernel((words *)output, (const words *)secret);
}

#endif
