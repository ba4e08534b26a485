#include "forest.h"

#include "marks.h"
#include "shake_lanes.h"

enum {
    PARTIES = SGS_MPC_PARTIES,
    REPETITIONS = SGS_MPC_REPETITIONS,
    DEPTH = SGS_MPC_DEPTH,
    SEED_BYTES = SGS_MPC_SEED_BYTES,
    SEED_WORDS = SEED_BYTES / 8,
    SALT_BYTES = SGS_MPC_SALT_BYTES,
    DIGEST_BYTES = SGS_MPC_DIGEST_BYTES,
    RATE = SGS_MPC_RATE,
    /* Every hash here takes a seed, the salt and two 16-bit numbers. */
    INPUT_BYTES = SEED_BYTES + SALT_BYTES + 4,
};

/* Nodes are packed to the left: this many of a level have a party below them. */
static size_t live_nodes(size_t level) {
    return ((size_t)(PARTIES - 1) >> (DEPTH - level)) + 1;
}

static size_t node_index(size_t repetition, size_t level, size_t position) {
    return SGS_FOREST_LEVEL_START(level) + (repetition << level) + position;
}

static void read_node(uint8_t *seed, const sgs_forest *forest, size_t index) {
    for (size_t w = 0; w < SEED_WORDS; w++) {
        memcpy(seed + 8 * w, &forest->nodes[w][index], 8);
    }
}

static void write_node(sgs_forest *forest, size_t index, const uint8_t *seed) {
    for (size_t w = 0; w < SEED_WORDS; w++) {
        memcpy(&forest->nodes[w][index], seed + 8 * w, 8);
    }
}

SGS_INLINE void load_nodes(sgs_lanes seeds[SEED_WORDS], const sgs_forest *forest, size_t index) {
    for (size_t w = 0; w < SEED_WORDS; w++) {
        memcpy(&seeds[w], &forest->nodes[w][index], sizeof *seeds);
    }
}

/* salt | u16(repetition) | u16(number) */
SGS_INLINE void put_address(sgs_lanes *state, size_t offset, const sgs_forest *forest,
                            sgs_lanes repetition, sgs_lanes number) {
    sgs_lanes_put_bytes(state, offset, forest->salt, SALT_BYTES);
    sgs_lanes_put(state, offset + SALT_BYTES, (repetition & 0xffff) | number << 16, 4);
}

SGS_INLINE void store_interleaved(uint64_t *out, sgs_lanes even, sgs_lanes odd) {
#if SGS_LANES == 8
    const sgs_lanes halves[2] = {__builtin_shufflevector(even, odd, 0, 8, 1, 9, 2, 10, 3, 11),
                                 __builtin_shufflevector(even, odd, 4, 12, 5, 13, 6, 14, 7, 15)};
#elif SGS_LANES == 4
    const sgs_lanes halves[2] = {__builtin_shufflevector(even, odd, 0, 4, 1, 5),
                                 __builtin_shufflevector(even, odd, 2, 6, 3, 7)};
#else
    const sgs_lanes halves[2] = {even, odd};
#endif
    memcpy(out, &halves[0], sizeof even);
    memcpy(out + SGS_LANES, &halves[1], sizeof odd);
}

/* Fills the level below `level`, in all trees. */
static void grow_level(sgs_forest *forest, size_t level) {
    const size_t position_mask = ((size_t)1 << level) - 1;
    for (size_t i = 0; i < (size_t)REPETITIONS << level; i += SGS_LANES) {
        if ((i & position_mask) >= live_nodes(level)) {
            continue;
        }
        const sgs_lanes index = sgs_lanes_count(i);
        sgs_lanes state[SGS_KECCAK_WORDS], parents[SEED_WORDS];
        load_nodes(parents, forest, SGS_FOREST_LEVEL_START(level) + i);
        sgs_lanes_begin(state, 1 + INPUT_BYTES, RATE);
        sgs_lanes_put(state, 0, sgs_lanes_broadcast(1), 1);
        sgs_lanes_put_words(state, 1, parents, SEED_BYTES);
        put_address(state, 1 + SEED_BYTES, forest, index >> level,
                    (index & position_mask) + position_mask);
        sgs_lanes_permute(state);
        for (size_t w = 0; w < SEED_WORDS; w++) {
            store_interleaved(&forest->nodes[w][SGS_FOREST_LEVEL_START(level + 1) + 2 * i],
                              state[w], state[SEED_WORDS + w]);
        }
    }
}

