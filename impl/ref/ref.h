/* Biscuit's plain profile, one field element at a time, to read beside the paper.
 *
 * It is the oracle for the other variants. It shares their byte formats and hash inputs, but none
 * of their arithmetic, tree or protocol.
 */
#ifndef SGS_BISCUIT_REF_H
#define SGS_BISCUIT_REF_H

#include "ct.h"
#include "format.h"
#include "hashes.h"

/* The paper's letters, with KAPPA for lambda / 8. */
enum {
    KAPPA = SGS_BISCUIT_SEED_BYTES,
    n = SGS_BISCUIT_VARIABLES,
    m = SGS_BISCUIT_EQUATIONS,
    N = SGS_BISCUIT_PARTIES,
    D = SGS_BISCUIT_DEPTH,
    TAU = SGS_BISCUIT_REPETITIONS,
};

/* The product in GF(2)[X]/(X^8 + X^4 + X^3 + X^2 + 1), where + and - are both XOR. */
static inline uint8_t sgs_ref_mul(uint8_t a, uint8_t b) {
    /* A compiler that cannot see this constant cannot turn the masks into branches. */
    const uint8_t one = (uint8_t)sgs_ct_barrier(1);
    uint8_t product = 0;
    for (int bit = 0; bit < 8; bit++) {
        product ^= a & -(b & one);
        a = (uint8_t)(a << 1) ^ (0x1d & -(a >> 7 & one));
        b >>= 1;
    }
    return product;
}

/* m affine forms in n variables. */
typedef struct {
    uint8_t constant[m];
    uint8_t coefficient[m][n];
} sgs_ref_forms;

/* The equations t = A0(s) + A1(s) A2(s), with the forms in the order in which they are drawn. */
typedef struct {
    sgs_ref_forms a1, a2, a0;
} sgs_ref_system;

/* One party's shares. The parties check that z = x y, with the help of a and c = y a. */
typedef struct {
    uint8_t s[n], a[m], c[m];
    uint8_t x[m], y[m], z[m];
    uint8_t alpha[m], v[m];
} sgs_ref_party;

/* One repetition. The root is node 1, node j has children 2j and 2j + 1, and party i has the leaf
 * 2^D + i. */
typedef struct {
    uint8_t tree[2 << D][KAPPA];
    uint8_t commitments[N][2 * KAPPA];
    sgs_ref_party parties[N];
} sgs_ref_repetition;

/* The hidden party of a signer, who knows them all. Its leaf lies under no node of the tree. */
enum { SGS_REF_NOBODY = 1 << D };

/* The node at a level of the path from the root to a party's leaf. */
static inline unsigned sgs_ref_path_node(unsigned party, unsigned level) {
    return ((1U << D) + party) >> (D - level);
}

/* system.c */

void sgs_ref_draw_system(sgs_ref_system *system, const uint8_t seed[KAPPA]);

void sgs_ref_evaluate(uint8_t out[m], const sgs_ref_forms *forms, const uint8_t s[n],
                      bool with_constants);

/* Also draws the system. */
void sgs_ref_expand_key(sgs_biscuit_expanded_key *key, sgs_ref_system *system,
                        const uint8_t seeds[2 * KAPPA]);

/* protocol.c, in the order of use. Each step leaves the hidden party out. */

/* Grows the tree from its root or from an opening, and derives commitments and shares of s, a, c.
 */
void sgs_ref_derive_parties(sgs_ref_repetition *repetition, const uint8_t salt[2 * KAPPA],
                            unsigned e, unsigned hidden);

/* Gives party 0 the offsets, and absorbs the commitments and the offsets into h1. */
void sgs_ref_commit(sgs_ref_repetition *repetition, sgs_shake *h1,
                    const sgs_biscuit_offsets *offsets);

/* Runs the check, and absorbs the shares of alpha and v into h2. The hidden party's alpha must be
 * in place. */
void sgs_ref_check(sgs_ref_repetition *repetition, sgs_shake *h2, const sgs_ref_system *system,
                   const uint8_t t[m], const uint8_t epsilon[m], unsigned hidden);

#endif
