#include "tree.h"

#include <string.h>

#include "hashes.h"
#include "marks.h"

/* The position, within a level, of the node above a party's leaf. */
static unsigned ancestor(unsigned party, unsigned level) {
    return party >> (SGS_BISCUIT_DEPTH - level);
}

static void expand_ancestor(sgs_biscuit_tree *tree, unsigned party, unsigned level) {
    const unsigned position = ancestor(party, level);
    const uint8_t *node = level == 0 ? tree->root : tree->children[level - 1][position & 1];
    sgs_shake stream;
    sgs_biscuit_hash_node(&stream, tree->salt, tree->repetition, level, position, node);
    sgs_biscuit_squeeze(&stream, tree->children[level], sizeof tree->children[level]);
}

const uint8_t *sgs_biscuit_tree_next_leaf(sgs_biscuit_tree *tree, unsigned party) {
    for (unsigned level = 0; level < SGS_BISCUIT_DEPTH; level++) {
        if (party > 0 && ancestor(party, level) == ancestor(party - 1, level)) {
            continue; /* the walk to the previous leaf left this node's children */
        }
        if (ancestor(party, level) == ancestor(tree->hidden, level)) {
            const unsigned open_side = ~ancestor(tree->hidden, level + 1) & 1;
            memcpy(tree->children[level][open_side], tree->opening->siblings[level],
                   SGS_BISCUIT_SEED_BYTES);
        } else {
            expand_ancestor(tree, party, level);
        }
    }
    return tree->children[SGS_BISCUIT_DEPTH - 1][party & 1];
}

void sgs_biscuit_tree_open(sgs_biscuit_tree *tree, sgs_biscuit_opening *opening, unsigned party) {
    for (unsigned level = 0; level < SGS_BISCUIT_DEPTH; level++) {
        const unsigned side = ancestor(party, level + 1) & 1;
        expand_ancestor(tree, party, level);
        SIGSCOPE_SECRET(tree->children[level][side], SGS_BISCUIT_SEED_BYTES);
        memcpy(opening->siblings[level], tree->children[level][side ^ 1], SGS_BISCUIT_SEED_BYTES);
    }
}
