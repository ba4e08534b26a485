/* Expands and opens trees of every shape, for test_seed_tree.py to compare with a model.
 * Reads lines of "seed_bytes parties hidden leaf_first_and_zero_idle". */
#include <stdio.h>

#include "seed_tree.h"

enum { TREES = 3, MOST_PARTIES = 257, FIRST_REPETITION = 300, MOST_OPENING_BYTES = 16 * 32 };

/* SHAKE128(01 || seed || u16(repetition) || u16(number in the heap)) */
static void hash_node(const void *context, sgs_lanes state[SGS_KECCAK_WORDS],
                      const sgs_lanes *seeds, sgs_lanes repetition, size_t level,
                      sgs_lanes position) {
    const size_t seed_bytes = *(const size_t *)context;
    sgs_lanes_begin(state, 1 + seed_bytes + 4, SGS_SHAKE128_RATE);
    sgs_lanes_put(state, 0, sgs_lanes_broadcast(1), 1);
    sgs_lanes_put_words(state, 1, seeds, seed_bytes);
    sgs_lanes_put(state, 1 + seed_bytes, repetition, 2);
    sgs_lanes_put(state, 3 + seed_bytes, position + (((uint64_t)1 << level) - 1), 2);
    sgs_lanes_permute(state);
}

static void show(const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        printf("%02x", bytes[i]);
    }
    printf(" ");
}

static void show_leaves(const sgs_tree *tree, const uint64_t *leaves) {
    sgs_lanes seeds[SGS_TREE_MOST_SEED_WORDS] = {0};
    uint8_t rows[SGS_LANES][32];
    for (size_t i = 0; i < tree->parties; i++) {
        sgs_tree_seeds(tree, seeds, leaves, i - i % SGS_LANES);
        sgs_lanes_store(rows, 32, 32, seeds);
        show(rows[i % SGS_LANES], tree->seed_bytes);
    }
    printf("\n");
}

/* For each tree: its leaves; its opening and hidden seed; the verifier's leaves; and for each slot
 * of the opening, whether the verifier lets a change to it pass. */
static void run(const sgs_tree *tree, size_t first_hidden, uint64_t *leaves) {
    const size_t bytes = tree->seed_bytes, depth = sgs_tree_depth(tree);
    uint8_t roots[TREES * 32], openings[TREES][MOST_OPENING_BYTES], rows[TREES + SGS_LANES][32];
    uint16_t hidden[TREES];
    for (size_t i = 0; i < sizeof roots; i++) {
        roots[i] = (uint8_t)i;
    }
    for (size_t t = 0; t < TREES; t++) {
        hidden[t] = (uint16_t)((first_hidden + t) % tree->parties);
    }
    for (size_t t = 0; t < TREES; t += SGS_LANES) {
        sgs_lanes seeds[SGS_TREE_MOST_SEED_WORDS] = {0};
        sgs_tree_open(tree, &bytes, openings[t], MOST_OPENING_BYTES, seeds, roots + t * bytes,
                      hidden + t, FIRST_REPETITION + t, TREES < SGS_LANES ? TREES : SGS_LANES);
        sgs_lanes_store(rows[t], 32, 32, seeds);
    }
    for (size_t t = 0; t < TREES; t++) {
        const size_t e = FIRST_REPETITION + t;
        sgs_tree_from_root(tree, &bytes, leaves, e, roots + t * bytes);
        show_leaves(tree, leaves);
        show(openings[t], depth * bytes);
        show(rows[t], bytes);
        printf("\n");
        if (sgs_tree_from_opening(tree, &bytes, leaves, e, openings[t], hidden[t])) {
            show_leaves(tree, leaves);
        }
        for (size_t slot = 1; slot <= depth; slot++) {
            openings[t][slot * bytes - 1] ^= 1;
            printf("%d ", sgs_tree_from_opening(tree, &bytes, leaves, e, openings[t], hidden[t]));
            openings[t][slot * bytes - 1] ^= 1;
        }
        printf("\n");
    }
}

int main(void) {
    static uint64_t leaves[SGS_TREE_WORDS(32, MOST_PARTIES)];
    size_t seed_bytes, parties, hidden, flags;
    while (scanf("%zu %zu %zu %zu", &seed_bytes, &parties, &hidden, &flags) == 4) {
        const sgs_tree tree = {hash_node, seed_bytes, parties, flags != 0, flags != 0};
        if (seed_bytes > 32 || parties > MOST_PARTIES) {
            return 1;
        }
        run(&tree, hidden, leaves);
    }
    return 0;
}
