/* One repetition's seed tree, walked depth first. Level 0 is the root, and level D the leaves. */
#ifndef SGS_BISCUIT_TREE_H
#define SGS_BISCUIT_TREE_H

#include "format.h"

/* The hidden party of a signer, who knows them all. It lies under no node of the tree. */
#define SGS_BISCUIT_NOBODY (1U << SGS_BISCUIT_DEPTH)

typedef struct {
    const uint8_t *salt;
    unsigned repetition;
    /* A signer gives the root and SGS_BISCUIT_NOBODY; a verifier, an opening and whom it hides. */
    const uint8_t *root;
    const sgs_biscuit_opening *opening;
    unsigned hidden;
    /* The children of each node on the way to the current leaf. */
    uint8_t children[SGS_BISCUIT_DEPTH][2][SGS_BISCUIT_SEED_BYTES];
} sgs_biscuit_tree;

/* Call it for parties 0, 1, ... in turn, the hidden one included, whose leaf means nothing.
 * The leaf lasts until the next call. */
const uint8_t *sgs_biscuit_tree_next_leaf(sgs_biscuit_tree *tree, unsigned party);

/* Writes the siblings of the path from a signer's root to a party's leaf. */
void sgs_biscuit_tree_open(sgs_biscuit_tree *tree, sgs_biscuit_opening *opening, unsigned party);

#endif
