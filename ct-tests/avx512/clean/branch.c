/* A correction that is added under a mask, whether or not a lane is negative. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    words sum = MIX(secret[0]), negative = sum >> 31;
    HIDE(negative);
    *output = sum + (negative & 3329);
}
