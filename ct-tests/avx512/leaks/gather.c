/* A table look-up in each lane, of which only the last has a secret index. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static const int TABLE[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};

static VECTOR_CODE void kernel(words *output, const words *secret) {
    words last_lane = {0};
    last_lane[LANES - 1] = LANES - 1;
    *output = GATHER(TABLE, MIX(secret[0]) & last_lane); /* LEAK: address */
}
