/* A chain of STEPS multiplications. If the secret is odd, EXTRA_STEPS more follow.
 * Set both with -D, to see what size of leak the timing engine finds on your machine. */
#include "sigscope_kernel.h"

#ifndef STEPS
#define STEPS 5000
#endif
#ifndef EXTRA_STEPS
#define EXTRA_STEPS 0
#endif

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint64_t state = secret[1];
    const unsigned steps = STEPS + EXTRA_STEPS * (secret[0] & 1U);
    for (unsigned step = 0; step < steps; step++) { /* LEAK: branch, unless EXTRA_STEPS is 0 */
        state = state * state + 1;
    }
    output[0] = (uint8_t)(state >> 56);
}
