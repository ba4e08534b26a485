/* Rounding coefficients by a multiplication. It divides too, but only public values. */
#include "../vectors.h"
#include "sigscope_kernel.h"

static volatile float modulus = 3329;

static VECTOR_CODE void kernel(words *output, const words *secret) {
    const floats coefficients = __builtin_convertvector(MIX(secret[0]) & 0x7ff, floats);
    *(floats *)output = coefficients * (1 / modulus);
}
