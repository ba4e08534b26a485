#include "lowmc/cipher.h"

#include "gf256/gf256.h"
#include "lowmc/small_field.h"
#include "views/bit_matrix.h"

enum { BITS = 129, WORDS = 3, ROUNDS = 4, ROUND_SBOXES = BITS / 3 };

/* Bit t is bit t % 64 of word t / 64. */
typedef struct {
    uint64_t words[WORDS];
} vector;

typedef struct {
    vector columns[BITS];
} matrix;

static matrix linear_layers[ROUNDS], key_layers[ROUNDS + 1];
static vector round_constants[ROUNDS];

static uint64_t get_bit(const vector *v, size_t t) {
    return v->words[t / 64] >> t % 64 & 1;
}

static void add_bit(vector *v, size_t t, uint64_t bit) {
    v->words[t / 64] ^= (bit & 1) << t % 64;
}

/* The designers' generator: the 80-bit register of Grain, started at all ones and self-shrunk. */
typedef struct {
    uint64_t low, high;
} grain;

/* The next two bits of g(t + 80) = g(t) + g(t + 13) + g(t + 23) + g(t + 38) + g(t + 51) + g(t +
 * 62). */
static uint64_t clock_twice(grain *g) {
    const uint64_t low = g->low;
    const uint64_t pair = (low ^ low >> 13 ^ low >> 23 ^ low >> 38 ^ low >> 51 ^ low >> 62) & 3;
    g->low = low >> 2 | g->high << 62;
    g->high = g->high >> 2 | pair << 14;
    return pair;
}

static vector draw_vector(grain *g) {
    vector v = {0};
    for (size_t t = 0; t < BITS;) {
        const uint64_t pair = clock_twice(g);
        add_bit(&v, t, pair & pair >> 1);
        t += pair & 1;
    }
    return v;
}

static void draw_invertible_matrix(matrix *m, grain *g) {
    uint64_t rows[BITS * WORDS];
    do {
        *m = (matrix){0};
        for (size_t t = 0; t < BITS; t++) {
            const vector row = draw_vector(g);
            memcpy(rows + t * WORDS, row.words, sizeof row.words);
            for (size_t column = 0; column < BITS; column++) {
                add_bit(&m->columns[column], t, get_bit(&row, column));
            }
        }
    } while (!sgs_bit_rows_reduce_var(rows, BITS, WORDS));
}

SGS_BUILDS_FIRST_TABLES static void draw_constants(void) {
    grain g = {UINT64_MAX, 0xffff};
    for (size_t discarded = 0; discarded < 160; discarded += 2) {
        clock_twice(&g);
    }
    for (size_t r = 0; r < ROUNDS; r++) {
        draw_invertible_matrix(&linear_layers[r], &g);
    }
    for (size_t r = 0; r < ROUNDS; r++) {
        round_constants[r] = draw_vector(&g);
    }
    for (size_t r = 0; r <= ROUNDS; r++) {
        draw_invertible_matrix(&key_layers[r], &g);
    }
}

static vector load(const uint8_t bytes[SGS_LOWMC_BYTES]) {
    vector v = {0};
    for (size_t t = 0; t < BITS; t++) {
        add_bit(&v, t, bytes[t / 8] >> (7 - t % 8));
    }
    return v;
}

static void store(uint8_t bytes[SGS_LOWMC_BYTES], const vector *v) {
    memset(bytes, 0, SGS_LOWMC_BYTES);
    for (size_t t = 0; t < BITS; t++) {
        bytes[t / 8] |= (uint8_t)(get_bit(v, t) << (7 - t % 8));
    }
}

/* sum + m v */
static vector add_product(vector sum, const matrix *m, const vector *v) {
    for (size_t t = 0; t < BITS; t++) {
        const uint64_t mask = sgs_ct_mask_bit(get_bit(v, t));
        for (size_t w = 0; w < WORDS; w++) {
            sum.words[w] ^= m->columns[t].words[w] & mask;
        }
    }
    return sum;
}

/* Multiplies the factors out if `products` is NULL. */
static vector substitute(const vector *state, uint8_t *inputs, const uint8_t *products) {
    vector out = {0};
    for (size_t m = 0; m < ROUND_SBOXES; m++) {
        const uint8_t x = (uint8_t)(get_bit(state, 3 * m) | get_bit(state, 3 * m + 1) << 1 |
                                    get_bit(state, 3 * m + 2) << 2);
        const uint8_t z = products ? products[m] : sgs_gf8_mul(x, sgs_lowmc_other_factor(x));
        inputs[m] = x;
        add_bit(&out, 3 * m, z);
        add_bit(&out, 3 * m + 1, z >> 1 ^ z >> 2);
        add_bit(&out, 3 * m + 2, z >> 2);
    }
    return out;
}

static void run(uint8_t *ciphertext, uint8_t *inputs, const uint8_t *key_bytes,
                const uint8_t *plaintext, const uint8_t *products) {
    const vector key = load(key_bytes), zero = {0};
    vector state = add_product(plaintext ? load(plaintext) : zero, &key_layers[0], &key);
    for (size_t r = 0; r < ROUNDS; r++) {
        const size_t first = r * ROUND_SBOXES;
        const vector out = substitute(&state, inputs + first, products ? products + first : NULL);
        state = add_product(plaintext ? round_constants[r] : zero, &linear_layers[r], &out);
        state = add_product(state, &key_layers[r + 1], &key);
    }
    store(ciphertext, &state);
}

void sgs_lowmc_encrypt(uint8_t ciphertext[SGS_LOWMC_BYTES], uint8_t inputs[SGS_LOWMC_SBOXES],
                       const uint8_t key[SGS_LOWMC_BYTES],
                       const uint8_t plaintext[SGS_LOWMC_BYTES]) {
    run(ciphertext, inputs, key, plaintext, NULL);
}

void sgs_lowmc_pass(uint8_t ciphertext[SGS_LOWMC_BYTES], uint8_t inputs[SGS_LOWMC_SBOXES],
                    const uint8_t key[SGS_LOWMC_BYTES], const uint8_t *plaintext,
                    const uint8_t products[SGS_LOWMC_SBOXES]) {
    run(ciphertext, inputs, key, plaintext, products);
}
