/* A chain whose length is secret. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    volatile words state = secret[1];
    const int length = MIX(secret[0])[0] & 15;
    for (int step = 0; step < length; step++) { /* LEAK: branch */
        state = MIX(state);
    }
    *output = state;
}
