/* An S-box as a table, of which every entry is read. */
#include "ct.h"
#include "sigscope_kernel.h"

/* PRESENT's S-box. */
static const uint8_t SBOX[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint64_t value = 0;
    for (unsigned i = 0; i < 16; i++) {
        value |= SBOX[i] & sgs_ct_mask_equal(i, secret[0] % 16);
    }
    output[0] = (uint8_t)value;
}
