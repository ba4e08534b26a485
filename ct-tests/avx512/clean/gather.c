/* A gather by public indices, and then a look-up inside the register. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static const int TABLE[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};

static VECTOR_CODE void kernel(words *output, const words *secret) {
    const words table = GATHER(TABLE, *output & 15);
    *output = PERMUTE(table, MIX(secret[0]));
}
