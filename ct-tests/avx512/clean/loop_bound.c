/* A chain of full length, from which masks keep one link. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    words state = secret[1], kept = {0};
    const words length = MIX(secret[0]) & 15;
    for (int step = 0; step < 16; step++) {
        kept |= state & ((length ^ step) - 1) >> 31;
        state = MIX(state);
    }
    *output = kept;
}
