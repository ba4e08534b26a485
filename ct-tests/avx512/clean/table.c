/* One of four vectors, picked from all of them by masks. */
#include "../vectors.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    const words index = MIX(secret[0]) & 3;
    words picked = {0};
    for (int i = 0; i < 4; i++) {
        picked |= secret[i] & ((index ^ i) - 1) >> 31;
    }
    *output = picked;
}
