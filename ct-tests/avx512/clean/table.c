/* One of four vectors, picked from all of them by masks. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    const words index = MIX(secret[0]) & 3;
    words picked = {0};
    for (int i = 0; i < 4; i++) {
        words is_wanted = ((index ^ i) - 1) >> 31;
        HIDE(is_wanted);
        picked |= secret[i] & is_wanted;
    }
    *output = picked;
}
