/* A comparison of two secret tags that reads all of both. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    words difference = {0};
    for (int i = 0; i < VECTORS / 2; i++) {
        difference |= secret[i] ^ secret[VECTORS / 2 + i];
    }
    *(uint8_t *)output = !ANY_BIT(difference);
}
