/* SGS_LANES SHAKE128 or SHAKE256 computations at once, on inputs of one length. lanes.h explains
 * rows and lane order.
 *
 * For any length, use sgs_shake_lanes as you would sgs_shake. For input that fits one block
 * (fewer bytes than the rate), it is quicker to build the states in place:
 *
 *     sgs_lanes state[SGS_KECCAK_WORDS];
 *     sgs_lanes_begin(state, 50, SGS_SHAKE128_RATE);           zeros, padded for 50 bytes
 *     sgs_lanes_put_bytes(state, 0, salt, 32);                 the same in every lane
 *     sgs_lanes_put(state, 32, sgs_lanes_count(party), 2);     party, party + 1, ...
 *     sgs_lanes_put_words(state, 34, seeds, 16);               in lane order
 *     sgs_lanes_permute(state);                                again for each further block
 *     sgs_lanes_store(out, 32, 32, state);                     or use state[i] as it is
 *
 * Only lengths steer branches and addresses. Whoever owns a state that saw a secret wipes it.
 */
#ifndef SGS_SHAKE_LANES_H
#define SGS_SHAKE_LANES_H

#include "lanes.h"
#include "shake.h"

#if defined(SGS_KECCAK_ONE_LANE_AVX2)
#error "shake_lanes.h needs shake.toml: shake_one_lane.toml alone is not enough."
#endif

SGS_INLINE void sgs_lanes_permute(sgs_lanes state[SGS_KECCAK_WORDS]) {
#if SGS_LANES == 8
    sgs_keccak_x8(state);
#elif SGS_LANES == 4
    sgs_keccak_x4(state);
#else
    sgs_keccak_portable((uint64_t *)state);
#endif
}

/* A last permutation, of which only the first `bytes` will be read. The rest is meaningless. */
SGS_INLINE void sgs_lanes_permute_last(sgs_lanes state[SGS_KECCAK_WORDS], size_t bytes) {
    if (SGS_LANES == 1 || bytes > 8 * SGS_KECCAK_HEAD_WORDS) {
        sgs_lanes_permute(state);
        return;
    }
#if SGS_LANES == 8
    sgs_keccak_x8_head(state);
#elif SGS_LANES == 4
    sgs_keccak_x4_head(state);
#endif
}

SGS_INLINE void sgs_lanes_clear(sgs_lanes *words, size_t count) {
    /* An opaque zero: GCC would turn the stores into REP STOS, which is slow to start. */
    uint64_t zero = 0;
    __asm__("" : "+r"(zero));
    SGS_UNROLL
    for (size_t i = 0; i < count; i++) {
        words[i] = sgs_lanes_broadcast(zero);
    }
}

SGS_INLINE void sgs_lanes_pad(sgs_lanes *state, size_t bytes, size_t rate, uint8_t suffix) {
    sgs_lanes_put(state, bytes, sgs_lanes_broadcast(suffix), 1);
    sgs_lanes_put(state, rate - 1, sgs_lanes_broadcast(SGS_KECCAK_LAST_BIT), 1);
}

/* Zero states with SHAKE's padding after `bytes` of input, which must be less than `rate`. */
SGS_INLINE void sgs_lanes_begin(sgs_lanes state[SGS_KECCAK_WORDS], size_t bytes, size_t rate) {
    sgs_lanes_clear(state, SGS_KECCAK_WORDS);
    sgs_lanes_pad(state, bytes, rate, SGS_SHAKE_SUFFIX);
}

typedef struct {
    sgs_lanes words[SGS_KECCAK_WORDS];
    size_t rate;
    size_t position; /* bytes of the current block that are absorbed, or squeezed */
} sgs_shake_lanes;

/* `rate` is SGS_SHAKE128_RATE or SGS_SHAKE256_RATE. */
SGS_INLINE void sgs_shake_lanes_init(sgs_shake_lanes *hash, size_t rate) {
    sgs_lanes_clear(hash->words, SGS_KECCAK_WORDS);
    hash->rate = rate;
    hash->position = 0;
}

/* Absorbs the low `bytes` (1 to 8) of each lane of `value`. */
SGS_INLINE void sgs_shake_lanes_absorb_word(sgs_shake_lanes *hash, sgs_lanes value, size_t bytes) {
    const size_t room = hash->rate - hash->position;
    if (bytes < room) {
        sgs_lanes_put(hash->words, hash->position, value, bytes);
        hash->position += bytes;
        return;
    }
    sgs_lanes_put(hash->words, hash->position, value, room);
    sgs_lanes_permute(hash->words);
    hash->position = bytes - room;
    if (bytes > room) {
        sgs_lanes_put(hash->words, 0, value >> (8 * room), bytes - room);
    }
}

