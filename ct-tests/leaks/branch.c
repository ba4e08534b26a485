/* Square and multiply, which multiplies only for the exponent's set bits. */
#include "sigscope_kernel.h"
#include "wipe.h"

static SGS_NOINLINE uint64_t multiply(uint64_t a, uint64_t b) {
    volatile uint64_t product = a * b;
    return product;
}

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint64_t power = 1;
    for (unsigned bit = 0; bit < 256; bit++) {
        power *= power;
        if (secret[bit / 8] >> bit % 8 & 1) { /* LEAK: branch */
            power = multiply(power, 3);
        }
    }
    output[0] = (uint8_t)power;
}
