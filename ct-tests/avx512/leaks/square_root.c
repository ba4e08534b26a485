/* The square roots of secret norms. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    const floats norms = __builtin_convertvector(MIX(secret[0]) & 0x7ff, floats);
    *(floats *)output = SQUARE_ROOT(norms); /* LEAK: division */
}
