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

/* The size of a queue that takes `bytes` between two steps without overflowing. A queue that does
 * overflow is hashed on the spot, which is only slower. */
#define RIDER_QUEUE_BYTES(bytes) (STEP_BYTES + (bytes))

typedef struct {
    sgs_shake hash; /* always at the start of a block */
    uint8_t *queue;
    size_t capacity, queued;
} rider;

/* Takes over self->hash, which may have absorbed anything. */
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

static SGS_NOINLINE void rider_hash_whole_blocks(rider *self) {
    const size_t bytes = self->queued / RATE * RATE;
    sgs_shake_absorb(&self->hash, self->queue, bytes);
    rider_drop(self, bytes);
}

/* Where to write the next `bytes` of input: no more than RIDER_QUEUE_BYTES was given. */
SGS_INLINE uint8_t *rider_reserve(rider *self, size_t bytes) {
    if (self->queued + bytes > self->capacity) {
        rider_hash_whole_blocks(self);
    }
    self->queued += bytes;
    return self->queue + self->queued - bytes;
}

SGS_INLINE void rider_absorb(rider *self, const void *in, size_t bytes) {
    memcpy(rider_reserve(self, bytes), in, bytes);
}

static inline void rider_finish(rider *self, uint8_t digest[HASH_BYTES]) {
    sgs_shake_absorb(&self->hash, self->queue, self->queued);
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
