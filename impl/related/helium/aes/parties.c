#include "helium_aes.h"

enum { PAIR_ROWS = HALVES * ELEMENT_BYTES };

_Static_assert(3 * PAIR_ROWS <= TAPE_PRODUCTS, "x, y and z overlay only the key and the inverses");

/* y comes first, since all three results overwrite the inverses. */
static void evaluate_group(sgs_helium_group *group, sgs_helium_scratch *scratch, sgs_bytes lead,
                           const uint8_t *pk) {
    const sgs_ext_weights *weights = &scratch->weights;
    sgs_bytes *inverses = group->tape + TAPE_INVERSES, y[PAIR_ROWS];

    sgs_bytes_clear(group->tape + WITNESS_BYTES, SGS_AES_BLOCK_BYTES);
    sgs_aes_encrypt_shares(&scratch->aes, group->tape, inverses, pk, lead);
    sgs_aes_solve_last_round(inverses, &scratch->aes, pk + SGS_AES_TEXT_BYTES, lead);

    sgs_bytes_clear(y, PAIR_ROWS);
    for (size_t half = 0; half < HALVES; half++) {
        sgs_ext_lanes_combine(y + half * ELEMENT_BYTES, weights, 0, inverses + half * HALF_SBOXES,
                              1, HALF_SBOXES);
    }
    memcpy(group->y, y, sizeof y);
    sgs_bytes_clear(group->x, PAIR_ROWS);
    sgs_bytes_clear(group->z, PAIR_ROWS);
    for (size_t half = 0; half < HALVES; half++) {
        sgs_bytes *x = group->x + half * ELEMENT_BYTES, *z = group->z + half * ELEMENT_BYTES;
        sgs_ext_lanes_combine(x, weights, 0, scratch->aes.inputs + half * HALF_SBOXES, 1,
                              HALF_SBOXES);
        z[0] = lead & 1;
        sgs_ext_lanes_combine(z, weights, HALF_SBOXES, group->tape + TAPE_PRODUCTS + half, HALVES,
                              EXTRA_POINTS);
    }
}

void sgs_helium_evaluate(sgs_helium_group groups[SGS_GROUPS], sgs_helium_scratch *scratch,
                         const sgs_helium_offsets *offsets, sgs_ext point,
                         const uint8_t pk[SGS_SCHEME_PK_BYTES]) {
    sgs_lead_add(groups->tape, 1, offsets->witness, WITNESS_BYTES);
    /* Party 0 evaluates P + 1, which is 0 at the first points, and adds the 1 back to z. */
    for (size_t half = 0; half < HALVES; half++) {
        uint8_t plus_one[EXTRA_POINTS];
        for (size_t n = 0; n < EXTRA_POINTS; n++) {
            plus_one[n] = offsets->products[half][n] ^ 1;
        }
        sgs_lead_add(groups->tape + TAPE_PRODUCTS + half, HALVES, plus_one, EXTRA_POINTS);
    }
    sgs_helium_lagrange(&scratch->weights, point);
    for (size_t group = 0; group < SGS_GROUPS; group++) {
        evaluate_group(&groups[group], scratch, sgs_group_lead(group), pk);
    }
}

/* Turns a sum in the tower basis into the stored one, and adds an element of the tape. */
static void add_to_tape_element(sgs_bytes sum[ELEMENT_BYTES],
                                const sgs_bytes element[ELEMENT_BYTES]) {
    sgs_ext_lanes_from_tower(sum, sum);
    for (size_t c = 0; c < ELEMENT_BYTES; c++) {
        sum[c] ^= element[c];
    }
}

void sgs_helium_open_alphas(sgs_helium_response responses[PARTIES],
                            uint8_t sum[HALVES * ELEMENT_BYTES],
                            const sgs_helium_group groups[SGS_GROUPS], sgs_helium_scratch *scratch,
                            const sgs_ext epsilons[HALVES]) {
    sgs_ext values[PAIR_ROWS];
    for (size_t half = 0; half < HALVES; half++) {
        sgs_ext_multiplier(values + half * ELEMENT_BYTES, epsilons[half]);
    }
    sgs_ext_weights_init(&scratch->weights, values, PAIR_ROWS);

    memset(sum, 0, PAIR_ROWS);
    for (size_t group = 0; group < SGS_GROUPS; group++) {
        sgs_bytes alphas[PAIR_ROWS];
        sgs_bytes_clear(alphas, PAIR_ROWS);
        for (size_t row = 0; row < PAIR_ROWS; row += ELEMENT_BYTES) {
            sgs_ext_lanes_combine(alphas + row, &scratch->weights, row, groups[group].x + row, 1,
                                  ELEMENT_BYTES);
            add_to_tape_element(alphas + row, groups[group].tape + TAPE_A + row);
        }
        sgs_records_from_rows((uint8_t *)&responses[group * SGS_BYTE_LANES], sizeof *responses,
                              sgs_group_size(group), sum, alphas, PAIR_ROWS);
    }
}

void sgs_helium_open_v(sgs_helium_response responses[PARTIES], uint8_t sum[ELEMENT_BYTES],
                       const sgs_helium_group groups[SGS_GROUPS], sgs_helium_scratch *scratch,
                       const sgs_ext epsilons[HALVES], const uint8_t alphas[HALVES * ELEMENT_BYTES],
                       const uint8_t c_offset[ELEMENT_BYTES]) {
    sgs_ext values[2 * PAIR_ROWS];
    for (size_t half = 0; half < HALVES; half++) {
        const size_t row = half * ELEMENT_BYTES;
        sgs_ext_multiplier(values + row, sgs_ext_load(alphas + row));
        sgs_ext_multiplier(values + PAIR_ROWS + row, epsilons[half]);
    }
    sgs_ext_weights_init(&scratch->weights, values, 2 * PAIR_ROWS);

    memset(sum, 0, ELEMENT_BYTES);
    for (size_t group = 0; group < SGS_GROUPS; group++) {
        sgs_bytes v[ELEMENT_BYTES];
        sgs_bytes_clear(v, ELEMENT_BYTES);
        sgs_ext_lanes_combine(v, &scratch->weights, 0, groups[group].y, 1, PAIR_ROWS);
        sgs_ext_lanes_combine(v, &scratch->weights, PAIR_ROWS, groups[group].z, 1, PAIR_ROWS);
        add_to_tape_element(v, groups[group].tape + TAPE_C);
        if (group == 0) {
            sgs_lead_add(v, 1, c_offset, ELEMENT_BYTES);
        }
        sgs_records_from_rows((uint8_t *)&responses[group * SGS_BYTE_LANES] +
                                  offsetof(sgs_helium_response, v),
                              sizeof *responses, sgs_group_size(group), sum, v, ELEMENT_BYTES);
    }
}
