/* A comparison of two secret tags that stops at their first difference. */
#include "sigscope_kernel.h"

enum { TAG_BYTES = 32 };

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    output[0] = 0;
    for (unsigned i = 0; i < TAG_BYTES; i++) {
        if (secret[i] != secret[TAG_BYTES + i]) { /* LEAK: branch */
            return;
        }
        *(volatile uint8_t *)output = i == TAG_BYTES - 1;
    }
}
