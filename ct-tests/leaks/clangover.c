/* Source with no branch, of which clang 15 and later make one, as in clangover. gcc does not. */
#include "sigscope_kernel.h"
#include "wipe.h"

enum { HALF_Q = 1665, MESSAGE_BYTES = 16 };

/* Optimised for size whatever the flags, since that is where clang makes the branch. */
#ifdef __clang__
__attribute__((minsize))
#endif
static SGS_NOINLINE void
expand(int16_t *coefficients, const uint8_t *message) {
    for (unsigned i = 0; i < MESSAGE_BYTES; i++) {
        for (unsigned j = 0; j < 8; j++) {
            coefficients[8 * i + j] = (int16_t)(-(message[i] >> j & 1) & HALF_Q); /* LEAK: branch */
        }
    }
}

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    expand((int16_t *)output, secret);
}
