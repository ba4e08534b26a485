/* A store of secrets under a public mask. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    STORE_WHERE_SIGN(output, ~*output, MIX(secret[0]));
}
