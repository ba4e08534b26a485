/* The affine steps of AES, for a file that first defines
 *
 *     cell                                   a byte, or one byte of each party
 *     run                                    its own state
 *     times_x(cell)
 *     constant(run, byte)                    a public byte as a cell
 *     substitute(run, cells, first, count)   S-boxes first .. first + count - 1, in place
 */
#ifndef SGS_AES_ROUNDS_H
#define SGS_AES_ROUNDS_H

#include "aes/aes.h"

enum { SCHEDULE_BYTES = SGS_AES_BLOCK_BYTES * (SGS_AES_ROUNDS + 1) };

static void expand_key(run *context, cell schedule[SCHEDULE_BYTES],
                       const cell key[SGS_AES_KEY_BYTES]) {
    size_t sbox = 0;
    uint8_t round_constant = 1;
    memcpy(schedule, key, SGS_AES_KEY_BYTES * sizeof(cell));
    for (size_t at = SGS_AES_KEY_BYTES; at < SCHEDULE_BYTES; at += 4) {
        const size_t rotation = at % SGS_AES_KEY_BYTES == 0;
        cell word[4];
        for (size_t row = 0; row < 4; row++) {
            word[row] = schedule[at - 4 + (row + rotation) % 4];
        }
        if (rotation || (SGS_AES_KEY_BYTES == 32 && at % 32 == 16)) {
            substitute(context, word, sbox, 4);
            sbox += 4;
        }
        if (rotation) {
            word[0] ^= constant(context, round_constant);
            round_constant = (uint8_t)(round_constant << 1 ^ (round_constant >> 7) * 0x1b);
        }
        for (size_t row = 0; row < 4; row++) {
            schedule[at + row] = schedule[at + row - SGS_AES_KEY_BYTES] ^ word[row];
        }
    }
}

/* ShiftRows, MixColumns unless the round is the last, and AddRoundKey. Both states are by rows. */
static inline void finish_round(cell out[16], const cell in[16], const cell round_key[16],
                                int is_last) {
#pragma GCC unroll 4
    for (size_t column = 0; column < 4; column++) {
        const cell shifted[4] = {in[column], in[4 + (column + 1) % 4], in[8 + (column + 2) % 4],
                                 in[12 + (column + 3) % 4]};
        const cell sum = shifted[0] ^ shifted[1] ^ shifted[2] ^ shifted[3];
#pragma GCC unroll 4
        for (size_t row = 0; row < 4; row++) {
            cell byte = shifted[row] ^ round_key[4 * column + row];
            if (!is_last) {
                byte ^= sum ^ times_x(shifted[row] ^ shifted[(row + 1) % 4]);
            }
            out[4 * row + column] = byte;
        }
    }
}

static void encrypt(run *context, cell ciphertext[SGS_AES_TEXT_BYTES],
                    const cell key[SGS_AES_KEY_BYTES],
                    const uint8_t plaintext[SGS_AES_TEXT_BYTES]) {
    cell schedule[SCHEDULE_BYTES], state[16], next[16];
    expand_key(context, schedule, key);
    size_t sbox = SGS_AES_SCHEDULE_SBOXES;
    for (size_t block = 0; block < SGS_AES_TEXT_BYTES; block += SGS_AES_BLOCK_BYTES) {
        for (size_t i = 0; i < 16; i++) {
            state[sgs_aes_by_rows(i)] = schedule[i] ^ constant(context, plaintext[block + i]);
        }
        for (size_t round = 1; round <= SGS_AES_ROUNDS; round++, sbox += 16) {
            substitute(context, state, sbox, 16);
            finish_round(next, state, schedule + 16 * round, round == SGS_AES_ROUNDS);
            for (size_t i = 0; i < 16; i++) {
                state[i] = next[i];
            }
        }
        for (size_t i = 0; i < 16; i++) {
            ciphertext[block + i] = state[sgs_aes_by_rows(i)];
        }
    }
}

#endif