static void clear_roots(sgs_forest *forest) {
    for (size_t w = 0; w < SEED_WORDS; w++) {
        memset(&forest->nodes[w][node_index(0, 0, 0)], 0, 8 * SGS_ROUND_UP(REPETITIONS, 8));
    }
}

void sgs_forest_plant(sgs_forest *forest, uint16_t tag, const uint8_t *sk, size_t sk_bytes,
                      const uint8_t *message, size_t message_bytes) {
    sgs_shake hash;
    sgs_shake_init(&hash, RATE);
    sgs_shake_absorb_u16(&hash, tag);
    sgs_shake_absorb(&hash, sk, sk_bytes);
    sgs_shake_absorb(&hash, message, message_bytes);
    sgs_shake_finish(&hash);
    sgs_shake_squeeze(&hash, forest->salt, SALT_BYTES);
    SIGSCOPE_DECLASSIFY(forest->salt, SALT_BYTES, "the salt is part of the signature");

    uint8_t root[SEED_BYTES];
    clear_roots(forest);
    for (size_t e = 0; e < REPETITIONS; e++) {
        sgs_shake_squeeze(&hash, root, sizeof root);
        SIGSCOPE_SECRET(root, sizeof root);
        write_node(forest, node_index(e, 0, 0), root);
    }
    sgs_wipe(root, sizeof root);
    sgs_wipe(&hash, sizeof hash);

    forest->openings = NULL;
    for (size_t level = 0; level < DEPTH; level++) {
        grow_level(forest, level);
    }
}

/* A path lists the sibling of each of the hidden leaf's ancestors, from the leaf upwards. */
static size_t sibling(size_t hidden, size_t level) {
    return (hidden >> (DEPTH - level)) ^ 1;
}

static size_t path_slot(size_t level) {
    return (DEPTH - level) * SEED_BYTES;
}

int sgs_forest_regrow(sgs_forest *forest, const uint8_t salt[SGS_MPC_SALT_BYTES],
                      const uint8_t *openings, size_t stride,
                      const uint16_t hidden[SGS_MPC_REPETITIONS]) {
    static const uint8_t empty[SEED_BYTES];
    memcpy(forest->salt, salt, SALT_BYTES);
    memcpy(forest->hidden, hidden, sizeof forest->hidden);
    forest->openings = openings;
    forest->opening_stride = stride;

    /* The hidden leaves' ancestors grow from zero roots, and nothing uses them. */
    clear_roots(forest);
    for (size_t level = 1; level <= DEPTH; level++) {
        grow_level(forest, level - 1);
        for (size_t e = 0; e < REPETITIONS; e++) {
            const uint8_t *slot = openings + e * stride + path_slot(level);
            const size_t position = sibling(hidden[e], level);
            if (position < live_nodes(level)) {
                write_node(forest, node_index(e, level, position), slot);
            } else if (memcmp(slot, empty, SEED_BYTES) != 0) {
                return -1;
            }
        }
    }
    return 0;
}

/* Writes the first `rows` lanes' commitments. */
SGS_INLINE void commit(uint8_t *out, size_t stride, size_t rows, const sgs_forest *forest,
                       const sgs_lanes seeds[SEED_WORDS], sgs_lanes repetition, sgs_lanes party) {
    sgs_lanes state[SGS_KECCAK_WORDS];
    sgs_lanes_begin(state, INPUT_BYTES, RATE);
    put_address(state, 0, forest, repetition, party);
    sgs_lanes_put_words(state, SALT_BYTES + 4, seeds, SEED_BYTES);
    sgs_lanes_permute(state);
    if (rows >= SGS_LANES) {
        sgs_lanes_store(out, stride, DIGEST_BYTES, state);
        return;
    }
    uint8_t all[SGS_LANES][DIGEST_BYTES];
    sgs_lanes_store(all, DIGEST_BYTES, DIGEST_BYTES, state);
    for (size_t k = 0; k < rows; k++) {
        memcpy(out + k * stride, all[k], DIGEST_BYTES);
    }
}

