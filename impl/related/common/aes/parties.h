/* The parties of a proof about AES, SGS_BYTE_LANES at a time: a group.
 *
 * Row n of a group's tape holds byte n of each party's. Lanes past the last party, and the lane of
 * a verifier's hidden party, hold zeros. Party 0 leads: it takes all offsets and constants.
 */
#ifndef SGS_AES_PARTIES_H
#define SGS_AES_PARTIES_H

#include "gf256/transpose.h"
#include "seeds.h"

enum { SGS_GROUPS = SGS_BYTE_VECTORS(SGS_MPC_PARTIES) };

static inline size_t sgs_group_size(size_t group) {
    const size_t left = SGS_MPC_PARTIES - group * SGS_BYTE_LANES;
    return left < SGS_BYTE_LANES ? left : SGS_BYTE_LANES;
}

/* 0xff in party 0's lane. */
static inline sgs_bytes sgs_group_lead(size_t group) {
    return (sgs_bytes){group == 0 ? 0xff : 0};
}

/* Fills 8 * words rows. Unless `sum` is NULL, adds every party's tape to its 8 * words bytes. */
void sgs_group_tape(sgs_bytes *rows, uint8_t *sum, size_t words, const sgs_seeds *seeds,
                    size_t repetition, size_t group);

/* Adds offsets[n] to party 0's lane of rows[n * stride]. */
static inline void sgs_lead_add(sgs_bytes *rows, size_t stride, const uint8_t *offsets,
                                size_t count) {
    for (size_t n = 0; n < count; n++) {
        *(uint8_t *)&rows[n * stride] ^= offsets[n];
    }
}

#endif
