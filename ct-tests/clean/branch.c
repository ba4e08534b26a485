/* Square and multiply, which always multiplies and then selects. */
#include "ct.h"
#include "sigscope_kernel.h"

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint64_t power = 1;
    for (unsigned bit = 0; bit < 256; bit++) {
        power *= power;
        power = sgs_ct_select(sgs_ct_mask_bit(secret[bit / 8] >> bit % 8), power * 3, power);
    }
    output[0] = (uint8_t)power;
}
