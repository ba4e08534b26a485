/* A reduction that is skipped when no lane needs it. */
#include "../vectors.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    words sum = MIX(secret[0]);
    if (ANY_SIGN(sum)) { /* LEAK: branch */
        *(volatile words *)output = sum + (sum >> 31 & 3329);
    }
}
