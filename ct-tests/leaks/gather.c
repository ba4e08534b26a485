/* Eight table look-ups in one instruction. It needs AVX2. */
#include "sigscope_kernel.h"

#include <immintrin.h>

static const int TABLE[8] = {3, 1, 4, 1, 5, 9, 2, 6};

static __attribute__((target("avx2"))) void look_up(uint8_t *output, const uint8_t *secret) {
    __m256i indices = _mm256_srli_epi32(_mm256_loadu_si256((const __m256i *)secret), 29);
    __m256i values = _mm256_i32gather_epi32(TABLE, indices, 4); /* LEAK: address */
    _mm256_storeu_si256((__m256i *)output, values);
}

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    look_up(output, secret);
}
