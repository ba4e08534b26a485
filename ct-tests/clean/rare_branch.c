/* A rare special case, handled by a mask. */
#include "ct.h"
#include "sigscope_kernel.h"

#include <string.h>

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint64_t word;
    memcpy(&word, secret, sizeof word);
    output[0] = (uint8_t)sgs_ct_select(sgs_ct_mask_equal(word, 0x0123456789abcdef), 1, secret[0]);
}
