/* A hash chain whose length is secret. */
#include "sigscope_kernel.h"

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    volatile uint64_t state = 1;
    for (unsigned step = 0; step < secret[0]; step++) { /* LEAK: branch */
        state = state * 0x100000001b3 + 1;
    }
    output[0] = (uint8_t)state;
}
