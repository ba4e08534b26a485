/* The parties of one repetition, as signer and verifier both simulate them. */
#include <string.h>

#include "ref.h"

static void add(uint8_t *sum, const uint8_t *vector, int length) {
    for (int k = 0; k < length; k++) {
        sum[k] ^= vector[k];
    }
}

void sgs_ref_derive_parties(sgs_ref_repetition *repetition, const uint8_t salt[2 * KAPPA],
                            unsigned e, unsigned hidden) {
    sgs_shake stream;
    for (unsigned level = 0; level < D; level++) {
        for (unsigned position = 0; position < 1U << level; position++) {
            const unsigned node = (1U << level) + position;
            if (node != sgs_ref_path_node(hidden, level)) {
                sgs_biscuit_hash_node(&stream, salt, e, level, position, repetition->tree[node]);
                sgs_biscuit_squeeze(&stream, repetition->tree[2 * node], KAPPA);
                sgs_biscuit_squeeze(&stream, repetition->tree[2 * node + 1], KAPPA);
            }
        }
    }
    for (unsigned i = 0; i < N; i++) {
        if (i == hidden) {
            continue;
        }
        const uint8_t *leaf = repetition->tree[sgs_ref_path_node(i, D)];
        sgs_biscuit_hash_leaf(&stream, SGS_BISCUIT_DOMAIN_COMMITMENT, salt, e, i, leaf);
        sgs_biscuit_squeeze(&stream, repetition->commitments[i], 2 * KAPPA);

        sgs_biscuit_hash_leaf(&stream, SGS_BISCUIT_DOMAIN_TAPE, salt, e, i, leaf);
        sgs_biscuit_squeeze(&stream, repetition->parties[i].s, n);
        sgs_biscuit_squeeze(&stream, repetition->parties[i].a, m);
        sgs_biscuit_squeeze(&stream, repetition->parties[i].c, m);
    }
}

void sgs_ref_commit(sgs_ref_repetition *repetition, sgs_shake *h1,
                    const sgs_biscuit_offsets *offsets) {
    add(repetition->parties[0].s, offsets->s, n);
    add(repetition->parties[0].c, offsets->c, m);
    for (unsigned i = 0; i < N; i++) {
        sgs_biscuit_absorb(h1, repetition->commitments[i], 2 * KAPPA);
    }
    sgs_biscuit_absorb(h1, offsets->s, n);
    sgs_biscuit_absorb(h1, offsets->c, m);
}

/* x = A1(s), y = A2(s) and z = t - A0(s). Only party 0 adds constants. */
static void share_triple(sgs_ref_party *party, const sgs_ref_system *system, const uint8_t t[m],
                         bool first) {
    sgs_ref_evaluate(party->x, &system->a1, party->s, first);
    sgs_ref_evaluate(party->y, &system->a2, party->s, first);
    sgs_ref_evaluate(party->z, &system->a0, party->s, first);
    if (first) {
        add(party->z, t, m);
    }
}

void sgs_ref_check(sgs_ref_repetition *repetition, sgs_shake *h2, const sgs_ref_system *system,
                   const uint8_t t[m], const uint8_t epsilon[m], unsigned hidden) {
    /* The parties open alpha = x epsilon + a. */
    uint8_t alpha[m] = {0};
    for (unsigned i = 0; i < N; i++) {
        sgs_ref_party *party = &repetition->parties[i];
        if (i != hidden) {
            share_triple(party, system, t, i == 0);
            for (int k = 0; k < m; k++) {
                party->alpha[k] = sgs_ref_mul(party->x[k], epsilon[k]) ^ party->a[k];
            }
        }
        add(alpha, party->alpha, m);
        sgs_biscuit_absorb(h2, party->alpha, m);
    }

    /* They open v = y alpha - z epsilon - c. It must be zero, which fixes the hidden share. */
    uint8_t hidden_v[m] = {0};
    for (unsigned i = 0; i < N; i++) {
        sgs_ref_party *party = &repetition->parties[i];
        if (i != hidden) {
            for (int k = 0; k < m; k++) {
                party->v[k] = sgs_ref_mul(party->y[k], alpha[k]) ^
                              sgs_ref_mul(party->z[k], epsilon[k]) ^ party->c[k];
            }
            add(hidden_v, party->v, m);
        }
    }
    for (unsigned i = 0; i < N; i++) {
        sgs_biscuit_absorb(h2, i == hidden ? hidden_v : repetition->parties[i].v, m);
    }
}
