/* A store that touches only the lanes that a secret picks. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    STORE_WHERE_SIGN(output, MIX(secret[0]), secret[1]); /* LEAK: address */
}
