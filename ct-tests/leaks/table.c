/* An S-box as a table. */
#include "sigscope_kernel.h"

/* PRESENT's S-box. */
static const uint8_t SBOX[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    output[0] = SBOX[secret[0] % 16]; /* LEAK: address */
}
