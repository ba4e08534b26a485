/* The comparison and the conditional copy of ct.h, on two secret tags. */
#include "ct.h"
#include "sigscope_kernel.h"

enum { TAG_BYTES = SIGSCOPE_SECRET_BYTES / 2 };

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    const uint8_t *other = secret + TAG_BYTES;
    output[0] = (uint8_t)sgs_ct_equal(secret, other, TAG_BYTES);
    sgs_ct_copy_if(sgs_ct_mask_less(secret[0], other[0]), output + 1, other, TAG_BYTES);
}
