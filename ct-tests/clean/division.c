/* Rounding a coefficient to one bit by a multiplication. It divides too, but only public values. */
#include "sigscope_kernel.h"

enum { Q = 3329 };

static volatile uint32_t modulus = Q;

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint32_t coefficient = (secret[0] | (uint32_t)secret[1] << 8) & 0x7ff;
    uint32_t reciprocal = (1U << 28) / modulus;
    output[0] = (2 * coefficient + Q / 2 + 1) * reciprocal >> 28 & 1;
}
