/* A comparison of two secret tags that reads every byte. */
#include "ct.h"
#include "sigscope_kernel.h"

enum { TAG_BYTES = 32 };

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    output[0] = (uint8_t)sgs_ct_equal(secret, secret + TAG_BYTES, TAG_BYTES);
}
