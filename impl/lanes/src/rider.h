/* Long hashes that ride in a spare lane.
 *
 * h1 and h2 are serial: each permutation needs the one before. On its own such a permutation costs
 * three to seven times as much as one lane of a batch. So a rider queues its input, and whenever
 * it has enough for a whole step of parties.h, that step leaves it a lane.
 */
#ifndef SGS_LANES_RIDER_H
#define SGS_LANES_RIDER_H

#include "hashes.h"
#include "sizes.h"

enum {
    /* A step has a permutation for each block of a tape, and one for a commitment. */
    STEP_BLOCKS = TAPE_BLOCKS + 1,
    STEP_BYTES = STEP_BLOCKS * RATE,
};

typedef struct {
    sgs_shake hash; /* always at the start of a block */
    uint8_t *queue;
    size_t capacity, queued;
} rider;

/* Takes over self->hash, which may have absorbed anything. The queue must hold a block more than
 * the longest piece of input. What overflows it is hashed on the spot, which is only slower. */
static inline void rider_start(rider *self, uint8_t *queue, size_t capacity) {
    self->queue = queue;
    self->capacity = capacity;
    /* Absorbing is XOR, so zeros can stand for the part of the block that is already in. */
    self->queued = self->hash.position;
    memset(queue, 0, self->queued);
    self->hash.position = 0;
}

static inline void rider_drop(rider *self, size_t bytes) {
    self->queued -= bytes;
    memmove(self->queue, self->queue + bytes, self->queued);
}

static SGS_NOINLINE void rider_make_room(rider *self, size_t bytes) {
    /* With one lane no ride will come. */
    const size_t blocks = SGS_LANES == 1 ? self->queued / RATE
                                         : CEIL_DIV(self->queued + bytes - self->capacity, RATE);
    sgs_biscuit_absorb(&self->hash, self->queue, blocks * RATE);
    rider_drop(self, blocks * RATE);
}

/* Where to write the next `bytes` of input. */
SGS_INLINE uint8_t *rider_reserve(rider *self, size_t bytes) {
    if (self->queued + bytes > self->capacity) {
        rider_make_room(self, bytes);
    }
    self->queued += bytes;
    return self->queue + self->queued - bytes;
}

static inline void rider_finish(rider *self, uint8_t digest[HASH_BYTES]) {
    sgs_biscuit_absorb(&self->hash, self->queue, self->queued);
    sgs_biscuit_hash_finish(&self->hash, digest);
}

SGS_INLINE bool rider_is_ready(const rider *self) {
    return SGS_LANES > 1 && self != NULL && self->queued >= STEP_BYTES;
}

/* Permutes `state`, with block number `block` of each rider's queue in one of the last lanes. */
static SGS_NOINLINE void permute_with_riders(sgs_lanes state[SGS_KECCAK_WORDS],
                                             rider *const *riders, size_t count, size_t block) {
    for (size_t r = 0; r < count; r++) {
        uint64_t *const lane = (uint64_t *)state + SGS_LANES - 1 - r;
        const uint64_t *const words = riders[r]->hash.words;
        const uint8_t *const in = riders[r]->queue + block * RATE;
        SGS_UNROLL
        for (size_t i = 0; i < SGS_KECCAK_WORDS; i++) {
            uint64_t word = 0;
            if (i < RATE / 8) {
                memcpy(&word, in + 8 * i, 8);
            }
            lane[i * SGS_LANES] = words[i] ^ word;
        }
    }
    sgs_lanes_permute(state);
    for (size_t r = 0; r < count; r++) {
        const uint64_t *const lane = (uint64_t *)state + SGS_LANES - 1 - r;
        uint64_t *const words = riders[r]->hash.words;
        SGS_UNROLL
        for (size_t i = 0; i < SGS_KECCAK_WORDS; i++) {
            words[i] = lane[i * SGS_LANES];
        }
    }
}

#endif
