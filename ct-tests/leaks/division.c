/* Rounding a coefficient to one bit by a division, as in KyberSlash. */
#include "sigscope_kernel.h"

enum { Q = 3329 };

/* A constant becomes a division only when optimising for size; this one always does. */
static volatile uint32_t modulus = Q;

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint32_t coefficient = (secret[0] | (uint32_t)secret[1] << 8) & 0x7ff;
    output[0] = (2 * coefficient + Q / 2) / modulus & 1; /* LEAK: division */
}
