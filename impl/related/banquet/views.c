#include "banquet.h"

/* Where each kind of weight starts. A factor of a whole element takes ELEMENT_BYTES weights. */
enum {
    WEIGHTS_OF_SBOXES = 0,
    WEIGHTS_OF_MASK = M2,
    WEIGHTS_OF_R = WEIGHTS_OF_MASK + ELEMENT_BYTES,
    WEIGHTS_OF_PRODUCT = WEIGHTS_OF_R + M1 * ELEMENT_BYTES,
    WEIGHTS = WEIGHTS_OF_PRODUCT + (M2 + 1) * ELEMENT_BYTES,
};

_Static_assert(WEIGHTS <= SGS_EXT_MAX_WEIGHTS, "m1 or m2 is too large");

void sgs_banquet_add_first_view(sgs_banquet_first_view *view, const sgs_seeds *seeds,
                                size_t repetition, size_t group, const sgs_aes_shares *aes) {
    const size_t first = group * SGS_BYTE_LANES, stride = sizeof *view->parties;
    uint8_t *records = (uint8_t *)view->parties + first * stride;
    if (group == 0) {
        memset(view->ciphertext_sum, 0, sizeof view->ciphertext_sum);
    }
    sgs_seeds_commit(seeds, records, stride, repetition, first, SGS_BYTE_LANES);
    sgs_records_from_rows(records + DIGEST_BYTES, stride, sgs_group_size(group),
                          view->ciphertext_sum, aes->ciphertext, SGS_AES_TEXT_BYTES);
}

void sgs_banquet_prepare_evaluation(sgs_banquet_evaluation *evaluation, const sgs_ext r[M1],
                                    sgs_ext point) {
    sgs_ext values[WEIGHTS], product_weights[M2 + 1];
    sgs_banquet_lagrange(values + WEIGHTS_OF_SBOXES, product_weights, point);
    sgs_ext_multiplier(values + WEIGHTS_OF_MASK, values[WEIGHTS_OF_MASK]);

    sgs_ext r_sum = 0;
    for (size_t j = 0; j < M1; j++) {
        sgs_ext_multiplier(values + WEIGHTS_OF_R + j * ELEMENT_BYTES, r[j]);
        r_sum ^= r[j];
    }
    /* All of P's weights sum to 1, which gives the sum over the points where P is public. */
    sgs_ext public_weight = 1;
    for (size_t k = 0; k <= M2; k++) {
        sgs_ext_multiplier(values + WEIGHTS_OF_PRODUCT + k * ELEMENT_BYTES, product_weights[k]);
        public_weight ^= product_weights[k];
    }
    sgs_ext_store(evaluation->lead_c, sgs_ext_mul(r_sum, public_weight));
    sgs_ext_weights_init(&evaluation->weights, values, WEIGHTS);
}

/* Adds an element of the tape, times the factor whose weights start at `first`. */
static void add_element(sgs_bytes sum[ELEMENT_BYTES], const sgs_ext_weights *weights, size_t first,
                        const sgs_bytes stored[ELEMENT_BYTES]) {
    sgs_bytes tower[ELEMENT_BYTES];
    sgs_ext_lanes_to_tower(tower, stored);
    sgs_ext_lanes_combine(sum, weights, first, tower, 1, ELEMENT_BYTES);
}

/* a_j, then b_j. */
static void evaluate_column(sgs_bytes ab[2 * ELEMENT_BYTES], const sgs_ext_weights *weights,
                            size_t j, const sgs_bytes tape[TAPE_ROWS], const sgs_aes_shares *aes) {
    const sgs_bytes *masks = tape + TAPE_MASKS + 2 * j * ELEMENT_BYTES;
    sgs_bytes unscaled[ELEMENT_BYTES], *a = ab, *b = ab + ELEMENT_BYTES;
    sgs_bytes_clear(unscaled, ELEMENT_BYTES);
    sgs_bytes_clear(ab, 2 * ELEMENT_BYTES);

    sgs_ext_lanes_combine(unscaled, weights, WEIGHTS_OF_SBOXES, aes->inputs + j, M1, M2);
    sgs_ext_lanes_combine(a, weights, WEIGHTS_OF_R + j * ELEMENT_BYTES, unscaled, 1, ELEMENT_BYTES);
    add_element(a, weights, WEIGHTS_OF_MASK, masks);
    sgs_ext_lanes_from_tower(a, a);

    sgs_ext_lanes_combine(b, weights, WEIGHTS_OF_SBOXES, tape + TAPE_INVERSES + j, M1, M2);
    add_element(b, weights, WEIGHTS_OF_MASK, masks + ELEMENT_BYTES);
    sgs_ext_lanes_from_tower(b, b);
}

static void evaluate_product(sgs_bytes c[ELEMENT_BYTES], const sgs_ext_weights *weights,
                             const sgs_bytes tape[TAPE_ROWS]) {
    sgs_bytes_clear(c, ELEMENT_BYTES);
    for (size_t row = 0; row < (M2 + 1) * ELEMENT_BYTES; row += ELEMENT_BYTES) {
        add_element(c, weights, WEIGHTS_OF_PRODUCT + row, tape + TAPE_PRODUCT + row);
    }
    sgs_ext_lanes_from_tower(c, c);
}

void sgs_banquet_add_third_view(sgs_banquet_third_view *view,
                                const sgs_banquet_evaluation *evaluation, size_t group,
                                const sgs_bytes tape[TAPE_ROWS], const sgs_aes_shares *aes) {
    const size_t first = group * SGS_BYTE_LANES, count = sgs_group_size(group);
    sgs_bytes rows[2 * ELEMENT_BYTES];

    evaluate_product(rows, &evaluation->weights, tape);
    if (group == 0) {
        sgs_lead_add(rows, 1, evaluation->lead_c, ELEMENT_BYTES);
        memset(view->c_sum, 0, sizeof view->c_sum);
        for (size_t j = 0; j < M1; j++) {
            memset(view->columns[j].ab_sum, 0, sizeof view->columns[j].ab_sum);
        }
    }
    sgs_records_from_rows((uint8_t *)&view->c[first], ELEMENT_BYTES, count, view->c_sum, rows,
                          ELEMENT_BYTES);

    for (size_t j = 0; j < M1; j++) {
        evaluate_column(rows, &evaluation->weights, j, tape, aes);
        sgs_records_from_rows((uint8_t *)&view->columns[j].ab[first], 2 * ELEMENT_BYTES, count,
                              view->columns[j].ab_sum, rows, 2 * ELEMENT_BYTES);
    }
}
