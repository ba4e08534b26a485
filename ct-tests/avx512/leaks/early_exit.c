/* A comparison of two secret tags that stops at the first vector that differs. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    for (int i = 0; i < VECTORS / 2; i++) {
        if (ANY_BIT(secret[i] ^ secret[VECTORS / 2 + i])) { /* LEAK: branch */
            return;
        }
        *(volatile uint8_t *)output = i == VECTORS / 2 - 1;
    }
}
