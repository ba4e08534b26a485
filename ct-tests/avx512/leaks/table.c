/* One of four vectors, loaded by a secret index. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    const int index = MIX(secret[0])[0] & 3;
    *output = secret[index]; /* LEAK: address */
}
