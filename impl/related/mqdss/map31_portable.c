#include <string.h>

#include "map31.h"

/* Rounds run along the rows, so that compilers can vectorise the terms. */
typedef struct {
    uint16_t x[MQDSS_N + 1][SGS_MAP31_BATCH];
    uint16_t y[MQDSS_N + 1][SGS_MAP31_BATCH];
    uint16_t wx_plus_y[MQDSS_N][SGS_MAP31_BATCH];
} operands;

typedef struct {
    int16_t coefficients[SGS_MAP31_CHUNK][MQDSS_N];
    int16_t terms[SGS_MAP31_CHUNK][SGS_MAP31_BATCH];
} chunk;

static void load_operands(operands *out, const sgs_map31_batch *in) {
    for (size_t round = 0; round < SGS_MAP31_BATCH; round++) {
        sgs_gf31_vector wx_plus_y;
        sgs_gf31_scale_add(wx_plus_y, in->w[round], in->x[round], in->y[round]);
        for (size_t a = 0; a < MQDSS_N; a++) {
            out->x[a][round] = in->x[round][a];
            out->y[a][round] = in->y[round][a];
            out->wx_plus_y[a][round] = wx_plus_y[a];
        }
        out->x[MQDSS_N][round] = 0;
        out->y[MQDSS_N][round] = in->w[round];
    }
}

static void load_chunk(chunk *restrict out, const sgs_map31 *map, const operands *in, size_t first,
                       size_t terms) {
    for (size_t term = 0; term < terms; term++) {
        const size_t a = map->pairs[first + term].a;
        const size_t b = map->pairs[first + term].b;
        for (size_t round = 0; round < SGS_MAP31_BATCH; round++) {
            out->terms[term][round] =
                sgs_gf31_reduce((uint16_t)(in->wx_plus_y[a][round] * in->x[b][round] +
                                           in->x[a][round] * in->y[b][round]));
        }
        for (size_t k = 0; k < MQDSS_N; k++) {
            out->coefficients[term][k] =
                (int16_t)map->coefficients[(first + term) / 2][k][term % 2];
        }
    }
}

static void add_chunk(uint8_t *restrict out, const chunk *in, size_t round, size_t terms) {
    int16_t sums[MQDSS_N];
    for (size_t k = 0; k < MQDSS_N; k++) {
        sums[k] = out[k];
    }
    for (size_t term = 0; term < terms; term++) {
        for (size_t k = 0; k < MQDSS_N; k++) {
            sums[k] = (int16_t)(sums[k] + in->coefficients[term][k] * in->terms[term][round]);
        }
    }
    for (size_t k = 0; k < MQDSS_N; k++) {
        out[k] = sgs_gf31_reduce_signed(sums[k]);
    }
}

void sgs_map31_evaluate(const sgs_map31 *map, sgs_gf31_vector *out, const sgs_map31_batch *in,
                        size_t rounds) {
    operands transposed;
    chunk current;
    load_operands(&transposed, in);
    memset(out, 0, rounds * sizeof *out);
    for (size_t first = 0; first < SGS_MAP31_TERMS; first += SGS_MAP31_CHUNK) {
        const size_t terms = sgs_map31_chunk_terms(first);
        load_chunk(&current, map, &transposed, first, terms);
        for (size_t round = 0; round < rounds; round++) {
            add_chunk(out[round], &current, round, terms);
        }
    }
}
