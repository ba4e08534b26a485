/* The map's coefficients, and the order of its terms. */
#include "map31.h"
#include "draw31.h"

static size_t add_pair(sgs_map31 *map, size_t term, size_t a, size_t b) {
    map->pairs[term].a = (uint8_t)a;
    map->pairs[term].b = (uint8_t)b;
    return term + 1;
}

#if MQDSS_NIST

static void list_quadratic_terms(sgs_map31 *map, size_t term) {
    for (size_t a = 0; a < MQDSS_N; a++) {
        for (size_t b = 0; b <= a; b++) {
            term = add_pair(map, term, a, b);
        }
    }
}

#else

_Static_assert(MQDSS_N == 64, "the paper's format orders the terms of 64 variables only");

/* The order in which the authors' vector code meets them: those within each half of the variables,
 * and then those across the halves. */
static void list_quadratic_terms(sgs_map31 *map, size_t term) {
    for (size_t half = 0; half < 64; half += 32) {
        for (size_t q = 0; q < 32 * 33 / 2; q++) {
            const size_t group = q >> 5;
            const size_t h = (q >> 3) & 1;
            const size_t j = (q & 7) | ((q >> 1) & 8);
            const size_t quarter = half + 16 * h;
            term = group < 8 ? add_pair(map, term, half + 2 * group + h, half + 16 + j)
                             : add_pair(map, term, quarter + j, quarter + ((j + group - 8) & 15));
        }
    }
    for (size_t a = 0; a < 32; a++) {
        for (size_t b = 32; b < 64; b++) {
            term = add_pair(map, term, a, b);
        }
    }
}

#endif

void sgs_map31_expand(sgs_map31 *map, const uint8_t seed[MQDSS_SEED_BYTES]) {
    sgs_shake stream;
    SGS_MQDSS_STREAM(&stream, {seed, MQDSS_SEED_BYTES});
    sgs_gf31_draw(&stream, map->coefficients, sizeof map->coefficients);
    int8_t *coefficients = (int8_t *)map->coefficients;
    for (size_t i = 0; i < sizeof map->coefficients; i++) {
        coefficients[i] -= 15;
    }
    for (size_t a = 0; a < MQDSS_N; a++) {
        add_pair(map, a, a, MQDSS_N);
    }
    list_quadratic_terms(map, MQDSS_N);
}
