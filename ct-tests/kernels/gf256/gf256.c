/* Biscuit's products in GF(256), with both factors secret. */
#include "gf256.h"
#include "sigscope_kernel.h"

#include <string.h>

enum { WORDS = SGS_GF256_WORDS(SIGSCOPE_SECRET_BYTES / 2) };

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    sgs_gf256_word factors[2][WORDS], sum[WORDS] = {0};
    memcpy(factors, secret, sizeof factors);
    sgs_gf256_add_product(sum, factors[0], factors[1], WORDS);
    memcpy(output, sum, sizeof sum);
    output[sizeof sum] = sgs_gf256_dot(sum, factors[1], WORDS);
}