void sgs_forest_open(const sgs_forest *forest, uint8_t *openings, size_t stride,
                     const uint16_t hidden[SGS_MPC_REPETITIONS]) {
    for (size_t e = 0; e < REPETITIONS; e++) {
        for (size_t level = 1; level <= DEPTH; level++) {
            uint8_t *slot = openings + e * stride + path_slot(level);
            const size_t position = sibling(hidden[e], level);
            if (position < live_nodes(level)) {
                read_node(slot, forest, node_index(e, level, position));
            } else {
                memset(slot, 0, SEED_BYTES);
            }
        }
    }
    for (size_t e = 0; e < REPETITIONS; e += SGS_LANES) {
        sgs_lanes seeds[SEED_WORDS] = {0}, party = {0};
        for (size_t k = 0; k < SGS_LANES && e + k < REPETITIONS; k++) {
            party[k] = hidden[e + k];
            for (size_t w = 0; w < SEED_WORDS; w++) {
                seeds[w][k] = forest->nodes[w][node_index(e + k, DEPTH, hidden[e + k])];
            }
        }
        commit(openings + e * stride + SGS_MPC_PATH_BYTES, stride, REPETITIONS - e, forest, seeds,
               sgs_lanes_count(e), party);
    }
}

/* The party whose seed is missing, or else N. */
static size_t missing_party(const sgs_forest *forest, size_t repetition) {
    return forest->openings == NULL ? PARTIES : forest->hidden[repetition];
}

void sgs_forest_commit(const sgs_forest *forest, uint8_t *out, size_t stride, size_t repetition,
                       size_t first, size_t count) {
    const size_t end = first + count < PARTIES ? first + count : PARTIES;
    for (size_t party = first; party < end; party += SGS_LANES) {
        sgs_lanes seeds[SEED_WORDS];
        load_nodes(seeds, forest, node_index(repetition, DEPTH, party));
        commit(out + (party - first) * stride, stride, end - party, forest, seeds,
               sgs_lanes_broadcast(repetition), sgs_lanes_count(party));
    }
    const size_t missing = missing_party(forest, repetition);
    if (missing >= first && missing < end) {
        memcpy(out + (missing - first) * stride,
               forest->openings + repetition * forest->opening_stride + SGS_MPC_PATH_BYTES,
               DIGEST_BYTES);
    }
}

void sgs_forest_tapes(const sgs_forest *forest, uint64_t *out, size_t words, size_t repetition,
                      size_t first, size_t count) {
    const sgs_lanes missing = sgs_lanes_broadcast(missing_party(forest, repetition));
    size_t i = 0;
    for (; i < count && first + i < PARTIES; i += SGS_LANES) {
        const sgs_lanes party = sgs_lanes_count(first + i);
        const sgs_lanes present = (sgs_lanes)((party < PARTIES) & (party != missing));
        sgs_lanes state[SGS_KECCAK_WORDS], seeds[SEED_WORDS];
        load_nodes(seeds, forest, node_index(repetition, DEPTH, first + i));
        sgs_lanes_begin(state, INPUT_BYTES, RATE);
        sgs_lanes_put_words(state, 0, seeds, SEED_BYTES);
        put_address(state, SEED_BYTES, forest, sgs_lanes_broadcast(repetition), party);
        for (size_t done = 0; done < words; done += RATE / 8) {
            sgs_lanes_permute(state);
            for (size_t w = 0; w < RATE / 8 && done + w < words; w++) {
                const sgs_lanes word = state[w] & present;
                memcpy(&out[(done + w) * count + i], &word, sizeof word);
            }
        }
    }
    for (size_t w = 0; i < count && w < words; w++) {
        memset(&out[w * count + i], 0, 8 * (count - i));
    }
}
