/* One-lane SHAKE128, SHAKE256 and SHA3-256 (FIPS 202). keccak/keccak.h names the back ends.
 *
 *     sgs_shake hash;
 *     sgs_shake256_init(&hash);
 *     sgs_shake_absorb(&hash, in, in_bytes);     any number of times
 *     sgs_shake_finish(&hash);
 *     sgs_shake_squeeze(&hash, out, out_bytes);  any number of times
 *
 * A state may be copied at any point. Only lengths steer branches and addresses. Whoever owns a
 * state that saw a secret wipes it; the one-call forms wipe their own. No permutation is run
 * before its output is needed.
 */
#ifndef SGS_SHAKE_H
#define SGS_SHAKE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "keccak/keccak.h"
#include "wipe.h"

typedef struct {
    uint64_t words[SGS_KECCAK_WORDS];
    uint32_t rate;
    uint32_t position; /* bytes of the current block that are absorbed, or squeezed */
} sgs_shake;

static inline void sgs_shake_permute(uint64_t words[SGS_KECCAK_WORDS]) {
#if defined(SGS_KECCAK_ONE_LANE_AVX2)
    sgs_keccak_avx2(words);
#elif defined(SGS_KECCAK_AVX512)
    sgs_keccak_avx512(words);
#elif defined(SGS_KECCAK_AVX2)
    sgs_keccak_bmi(words);
#else
    sgs_keccak_portable(words);
#endif
}

/* Where the back end keeps word i of the state. */
static inline size_t sgs_shake_slot(size_t i) {
#if defined(SGS_KECCAK_ONE_LANE_AVX2)
    static const uint8_t slots[SGS_KECCAK_WORDS] = {
        0, 1, 2, 3, 4, 7, 21, 10, 15, 20, 5, 13, 22, 19, 12, 8, 9, 18, 23, 16, 6, 17, 14, 11, 24};
    return slots[i];
#else
    return i;
#endif
}

static inline void sgs_shake_add_byte(uint64_t *words, size_t offset, uint8_t byte) {
    words[sgs_shake_slot(offset / 8)] ^= (uint64_t)byte << (8 * (offset % 8));
}

/* XORs bytes into one block, from `offset` on. Whole words only are stored, so that the
 * permutation's loads can be forwarded. */
static inline void sgs_shake_add(uint64_t *words, size_t offset, const uint8_t *in, size_t bytes) {
    const size_t first = offset / 8, shift = 8 * (offset % 8), whole = bytes / 8;
    uint64_t word, carry = 0;
    if (shift == 0) {
        for (size_t i = 0; i < whole; i++) {
            memcpy(&word, in + 8 * i, 8);
            words[sgs_shake_slot(first + i)] ^= word;
        }
    } else {
        for (size_t i = 0; i < whole; i++) {
            memcpy(&word, in + 8 * i, 8);
            words[sgs_shake_slot(first + i)] ^= word << shift | carry;
            carry = word >> (64 - shift);
        }
        words[sgs_shake_slot(first + whole)] ^= carry;
    }
    for (size_t i = 8 * whole; i < bytes; i++) {
        sgs_shake_add_byte(words, offset + i, in[i]);
    }
}

/* Copies bytes out of one block, from `offset` on. */
static inline void sgs_shake_extract(uint8_t *out, size_t bytes, const uint64_t *words,
                                     size_t offset) {
#if defined(SGS_KECCAK_ONE_LANE_AVX2)
    if (bytes == SGS_SHAKE256_RATE && offset == 0) {
#pragma GCC unroll 17
        for (size_t i = 0; i < SGS_SHAKE256_RATE / 8; i++) {
            memcpy(out + 8 * i, &words[sgs_shake_slot(i)], 8);
        }
        return;
    }
    const size_t end = offset + bytes;
    for (; offset < end && offset % 8 != 0; offset++) {
        *out++ = (uint8_t)(words[sgs_shake_slot(offset / 8)] >> (8 * (offset % 8)));
    }
    for (; offset + 8 <= end; offset += 8, out += 8) {
        memcpy(out, &words[sgs_shake_slot(offset / 8)], 8);
    }
    for (; offset < end; offset++) {
        *out++ = (uint8_t)(words[sgs_shake_slot(offset / 8)] >> (8 * (offset % 8)));
    }
#else
    memcpy(out, (const uint8_t *)words + offset, bytes);
#endif
}

