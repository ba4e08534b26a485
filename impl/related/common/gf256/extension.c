#include "gf256/extension.h"

#include "ct.h"
#include "gf256/bytes.h"

static sgs_ext root_powers[8];

SGS_BUILDS_FIRST_TABLES static void build_root_powers(void) {
    root_powers[0] = sgs_ext_one();
    for (size_t i = 1; i < 8; i++) {
        root_powers[i] = sgs_ext_mul(root_powers[i - 1], sgs_ext_aes_root());
    }
}

sgs_ext sgs_ext_lift(uint8_t byte) {
    sgs_ext image = {0};
    for (size_t i = 0; i < 8; i++) {
        image = sgs_ext_add(image, sgs_ext_masked(root_powers[i], sgs_ct_mask_bit(byte >> i)));
    }
    return image;
}

/* The power 2^n - 2 = 2 + 4 + ... + 2^(n-1). */
sgs_ext sgs_ext_invert(sgs_ext a) {
    sgs_ext inverse = sgs_ext_one();
    for (unsigned i = 1; i < SGS_EXT_BITS; i++) {
        a = sgs_ext_mul(a, a);
        inverse = sgs_ext_mul(inverse, a);
    }
    return inverse;
}

/* Each numerator is a prefix times a suffix. The two chains run towards each other and then past
 * each other, so that a product need not wait for the one before it. */
sgs_ext sgs_lagrange_numerators(sgs_ext *numerators, const sgs_ext *points, size_t count,
                                sgs_ext at, sgs_ext factor) {
    sgs_ext prefix = factor, suffix = sgs_ext_one();
    for (size_t up = 0; up < count; up++) {
        const size_t down = count - 1 - up;
        numerators[up] = up <= down ? prefix : sgs_ext_mul(numerators[up], prefix);
        numerators[down] = up < down ? suffix : sgs_ext_mul(numerators[down], suffix);
        prefix = sgs_ext_mul(prefix, sgs_ext_add(at, points[up]));
        suffix = sgs_ext_mul(suffix, sgs_ext_add(at, points[down]));
    }
    return prefix;
}
