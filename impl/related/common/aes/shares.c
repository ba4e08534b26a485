#include "aes/aes.h"

#include "gf256/gf256.h"

typedef sgs_bytes cell;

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

static cell times_x(cell a) {
    return sgs_gf256_mul_x(a);
}

static cell constant(const run *context, uint8_t byte) {
    return context->lead & byte;
}

static inline void substitute(run *context, cell *cells, size_t first, size_t count) {
    const run local = *context;
    for (size_t i = 0; i < count; i++) {
        local.inputs[first + i] = cells[i];
        cells[i] = sgs_bytes_map(&linear_part, local.inverses[first + i]) ^
                   constant(&local, SGS_AES_CONSTANT);
    }
}

#include "aes/rounds.h"

void sgs_aes_encrypt_shares(sgs_aes_shares *shares, const sgs_bytes key[SGS_AES_KEY_BYTES],
                            const sgs_bytes inverses[SGS_AES_SBOXES],
                            const uint8_t plaintext[SGS_AES_TEXT_BYTES], sgs_bytes lead) {
    run context = {lead, inverses, shares->inputs};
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
