/* A special case that one secret in 2^64 takes. No engine that samples will see it. */
#include "sigscope_kernel.h"

#include <string.h>

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint64_t word;
    memcpy(&word, secret, sizeof word);
    output[0] = secret[0];
    if (word == 0x0123456789abcdef) { /* LEAK: branch */
        *(volatile uint8_t *)output = 1;
    }
}
