/* A correction that is skipped when no lane is negative. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    words sum = MIX(secret[0]);
    if (ANY_SIGN(sum)) { /* LEAK: branch */
        *(volatile words *)output = sum + 3329;
    }
}
