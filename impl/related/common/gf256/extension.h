/* The extension of GF(2^8) in which a proof is checked: GF(2)[Y] / f, of SGS_EXT_BYTES bytes.
 *
 * Banquet uses 4, 5 or 6 bytes and Helium+AES 18. Elements are stored little-endian, bit i being
 * the coefficient of Y^i. Everything here is constant time.
 *
 * The header of each size defines sgs_ext, its load, store, word, add, mul, mul_y and masked, and
 * sgs_ext_aes_root: the root of AES's modulus that the scheme takes as the image of x.
 */
#ifndef SGS_EXTENSION_H
#define SGS_EXTENSION_H

#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Elements are loaded and stored as little-endian words."
#endif

#if SGS_EXT_BYTES == 18
#include "gf256/extension_144.h"
#else
#include "gf256/extension_small.h"
#endif

static inline sgs_ext sgs_ext_one(void) {
    const uint8_t bytes[SGS_EXT_BYTES] = {1};
    return sgs_ext_load(bytes);
}

/* The image of an element of GF(2^8). */
sgs_ext sgs_ext_lift(uint8_t byte);

/* Takes 0 to 0. It costs two products for each bit, so it is for building tables. */
sgs_ext sgs_ext_invert(sgs_ext a);

/* The numerators of Lagrange's weights, with no division, so that `at` may be one of the points:
 *     numerators[k] = factor * product of (at + points[n]) over n != k.
 * Returns that product over all n. */
sgs_ext sgs_lagrange_numerators(sgs_ext *numerators, const sgs_ext *points, size_t count,
                                sgs_ext at, sgs_ext factor);

#endif
