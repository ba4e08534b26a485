#include "aes/aes.h"

#include "ct.h"
#include "marks.h"

typedef uint8_t block __attribute__((vector_size(SGS_AES_BLOCK_BYTES)));
typedef uint32_t block_columns __attribute__((vector_size(SGS_AES_BLOCK_BYTES)));

/* SubBytes, then ShiftRows. */
#if defined(__AES__)
#include <wmmintrin.h>

static block sub_bytes_and_shift(block state) {
    return (block)_mm_aesenclast_si128((__m128i)state, _mm_setzero_si128());
}

#else
#include "gf256/gf256.h"

static block shift_rows(block x) {
    return __builtin_shufflevector(x, x, 0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11);
}

static block sub_bytes_and_shift(block state) {
    sgs_bytes lanes = {0};
    memcpy(&lanes, &state, sizeof state);
    lanes = sgs_gf256_invert(lanes);
    memcpy(&state, &lanes, sizeof state);
    return shift_rows(SGS_AES_LINEAR(state) ^ SGS_AES_CONSTANT);
}

#endif

static block rotate_columns(block x, unsigned rows) {
    return (block)((block_columns)x >> 8 * rows | (block_columns)x << (32 - 8 * rows));
}

static block mix_columns(block x) {
    const block pairs = x ^ rotate_columns(x, 1);
    const block doubled = (pairs + pairs) ^ ((block)(pairs > 0x7f) & 0x1b);
    return x ^ doubled ^ pairs ^ rotate_columns(pairs, 2);
}

static block inverses_of(block sbox_outputs) {
    sbox_outputs ^= SGS_AES_CONSTANT;
    return SGS_AES_LINEAR_INVERSE(sbox_outputs);
}

/* Words are little-endian. */
static void expand_key(sgs_aes_witness *witness, uint32_t schedule[SGS_AES_SCHEDULE_BYTES / 4],
                       const uint8_t key[SGS_AES_KEY_BYTES]) {
    size_t sbox = 0;
    uint8_t round_constant = 1;
    memcpy(schedule, key, SGS_AES_KEY_BYTES);
    uint32_t word = schedule[SGS_AES_KEY_BYTES / 4 - 1];
    for (size_t at = SGS_AES_KEY_BYTES; at < SGS_AES_SCHEDULE_BYTES; at += 4) {
        const int rotates = at % SGS_AES_KEY_BYTES == 0;
        if (rotates) {
            word = word >> 8 | word << 24;
        }
        if (sgs_aes_schedule_substitutes(at)) {
            /* With four equal columns, ShiftRows changes nothing. */
            const block outputs = sub_bytes_and_shift((block)((block_columns){0} + word));
            const block inverses = inverses_of(outputs);
            memcpy(witness->inputs + sbox, &word, 4);
            memcpy(witness->inverses + sbox, &inverses, 4);
            word = ((block_columns)outputs)[0];
            sbox += 4;
        }
        if (rotates) {
            word ^= round_constant;
            round_constant = sgs_aes_next_round_constant(round_constant);
        }
        word ^= schedule[(at - SGS_AES_KEY_BYTES) / 4];
        schedule[at / 4] = word;
    }
}

/* Puts a round's S-boxes in order: by rows, and with ShiftRows undone. */
static void record_round(sgs_aes_witness *witness, size_t sbox, block state, block shifted) {
    const block shifted_inverses = inverses_of(shifted);
    const block inputs =
        __builtin_shufflevector(state, state, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const block inverses = __builtin_shufflevector(shifted_inverses, shifted_inverses, 0, 4, 8, 12,
                                                   13, 1, 5, 9, 10, 14, 2, 6, 7, 11, 15, 3);
    memcpy(witness->inputs + sbox, &inputs, sizeof inputs);
    memcpy(witness->inverses + sbox, &inverses, sizeof inverses);
}

static int has_no_zero(const uint8_t bytes[SGS_AES_SBOXES]) {
    /* Subtracting 1 sets a byte's clear top bit only if it, or a byte below it, is 0. */
    uint32_t borrows = 0;
    for (size_t i = 0; i < SGS_AES_SBOXES; i += 4) {
        uint32_t word;
        memcpy(&word, bytes + i, sizeof word);
        borrows |= (word - 0x01010101) & ~word;
    }
    return (int)(sgs_ct_mask_equal(borrows & 0x80808080, 0) & 1);
}

int sgs_aes_encrypt(sgs_aes_witness *witness, const uint8_t key[SGS_AES_KEY_BYTES],
                    const uint8_t plaintext[SGS_AES_TEXT_BYTES]) {
    union {
        uint32_t words[SGS_AES_SCHEDULE_BYTES / 4];
        block round_keys[SGS_AES_ROUNDS + 1];
    } schedule;
    expand_key(witness, schedule.words, key);

    size_t sbox = SGS_AES_SCHEDULE_SBOXES;
    for (size_t at = 0; at < SGS_AES_TEXT_BYTES; at += SGS_AES_BLOCK_BYTES) {
        block state;
        memcpy(&state, plaintext + at, sizeof state);
        state ^= schedule.round_keys[0];
        for (size_t round = 1; round <= SGS_AES_ROUNDS; round++, sbox += SGS_AES_BLOCK_BYTES) {
            const block shifted = sub_bytes_and_shift(state);
            record_round(witness, sbox, state, shifted);
            state = (round < SGS_AES_ROUNDS ? mix_columns(shifted) : shifted) ^
                    schedule.round_keys[round];
        }
        memcpy(witness->ciphertext + at, &state, sizeof state);
    }
    SIGSCOPE_SECRET(witness->inputs, sizeof witness->inputs);
    SIGSCOPE_SECRET(witness->inverses, sizeof witness->inverses);
    return has_no_zero(witness->inputs);
}
