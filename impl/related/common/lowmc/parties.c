#include "lowmc/parties.h"

#include "gf256/gf256.h"
#include "views/bit_matrix.h"

enum {
    SBOX_BITS = 3 * SGS_LOWMC_SBOXES,
    INPUT_ROWS = 8 * SGS_LOWMC_INPUT_COLUMNS,
    OUTPUT_COLUMNS = SGS_WORDS(SGS_LOWMC_BYTES),
    /* The rounds take the key and the decoded products, and give the inputs and the output. */
    ROUNDS_IN = SGS_LOWMC_BYTES + SGS_CEIL_DIV(SBOX_BITS, 8),
    ROUNDS_OUT = INPUT_ROWS + 8 * OUTPUT_COLUMNS,
};

_Static_assert(SGS_OUTPUT_AT == 8 * (SGS_LOWMC_INPUTS_COLUMN + SGS_LOWMC_INPUT_COLUMNS),
               "the output follows the S-box inputs");

static sgs_bit_matrix decoding, rounds;
static sgs_matrix_term decoding_terms[280], rounds_terms[860];

static uint8_t get_bit(const uint8_t *bytes, size_t t) {
    return bytes[t / 8] >> t % 8 & 1;
}

static void add_bit(uint8_t *bytes, size_t t, unsigned bit) {
    bytes[t / 8] ^= (uint8_t)((bit & 1) << t % 8);
}

void sgs_lowmc_gather_inputs(uint8_t inputs[SGS_LOWMC_SBOXES], const uint8_t *rows) {
    memset(inputs, 0, SGS_LOWMC_SBOXES);
    for (size_t t = 0; t < SBOX_BITS; t++) {
        inputs[t / 3] |= (uint8_t)(get_bit(rows, SGS_LOWMC_INPUT_BIT(t)) << t % 3);
    }
}

static void decode(uint8_t *out, const uint8_t *tape, const void *unused) {
    (void)unused;
    uint8_t products[SGS_LOWMC_SBOXES];
    sgs_rmfe_decode(products, tape + SGS_LOWMC_BYTES);
    memcpy(out, tape, SGS_LOWMC_BYTES);
    for (size_t t = 0; t < SBOX_BITS; t++) {
        add_bit(out + SGS_LOWMC_BYTES, t, products[t / 3] >> t % 3);
    }
}

static void run_rounds(uint8_t *out, const uint8_t *in, const void *plaintext) {
    uint8_t inputs[SGS_LOWMC_SBOXES], products[SGS_LOWMC_SBOXES] = {0};
    for (size_t t = 0; t < SBOX_BITS; t++) {
        products[t / 3] |= (uint8_t)(get_bit(in + SGS_LOWMC_BYTES, t) << t % 3);
    }
    sgs_lowmc_pass(out + INPUT_ROWS, inputs, in, plaintext, products);
    for (size_t t = 0; t < SBOX_BITS; t++) {
        add_bit(out, SGS_LOWMC_INPUT_BIT(t), inputs[t / 3] >> t % 3);
    }
}

/* Two matrices, since each is far sparser than their product. */
SGS_BUILDS_FIELD_TABLES static void build_matrices(void) {
    sgs_bit_matrix_build(&decoding, decoding_terms, sizeof decoding_terms / sizeof *decoding_terms,
                         ROUNDS_IN, SGS_LOWMC_WITNESS_BYTES, decode, NULL);
    sgs_bit_matrix_build(&rounds, rounds_terms, sizeof rounds_terms / sizeof *rounds_terms,
                         ROUNDS_OUT, ROUNDS_IN, run_rounds, NULL);
}

void sgs_lowmc_constants_init(sgs_lowmc_constants *constants,
                              const uint8_t plaintext[SGS_LOWMC_BYTES]) {
    static const uint8_t zero_shares[ROUNDS_IN];
    *constants = (sgs_lowmc_constants){0};
    run_rounds(constants->rows, zero_shares, plaintext);
}

void sgs_lowmc_run(sgs_block *block, size_t index, const sgs_lowmc_constants *constants) {
    sgs_column tape[SGS_WORDS(SGS_LOWMC_WITNESS_BYTES)];
    sgs_bytes decoded[SGS_ROUND_UP(ROUNDS_IN, SGS_MATRIX_TILE)];
    sgs_bytes *results = (sgs_bytes *)&block->columns[SGS_LOWMC_INPUTS_COLUMN];
    sgs_columns_transpose(tape, block->columns, SGS_WORDS(SGS_LOWMC_WITNESS_BYTES));
    sgs_bit_matrix_apply(&decoding, decoded, (const sgs_bytes *)tape);
    sgs_bit_matrix_apply(&rounds, results, decoded);
    for (size_t n = 0; index == 0 && n < sizeof constants->rows; n++) {
        results[n] ^= (sgs_bytes){constants->rows[n]};
    }
    sgs_column *output = &block->columns[SGS_OUTPUT_AT / 8];
    sgs_columns_transpose(output, output, OUTPUT_COLUMNS);
}

void sgs_lowmc_witness(uint8_t witness[SGS_LOWMC_WITNESS_BYTES], sgs_rmfe_factors *factors,
                       const uint8_t sk[SGS_SCHEME_SK_BYTES]) {
    uint8_t ciphertext[SGS_LOWMC_BYTES], inputs[SGS_LOWMC_SBOXES];
    sgs_lowmc_encrypt(ciphertext, inputs, sk, sk + SGS_LOWMC_BYTES);
    sgs_rmfe_encode(factors, inputs);
    memcpy(witness, sk, SGS_LOWMC_BYTES);
    for (size_t group = 0; group < SGS_RMFE_GROUPS; group++) {
        const uint64_t product = sgs_rmfe_mul(factors->left[group], factors->right[group]);
        memcpy(witness + SGS_LOWMC_BYTES + group * SGS_RMFE_BYTES, &product, SGS_RMFE_BYTES);
    }
}

int sgs_scheme_encrypt(uint8_t ciphertext[SGS_SCHEME_TEXT_BYTES],
                       const uint8_t key[SGS_SCHEME_KEY_BYTES],
                       const uint8_t plaintext[SGS_SCHEME_TEXT_BYTES]) {
    uint8_t inputs[SGS_LOWMC_SBOXES];
    sgs_lowmc_encrypt(ciphertext, inputs, key, plaintext);
    return 1;
}
