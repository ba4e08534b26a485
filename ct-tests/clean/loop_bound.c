/* A hash chain that always runs to its end, and keeps the secret step's value. */
#include "ct.h"
#include "sigscope_kernel.h"

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint64_t state = 1;
    for (unsigned step = 0; step < UINT8_MAX; step++) {
        state = sgs_ct_select(sgs_ct_mask_less(step, secret[0]), state * 0x100000001b3 + 1, state);
    }
    output[0] = (uint8_t)state;
}
