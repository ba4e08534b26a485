/* Key generation that halves each element modulo Q with a mask. */
#include "ct.h"
#include "sigscope_kernel.h"

enum { Q = 251 };

void sigscope_kernel_keygen(uint8_t secret[SIGSCOPE_SECRET_BYTES]) {
    for (size_t i = 0; i < SIGSCOPE_SECRET_BYTES; i++) {
        secret[i] = (uint8_t)((secret[i] + (Q & sgs_ct_mask_bit(secret[i]))) >> 1);
    }
}

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    output[0] = secret[0];
}