/* Absorbs strings that are in lane order. */
static inline void sgs_shake_lanes_absorb_words(sgs_shake_lanes *hash, const sgs_lanes *words,
                                                size_t bytes) {
    for (size_t i = 0; i < bytes / 8; i++) {
        sgs_shake_lanes_absorb_word(hash, words[i], 8);
    }
    if (bytes % 8 != 0) {
        sgs_shake_lanes_absorb_word(hash, words[bytes / 8], bytes % 8);
    }
}

/* Absorbs rows. */
static inline void sgs_shake_lanes_absorb(sgs_shake_lanes *hash, const void *rows, size_t stride,
                                          size_t bytes) {
    sgs_lanes words[SGS_LANES];
    size_t done = 0;
    for (; done + sizeof *words <= bytes; done += sizeof *words) {
        sgs_lanes_load(words, (const uint8_t *)rows + done, stride, sizeof *words);
        sgs_shake_lanes_absorb_words(hash, words, sizeof *words);
    }
    if (done < bytes) {
        sgs_lanes_clear(words, SGS_LANES);
        sgs_lanes_load(words, (const uint8_t *)rows + done, stride, bytes % sizeof *words);
        sgs_shake_lanes_absorb_words(hash, words, bytes % sizeof *words);
    }
}

/* Absorbs the same bytes in every lane. */
static inline void sgs_shake_lanes_absorb_same(sgs_shake_lanes *hash, const void *in,
                                               size_t bytes) {
    uint64_t word;
    for (size_t i = 0; i < bytes / 8; i++) {
        memcpy(&word, (const uint8_t *)in + 8 * i, 8);
        sgs_shake_lanes_absorb_word(hash, sgs_lanes_broadcast(word), 8);
    }
    if (bytes % 8 != 0) {
        word = 0;
        memcpy(&word, (const uint8_t *)in + bytes / 8 * 8, bytes % 8);
        sgs_shake_lanes_absorb_word(hash, sgs_lanes_broadcast(word), bytes % 8);
    }
}

/* `suffix` is SGS_SHAKE_SUFFIX, or SGS_SHA3_SUFFIX for SHA3-256. */
SGS_INLINE void sgs_shake_lanes_pad(sgs_shake_lanes *hash, uint8_t suffix) {
    sgs_lanes_pad(hash->words, hash->position, hash->rate, suffix);
    hash->position = hash->rate;
}

SGS_INLINE void sgs_shake_lanes_finish(sgs_shake_lanes *hash) {
    sgs_shake_lanes_pad(hash, SGS_SHAKE_SUFFIX);
}

/* The next `bytes` (1 to 8) of each stream, in the low end of its lane. */
SGS_INLINE sgs_lanes sgs_shake_lanes_squeeze_word(sgs_shake_lanes *hash, size_t bytes) {
    const size_t left = hash->rate - hash->position;
    sgs_lanes value = {0};
    if (bytes <= left) {
        hash->position += bytes;
        return sgs_lanes_get(hash->words, hash->position - bytes, bytes);
    }
    if (left > 0) {
        value = sgs_lanes_get(hash->words, hash->position, left);
    }
    sgs_lanes_permute(hash->words);
    hash->position = bytes - left;
    return value | sgs_lanes_get(hash->words, 0, bytes - left) << (8 * left);
}

/* Squeezes into SGS_WORDS(bytes) words in lane order, the last filled with zeros. */
static inline void sgs_shake_lanes_squeeze_words(sgs_shake_lanes *hash, sgs_lanes *words,
                                                 size_t bytes) {
    for (size_t i = 0; i < bytes / 8; i++) {
        words[i] = sgs_shake_lanes_squeeze_word(hash, 8);
    }
    if (bytes % 8 != 0) {
        words[bytes / 8] = sgs_shake_lanes_squeeze_word(hash, bytes % 8);
    }
}

/* Squeezes into rows. All SGS_LANES rows are written. */
static inline void sgs_shake_lanes_squeeze(sgs_shake_lanes *hash, void *rows, size_t stride,
                                           size_t bytes) {
    sgs_lanes words[SGS_LANES];
    size_t done = 0;
    for (; done + sizeof *words <= bytes; done += sizeof *words) {
        sgs_shake_lanes_squeeze_words(hash, words, sizeof *words);
        sgs_lanes_store((uint8_t *)rows + done, stride, sizeof *words, words);
    }
    if (done < bytes) {
        sgs_lanes_clear(words, SGS_LANES);
        sgs_shake_lanes_squeeze_words(hash, words, bytes % sizeof *words);
        sgs_lanes_store((uint8_t *)rows + done, stride, bytes % sizeof *words, words);
    }
}

#endif
