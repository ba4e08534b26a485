/* Binary seed trees for any number of parties, expanded SGS_LANES nodes at a time.
 *
 * Level 0 is the root, and party i owns position i of level ceil(log2 parties). A node with no
 * party below it is *idle*. An *opening* holds, for each level below the root, the sibling of the
 * node above the hidden party. A scheme gives its node hash in a `static const sgs_tree`; all here
 * is inlined and specialised to it, so call each function from one small wrapper.
 *
 *     uint64_t leaves[SGS_TREE_WORDS(seed_bytes, parties)];
 *     sgs_tree_from_root(&tree, salt, leaves, e, root);        or sgs_tree_from_opening()
 *     sgs_tree_seeds(&tree, seeds, leaves, i);                 parties i, i + 1, ... in lane order
 *     sgs_tree_open(&tree, salt, openings, ...);               later, again from the roots
 *
 * The hidden party steers branches and addresses; seeds never do. The caller wipes its arrays and
 * burns the stack (wipe.h), where up to 40 vectors of hash state remain.
 */
#ifndef SGS_SEED_TREE_H
#define SGS_SEED_TREE_H

#include <stdbool.h>

#include "shake_lanes.h"

enum { SGS_TREE_MOST_SEED_WORDS = 4 };

/* Hashes one parent in each lane, and leaves left child then right child at the start of `state`.
 * `level` and `position` are the parent's: its number in a heap is (1 << level) - 1 + position.
 * Lanes that are not needed hold arbitrary values. */
typedef void sgs_tree_hash(const void *context, sgs_lanes state[SGS_KECCAK_WORDS],
                           const sgs_lanes *seeds, sgs_lanes repetition, size_t level,
                           sgs_lanes position);

typedef struct {
    sgs_tree_hash *hash;
    size_t seed_bytes; /* 8, 16, 24 or 32 */
    size_t parties;    /* 2 to 65536 */
    bool leaf_first;   /* an opening runs from the leaves up, not from the top down */
    bool zero_idle;    /* an opening holds zeros for an idle node, not its value */
} sgs_tree;

/* Room for a level of `count` nodes: a batch of parents always writes 2 * SGS_LANES children. */
#define SGS_TREE_SLOTS(count) (((count) + 2 * SGS_LANES - 1) / (2 * SGS_LANES) * (2 * SGS_LANES))
#define SGS_TREE_WORDS(seed_bytes, count) ((seed_bytes) / 8 * SGS_TREE_SLOTS(count))

/* One level of the trees of consecutive repetitions, side by side. Word w of position j in tree t
 * is words[w * stride + (t << level) + j]. Growing several trees at once fills the lanes that the
 * top levels of one tree leave empty. */
typedef struct {
    uint64_t *words;
    size_t stride;
    size_t first_repetition, trees;
    /* Null for a signer. A verifier gives an opening and a hidden party for each tree. */
    const uint8_t *openings;
    size_t opening_stride;
    const uint16_t *hidden;
} sgs_forest;

SGS_INLINE size_t sgs_tree_depth(const sgs_tree *tree) {
    return 32 - (size_t)__builtin_clz((unsigned)tree->parties - 1);
}

/* How many nodes of a level are not idle. */
SGS_INLINE size_t sgs_tree_width(const sgs_tree *tree, size_t level) {
    return ((tree->parties - 1) >> (sgs_tree_depth(tree) - level)) + 1;
}

/* The position of the node of `level` (1 to depth) that an opening holds, and its offset there. */
SGS_INLINE size_t sgs_tree_sibling(const sgs_tree *tree, size_t level, size_t hidden) {
    return (hidden >> (sgs_tree_depth(tree) - level)) ^ 1;
}

SGS_INLINE size_t sgs_tree_opening_offset(const sgs_tree *tree, size_t level) {
    return (tree->leaf_first ? sgs_tree_depth(tree) - level : level - 1) * tree->seed_bytes;
}

SGS_INLINE void sgs_forest_set(const sgs_tree *tree, const sgs_forest *forest, size_t slot,
                               const uint8_t *seed) {
    for (size_t w = 0; w < tree->seed_bytes / 8; w++) {
        memcpy(&forest->words[w * forest->stride + slot], seed + 8 * w, 8);
    }
}

/* The nodes from `slot` on, in lane order. */
SGS_INLINE void sgs_forest_get(const sgs_tree *tree, sgs_lanes *seeds, const sgs_forest *forest,
                               size_t slot) {
    for (size_t w = 0; w < tree->seed_bytes / 8; w++) {
        memcpy(&seeds[w], &forest->words[w * forest->stride + slot], sizeof *seeds);
    }
}

/* Sets level 0 of at most SGS_LANES trees. A verifier passes null for `roots`. */
SGS_INLINE void sgs_forest_plant(const sgs_tree *tree, const sgs_forest *forest,
                                 const uint8_t *roots) {
    for (size_t w = 0; w < tree->seed_bytes / 8; w++) {
        memset(&forest->words[w * forest->stride], 0, sizeof(sgs_lanes));
    }
    for (size_t t = 0; roots != NULL && t < forest->trees; t++) {
        sgs_forest_set(tree, forest, t, roots + t * tree->seed_bytes);
    }
}

/* Replaces level `from` by level `to`. A verifier's hidden nodes come out as meaningless values:
 * hashing them costs less than leaving a gap in the lanes. */
