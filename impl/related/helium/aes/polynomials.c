/* The points are the elements 0 to 198 of GF(2^8). Here the lanes hold points, not parties. */
#include "helium_aes.h"

#include "gf256/gf256.h"
#include "marks.h"

enum {
    POINTS = HALF_SBOXES + EXTRA_POINTS,
    POINT_VECTORS = SGS_BYTE_VECTORS(POINTS),
    EXTRA_VECTORS = SGS_BYTE_VECTORS(EXTRA_POINTS),
};

static sgs_ext lifted_points[POINTS];
/* The inverses of Lagrange's denominators: of S and T at the first points, of P at the rest. */
static sgs_bytes scales[POINT_VECTORS];
/* Lane k of extension[n] is the weight of point n at the extra point k, for S and T. */
static sgs_bytes extension[HALF_SBOXES][EXTRA_VECTORS];

static sgs_bytes points_from(size_t first) {
    sgs_bytes points = {0};
    for (size_t lane = 0; lane < SGS_BYTE_LANES; lane++) {
        points[lane] = (uint8_t)(first + lane);
    }
    return points;
}

/* The product of the nonzero differences between x and the first `count` points. */
static sgs_bytes differences(sgs_bytes x, size_t count) {
    sgs_bytes product = sgs_bytes_broadcast(1);
    for (size_t n = 0; n < count; n++) {
        const sgs_bytes difference = x ^ (uint8_t)n;
        product = sgs_gf256_mul(product, difference | ((sgs_bytes)(difference == 0) & 1));
    }
    return product;
}

SGS_BUILDS_SCHEME_TABLES static void build_tables(void) {
    for (size_t n = 0; n < POINTS; n++) {
        lifted_points[n] = sgs_ext_lift((uint8_t)n);
    }
    for (size_t i = 0; i < POINT_VECTORS; i++) {
        const sgs_bytes x = points_from(i * SGS_BYTE_LANES),
                        is_extra = (sgs_bytes)(x >= (uint8_t)HALF_SBOXES);
        scales[i] = sgs_gf256_invert((differences(x, HALF_SBOXES) & ~is_extra) |
                                     (differences(x, POINTS) & is_extra));
    }
    for (size_t i = 0; i < EXTRA_VECTORS; i++) {
        const sgs_bytes x = points_from(HALF_SBOXES + i * SGS_BYTE_LANES);
        const sgs_bytes all = differences(x, HALF_SBOXES);
        for (size_t n = 0; n < HALF_SBOXES; n++) {
            const sgs_bytes numerator = sgs_gf256_mul(all, sgs_gf256_invert(x ^ (uint8_t)n));
            extension[n][i] =
                sgs_gf256_mul(numerator, sgs_bytes_broadcast(((const uint8_t *)scales)[n]));
        }
    }
}

static void extend(sgs_bytes extra[EXTRA_VECTORS], const uint8_t values[HALF_SBOXES]) {
    sgs_bytes_clear(extra, EXTRA_VECTORS);
    for (size_t n = 0; n < HALF_SBOXES; n++) {
        const sgs_bytes value = sgs_bytes_broadcast(values[n]);
        for (size_t i = 0; i < EXTRA_VECTORS; i++) {
            extra[i] ^= sgs_gf256_mul(extension[n][i], value);
        }
    }
}

void sgs_helium_products(uint8_t products[HALVES][EXTRA_POINTS], const sgs_aes_witness *witness) {
    for (size_t half = 0; half < HALVES; half++) {
        sgs_bytes s[EXTRA_VECTORS], t[EXTRA_VECTORS];
        extend(s, witness->inputs + half * HALF_SBOXES);
        extend(t, witness->inverses + half * HALF_SBOXES);
        for (size_t i = 0; i < EXTRA_VECTORS; i++) {
            s[i] = sgs_gf256_mul(s[i], t[i]);
        }
        memcpy(products[half], s, EXTRA_POINTS);
        SIGSCOPE_SECRET(products[half], EXTRA_POINTS);
    }
}

void sgs_helium_lagrange(sgs_ext_weights *weights, sgs_ext point) {
    sgs_ext numerators[POINTS];
    const sgs_ext first_points =
        sgs_lagrange_numerators(numerators, lifted_points, HALF_SBOXES, point, sgs_ext_one());
    sgs_lagrange_numerators(numerators + HALF_SBOXES, lifted_points + HALF_SBOXES, EXTRA_POINTS,
                            point, first_points);
    sgs_ext_weights_init(weights, numerators, POINTS);
    /* The denominators lie in GF(2^8), so they scale each tower coordinate alike. */
    for (size_t i = 0; i < POINT_VECTORS; i++) {
        for (size_t c = 0; c < ELEMENT_BYTES; c++) {
            weights->coordinates[c][i] = sgs_gf256_mul(weights->coordinates[c][i], scales[i]);
        }
    }
}
