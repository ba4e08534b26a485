#include "aes/aes.h"

#include "gf256/gf256.h"

typedef struct {
    sgs_bytes lead;
    const sgs_bytes *inverses;
    sgs_bytes *inputs;
} run;

static sgs_byte_map linear_part, linear_inverse;

SGS_BUILDS_FIELD_TABLES static void build_tables(void) {
    const sgs_bytes bits = {1, 2, 4, 8, 16, 32, 64, 128};
    const sgs_bytes forward = SGS_AES_LINEAR(bits), backward = SGS_AES_LINEAR_INVERSE(bits);
    sgs_byte_map_init(&linear_part, (const uint8_t *)&forward);
    sgs_byte_map_init(&linear_inverse, (const uint8_t *)&backward);
}

/* Where byte i of a block stands when the state is kept by rows. */
static size_t by_rows(size_t i) {
    return 4 * (i % 4) + i / 4;
}

/* S-boxes first .. first + count - 1, in place. */
static inline void substitute(const run *context, sgs_bytes *state, size_t first, size_t count) {
    const run local = *context;
    for (size_t i = 0; i < count; i++) {
        local.inputs[first + i] = state[i];
        state[i] = sgs_bytes_map(&linear_part, local.inverses[first + i]) ^
                   (local.lead & SGS_AES_CONSTANT);
    }
}

static void expand_key(const run *context, sgs_bytes schedule[SGS_AES_SCHEDULE_BYTES],
                       const sgs_bytes key[SGS_AES_KEY_BYTES]) {
    size_t sbox = 0;
    uint8_t round_constant = 1;
    memcpy(schedule, key, SGS_AES_KEY_BYTES * sizeof(sgs_bytes));
    for (size_t at = SGS_AES_KEY_BYTES; at < SGS_AES_SCHEDULE_BYTES; at += 4) {
        const size_t rotation = at % SGS_AES_KEY_BYTES == 0;
        sgs_bytes word[4];
        for (size_t row = 0; row < 4; row++) {
            word[row] = schedule[at - 4 + (row + rotation) % 4];
        }
        if (sgs_aes_schedule_substitutes(at)) {
            substitute(context, word, sbox, 4);
            sbox += 4;
        }
        if (rotation) {
            word[0] ^= context->lead & round_constant;
            round_constant = sgs_aes_next_round_constant(round_constant);
        }
        for (size_t row = 0; row < 4; row++) {
            schedule[at + row] = schedule[at + row - SGS_AES_KEY_BYTES] ^ word[row];
        }
    }
}

/* ShiftRows, MixColumns unless the round is the last, and AddRoundKey. Both states are by rows. */
static inline void finish_round(sgs_bytes out[16], const sgs_bytes in[16],
                                const sgs_bytes round_key[16], int is_last) {
#pragma GCC unroll 4
    for (size_t column = 0; column < 4; column++) {
        const sgs_bytes shifted[4] = {in[column], in[4 + (column + 1) % 4],
                                      in[8 + (column + 2) % 4], in[12 + (column + 3) % 4]};
        const sgs_bytes sum = shifted[0] ^ shifted[1] ^ shifted[2] ^ shifted[3];
#pragma GCC unroll 4
        for (size_t row = 0; row < 4; row++) {
            sgs_bytes byte = shifted[row] ^ round_key[4 * column + row];
            if (!is_last) {
                byte ^= sum ^ sgs_gf256_mul_x(shifted[row] ^ shifted[(row + 1) % 4]);
            }
            out[4 * row + column] = byte;
        }
    }
}

static void encrypt(const run *context, sgs_bytes ciphertext[SGS_AES_TEXT_BYTES],
                    const sgs_bytes key[SGS_AES_KEY_BYTES],
                    const uint8_t plaintext[SGS_AES_TEXT_BYTES]) {
    sgs_bytes schedule[SGS_AES_SCHEDULE_BYTES], state[16], next[16];
    expand_key(context, schedule, key);
    size_t sbox = SGS_AES_SCHEDULE_SBOXES;
    for (size_t block = 0; block < SGS_AES_TEXT_BYTES; block += SGS_AES_BLOCK_BYTES) {
        for (size_t i = 0; i < 16; i++) {
            state[by_rows(i)] = schedule[i] ^ (context->lead & plaintext[block + i]);
        }
        for (size_t round = 1; round <= SGS_AES_ROUNDS; round++, sbox += 16) {
            substitute(context, state, sbox, 16);
            finish_round(next, state, schedule + 16 * round, round == SGS_AES_ROUNDS);
            for (size_t i = 0; i < 16; i++) {
                state[i] = next[i];
            }
        }
        for (size_t i = 0; i < 16; i++) {
            ciphertext[block + i] = state[by_rows(i)];
        }
    }
}

void sgs_aes_encrypt_shares(sgs_aes_shares *shares, const sgs_bytes key[SGS_AES_KEY_BYTES],
                            const sgs_bytes inverses[SGS_AES_SBOXES],
                            const uint8_t plaintext[SGS_AES_TEXT_BYTES], sgs_bytes lead) {
    const run context = {lead, inverses, shares->inputs};
    encrypt(&context, shares->ciphertext, key, plaintext);
}

/* With zero inverses, the run's output lacks just their linear parts. */
void sgs_aes_solve_last_round(sgs_bytes inverses[SGS_AES_SBOXES], const sgs_aes_shares *shares,
                              const uint8_t ciphertext[SGS_AES_TEXT_BYTES], sgs_bytes lead) {
    const size_t last_block = SGS_AES_TEXT_BYTES - SGS_AES_BLOCK_BYTES;
    for (size_t i = 0; i < SGS_AES_BLOCK_BYTES; i++) {
        const size_t row = i % 4, column = (i / 4 + row) % 4;
        const sgs_bytes missing =
            shares->ciphertext[last_block + i] ^ (lead & ciphertext[last_block + i]);
        inverses[SGS_AES_SBOXES - SGS_AES_BLOCK_BYTES + 4 * row + column] =
            sgs_bytes_map(&linear_inverse, missing);
    }
}