SGS_INLINE void sgs_forest_grow(const sgs_tree *tree, const void *context, const sgs_forest *forest,
                                size_t from, size_t to) {
    const size_t seed_words = tree->seed_bytes / 8;
    sgs_lanes state[SGS_KECCAK_WORDS], seeds[SGS_TREE_MOST_SEED_WORDS], children[2];
    for (size_t level = from; level < to; level++) {
        const size_t parents = ((forest->trees - 1) << level) + sgs_tree_width(tree, level);
        /* Last batch first, so that children overwrite only parents that are done. */
        for (size_t batch = (parents + SGS_LANES - 1) / SGS_LANES; batch-- > 0;) {
            const size_t slot = batch * SGS_LANES;
            const sgs_lanes slots = sgs_lanes_count(slot);
            sgs_forest_get(tree, seeds, forest, slot);
            tree->hash(context, state, seeds, (slots >> level) + forest->first_repetition, level,
                       slots & (((uint64_t)1 << level) - 1));
            for (size_t w = 0; w < seed_words; w++) {
                uint64_t *const out = &forest->words[w * forest->stride + 2 * slot];
                sgs_lanes_zip(children, state[w], state[seed_words + w]);
                memcpy(out, &children[0], sizeof *children);
                memcpy(out + SGS_LANES, &children[1], sizeof *children);
            }
        }
        for (size_t t = 0; forest->openings != NULL && t < forest->trees; t++) {
            const size_t sibling = sgs_tree_sibling(tree, level + 1, forest->hidden[t]);
            sgs_forest_set(tree, forest, (t << (level + 1)) + sibling,
                           forest->openings + t * forest->opening_stride +
                               sgs_tree_opening_offset(tree, level + 1));
        }
    }
}

/* Fills leaves[SGS_TREE_WORDS(seed_bytes, parties)]. */
SGS_INLINE void sgs_tree_from_root(const sgs_tree *tree, const void *context, uint64_t *leaves,
                                   size_t repetition, const uint8_t *root) {
    const sgs_forest one = {leaves, SGS_TREE_SLOTS(tree->parties), repetition, 1, NULL, 0, NULL};
    sgs_forest_plant(tree, &one, root);
    sgs_forest_grow(tree, context, &one, 0, sgs_tree_depth(tree));
}

/* The same for a verifier; the leaf of `hidden`, which is below `parties`, is meaningless.
 * Returns false, with the leaves unset, if a slot that zero_idle wants zero is not. */
__attribute__((warn_unused_result)) SGS_INLINE bool
sgs_tree_from_opening(const sgs_tree *tree, const void *context, uint64_t *leaves,
                      size_t repetition, const uint8_t *opening, uint16_t hidden) {
    static const uint8_t zeros[8 * SGS_TREE_MOST_SEED_WORDS] = {0};
    for (size_t level = 1; tree->zero_idle && level <= sgs_tree_depth(tree); level++) {
        if (sgs_tree_sibling(tree, level, hidden) >= sgs_tree_width(tree, level) &&
            memcmp(opening + sgs_tree_opening_offset(tree, level), zeros, tree->seed_bytes) != 0) {
            return false;
        }
    }
    const sgs_forest one = {leaves, SGS_TREE_SLOTS(tree->parties), repetition, 1, opening, 0,
                            &hidden};
    sgs_forest_plant(tree, &one, NULL);
    sgs_forest_grow(tree, context, &one, 0, sgs_tree_depth(tree));
    return true;
}

/* The seeds of SGS_LANES parties, in lane order. `first` is a multiple of SGS_LANES below
 * `parties`; lanes past the last party are meaningless. */
SGS_INLINE void sgs_tree_seeds(const sgs_tree *tree, sgs_lanes *seeds, const uint64_t *leaves,
                               size_t first) {
    const sgs_forest one = {.words = (uint64_t *)leaves, .stride = SGS_TREE_SLOTS(tree->parties)};
    sgs_forest_get(tree, seeds, &one, first);
}

/* Opens `count` trees (at most SGS_LANES) of consecutive repetitions, one in each lane, by walking
 * down from their roots: a signer need keep nothing else. Tree t has its root at roots +
 * t * seed_bytes, hides hidden[t], and gets its opening at openings + t * opening_stride.
 * `seeds` receives the hidden parties' seeds, in lane order. */
SGS_INLINE void sgs_tree_open(const sgs_tree *tree, const void *context, uint8_t *openings,
                              size_t opening_stride, sgs_lanes *seeds, const uint8_t *roots,
                              const uint16_t *hidden, size_t first_repetition, size_t count) {
    const size_t seed_words = tree->seed_bytes / 8, depth = sgs_tree_depth(tree);
    const sgs_forest top = {.words = (uint64_t *)seeds, .stride = SGS_LANES, .trees = count};
    sgs_lanes state[SGS_KECCAK_WORDS], party = {0};
    sgs_forest_plant(tree, &top, roots);
    for (size_t t = 0; t < count; t++) {
        party[t] = hidden[t];
    }
    for (size_t level = 1; level <= depth; level++) {
        const sgs_lanes position = party >> (depth - level), is_right = -(position & 1);
        tree->hash(context, state, seeds, sgs_lanes_count(first_repetition), level - 1,
                   position >> 1);
        for (size_t w = 0; w < seed_words; w++) {
            const sgs_lanes swap = (state[w] ^ state[seed_words + w]) & is_right;
            const sgs_lanes sibling = state[seed_words + w] ^ swap;
            seeds[w] = state[w] ^ swap;
            for (size_t t = 0; t < count; t++) {
                const bool idle = (position[t] ^ 1) >= sgs_tree_width(tree, level);
                const uint64_t word = tree->zero_idle && idle ? 0 : sibling[t];
                memcpy(openings + t * opening_stride + sgs_tree_opening_offset(tree, level) + 8 * w,
                       &word, 8);
            }
        }
    }
}

#endif
