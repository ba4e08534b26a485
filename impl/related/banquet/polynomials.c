#include "banquet.h"

enum { POINTS = 2 * M2 + 1 };

static sgs_ext points[POINTS];
/* The inverses of Lagrange's denominators. */
static sgs_ext factor_scales[M2 + 1], product_scales[M2 + 1];
/* extension[k][n] is the weight of p_n at p_(M2 + k), for S and T. */
static sgs_ext extension[M2 + 1][M2 + 1];

static sgs_ext inverse_denominator(size_t point, size_t count) {
    sgs_ext numerators[POINTS];
    sgs_lagrange_numerators(numerators, points, count, points[point], 1);
    return sgs_ext_invert(numerators[point]);
}

SGS_BUILDS_SCHEME_TABLES static void build_tables(void) {
    sgs_ext point = 1;
    for (size_t k = 0; k < POINTS; k++) {
        point = sgs_ext_mul_y(point);
        points[k] = point;
    }
    for (size_t k = 0; k <= M2; k++) {
        factor_scales[k] = inverse_denominator(k, M2 + 1);
        product_scales[k] = inverse_denominator(M2 + k, POINTS);
    }
    for (size_t k = 0; k <= M2; k++) {
        sgs_ext unused[M2 + 1];
        sgs_banquet_lagrange(extension[k], unused, points[M2 + k]);
    }
}

int sgs_banquet_is_witness_point(sgs_ext x) {
    for (size_t k = 0; k < M2; k++) {
        if (x == points[k]) {
            return 1;
        }
    }
    return 0;
}

void sgs_banquet_lagrange(sgs_ext factors[M2 + 1], sgs_ext product[M2 + 1], sgs_ext x) {
    sgs_lagrange_numerators(factors, points, M2 + 1, x, 1);
    /* The numerator of p_M2 is the product over the points before it. */
    sgs_lagrange_numerators(product, points + M2, M2 + 1, x, factors[M2]);
    for (size_t k = 0; k <= M2; k++) {
        factors[k] = sgs_ext_mul(factors[k], factor_scales[k]);
        product[k] = sgs_ext_mul(product[k], product_scales[k]);
    }
}

void sgs_banquet_extend_columns(sgs_banquet_columns *columns, const sgs_aes_witness *witness) {
    for (size_t j = 0; j < M1; j++) {
        sgs_ext s[M2], t[M2];
        for (size_t n = 0; n < M2; n++) {
            s[n] = sgs_ext_lift(witness->inputs[j + M1 * n]);
            t[n] = sgs_ext_lift(witness->inverses[j + M1 * n]);
        }
        for (size_t k = 0; k <= M2; k++) {
            columns->s[k][j] = sgs_ext_reduce(sgs_ext_dot_wide(extension[k], s, M2));
            columns->t[k][j] = sgs_ext_reduce(sgs_ext_dot_wide(extension[k], t, M2));
            columns->st[k][j] = sgs_ext_mul(columns->s[k][j], columns->t[k][j]);
        }
    }
}

/* With w the weight of the masks at a point, P there is the sum over j of
 * (r s + w s_mask) (t + w t_mask) = r s t + w (r t_mask s + s_mask t) + w^2 s_mask t_mask. */
void sgs_banquet_product(uint8_t values[(M2 + 1) * ELEMENT_BYTES],
                         const sgs_banquet_columns *columns, const sgs_ext r[M1],
                         const uint8_t masks[2 * M1 * ELEMENT_BYTES]) {
    sgs_ext s_masks[M1], t_masks[M1], scaled_t_masks[M1];
    for (size_t j = 0; j < M1; j++) {
        s_masks[j] = sgs_ext_load(masks + 2 * j * ELEMENT_BYTES);
        t_masks[j] = sgs_ext_load(masks + (2 * j + 1) * ELEMENT_BYTES);
        scaled_t_masks[j] = sgs_ext_mul(r[j], t_masks[j]);
    }
    const sgs_ext quadratic = sgs_ext_reduce(sgs_ext_dot_wide(s_masks, t_masks, M1));
    for (size_t k = 0; k <= M2; k++) {
        const sgs_ext w = extension[k][M2];
        const sgs_ext linear = sgs_ext_reduce(sgs_ext_dot_wide(scaled_t_masks, columns->s[k], M1) ^
                                              sgs_ext_dot_wide(s_masks, columns->t[k], M1) ^
                                              sgs_ext_mul_wide(w, quadratic));
        sgs_ext_store(
            values + k * ELEMENT_BYTES,
            sgs_ext_reduce(sgs_ext_dot_wide(r, columns->st[k], M1) ^ sgs_ext_mul_wide(w, linear)));
    }
}