/* `rate` is SGS_SHAKE128_RATE or SGS_SHAKE256_RATE. */
static inline void sgs_shake_init(sgs_shake *hash, uint32_t rate) {
    /* Unrolled, since GCC would clear 200 bytes with REP STOS, which is slow to start. */
#pragma GCC unroll 25
    for (size_t i = 0; i < SGS_KECCAK_WORDS; i++) {
        hash->words[i] = 0;
    }
    hash->rate = rate;
    hash->position = 0;
}

static inline void sgs_shake128_init(sgs_shake *hash) {
    sgs_shake_init(hash, SGS_SHAKE128_RATE);
}

static inline void sgs_shake256_init(sgs_shake *hash) {
    sgs_shake_init(hash, SGS_SHAKE256_RATE);
}

/* The part of sgs_shake_absorb() that fills at least one block. */
static __attribute__((noinline, unused)) void
sgs_shake_absorb_blocks(sgs_shake *hash, const uint8_t *in, size_t bytes) {
    size_t position = hash->position;
    while (bytes >= hash->rate - position) {
        const size_t room = hash->rate - position;
        sgs_shake_add(hash->words, position, in, room);
        sgs_shake_permute(hash->words);
        in += room;
        bytes -= room;
        position = 0;
    }
    sgs_shake_add(hash->words, position, in, bytes);
    hash->position = (uint32_t)(position + bytes);
}

static inline void sgs_shake_absorb(sgs_shake *hash, const void *in, size_t bytes) {
    if (bytes < hash->rate - hash->position) {
        sgs_shake_add(hash->words, hash->position, in, bytes);
        hash->position += (uint32_t)bytes;
    } else {
        sgs_shake_absorb_blocks(hash, in, bytes);
    }
}

static inline void sgs_shake_absorb_u8(sgs_shake *hash, uint8_t value) {
    sgs_shake_absorb(hash, &value, 1);
}

/* Low byte first. */
static inline void sgs_shake_absorb_u16(sgs_shake *hash, uint16_t value) {
    sgs_shake_absorb(hash, &value, 2);
}

static inline void sgs_shake_pad(sgs_shake *hash, uint8_t suffix) {
    sgs_shake_add_byte(hash->words, hash->position, suffix);
    sgs_shake_add_byte(hash->words, hash->rate - 1, SGS_KECCAK_LAST_BIT);
    hash->position = hash->rate;
}

static inline void sgs_shake_finish(sgs_shake *hash) {
    sgs_shake_pad(hash, SGS_SHAKE_SUFFIX);
}

static inline void sgs_shake_squeeze(sgs_shake *hash, void *out, size_t bytes) {
    const size_t rate = hash->rate;
    size_t position = hash->position;
    uint8_t *next = out;
    while (bytes > 0) {
        if (position == rate) {
            sgs_shake_permute(hash->words);
            position = 0;
        }
        if (bytes <= rate - position) {
            sgs_shake_extract(next, bytes, hash->words, position);
            position += bytes;
            break;
        }
        sgs_shake_extract(next, rate - position, hash->words, position);
        next += rate - position;
        bytes -= rate - position;
        position = rate;
    }
    hash->position = (uint32_t)position;
}

static inline void sgs_sponge(void *out, size_t out_bytes, const void *in, size_t in_bytes,
                              uint32_t rate, uint8_t suffix) {
    sgs_shake hash;
    sgs_shake_init(&hash, rate);
    sgs_shake_absorb(&hash, in, in_bytes);
    sgs_shake_pad(&hash, suffix);
    sgs_shake_squeeze(&hash, out, out_bytes);
    sgs_wipe(&hash, sizeof hash);
}

/* The one-call forms. `out` may overlap `in`. */
static inline void sgs_shake128(void *out, size_t out_bytes, const void *in, size_t in_bytes) {
    sgs_sponge(out, out_bytes, in, in_bytes, SGS_SHAKE128_RATE, SGS_SHAKE_SUFFIX);
}

static inline void sgs_shake256(void *out, size_t out_bytes, const void *in, size_t in_bytes) {
    sgs_sponge(out, out_bytes, in, in_bytes, SGS_SHAKE256_RATE, SGS_SHAKE_SUFFIX);
}

/* In steps: sgs_shake256_init(), absorb, sgs_shake_pad(hash, SGS_SHA3_SUFFIX), squeeze 32. */
static inline void sgs_sha3_256(uint8_t out[32], const void *in, size_t in_bytes) {
    sgs_sponge(out, 32, in, in_bytes, SGS_SHAKE256_RATE, SGS_SHA3_SUFFIX);
}

#endif
