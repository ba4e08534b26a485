/* A leak in key generation only: it halves each element modulo Q, with a branch on its parity. */
#include "sigscope_kernel.h"

enum { Q = 251 };

void sigscope_kernel_keygen(uint8_t secret[SIGSCOPE_SECRET_BYTES]) {
    for (size_t i = 0; i < SIGSCOPE_SECRET_BYTES; i++) {
        volatile unsigned element = secret[i];
        if (element & 1) { /* LEAK: branch */
            element += Q;
        }
        secret[i] = (uint8_t)(element >> 1);
    }
}

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    output[0] = secret[0];
}
