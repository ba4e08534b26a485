#include "rain.h"

#include "ct.h"
#include "gf256/gf256.h"
#include "views/bit_matrix.h"
#include "views/field.h"

enum { ROUNDS = SGS_RAIN_ROUNDS, BYTES = SGS_RAIN_BYTES, BITS = 8 * BYTES };

static uint8_t constants[ROUNDS][BYTES];
static uint64_t columns[ROUNDS - 1][2 * BITS];

/* The designers read their stream as big-endian integers. */
static void draw_element(uint8_t element[BYTES], sgs_shake *stream) {
    for (size_t i = BYTES; i-- > 0;) {
        sgs_shake_squeeze(stream, &element[i], 1);
    }
}

static void set_lane(sgs_field *lanes, size_t n, sgs_field value) {
    for (size_t w = 0; w < 2; w++) {
        lanes[n / (size_t)SGS_FIELD_LANES].words[w][n % (size_t)SGS_FIELD_LANES] =
            value.words[w][0];
    }
}

/* Draws M(x) = the sum of m_n x^(2^n). Column j is M(X^j), whose terms are those of the column
 * before it times X^(2^n). */
static void draw_map(uint64_t map[2 * BITS], sgs_shake *stream) {
    enum { VECTORS = BITS / SGS_FIELD_LANES };
    sgs_field terms[VECTORS] = {0}, steps[VECTORS] = {0};
    sgs_field step = sgs_field_load((const uint8_t[BYTES]){2});
    for (size_t n = 0; n < BITS; n++, step = sgs_field_square(step)) {
        uint8_t coefficient[BYTES];
        draw_element(coefficient, stream);
        set_lane(terms, n, sgs_field_load(coefficient));
        set_lane(steps, n, step);
    }
    for (size_t j = 0; j < BITS; j++) {
        sgs_field sum = {0};
        for (size_t v = 0; v < VECTORS; v++) {
            sum = sgs_field_add(sum, terms[v]);
            terms[v] = sgs_field_mul(terms[v], steps[v]);
        }
        map[2 * j] = map[2 * j + 1] = 0;
        for (size_t lane = 0; lane < (size_t)SGS_FIELD_LANES; lane++) {
            map[2 * j] ^= sum.words[0][lane];
            map[2 * j + 1] ^= sum.words[1][lane];
        }
    }
}

SGS_BUILDS_FIRST_TABLES static void draw_constants(void) {
    sgs_shake stream;
    sgs_shake256_init(&stream);
    sgs_shake_absorb(&stream, ROUNDS == 3 ? "Rain-128-3" : "Rain-128-4", strlen("Rain-128-3"));
    sgs_shake_finish(&stream);
    for (size_t r = 0; r < ROUNDS; r++) {
        draw_element(constants[r], &stream);
    }
    for (size_t r = 0; r < ROUNDS - 1; r++) {
        uint64_t reduced[2 * BITS];
        do {
            draw_map(columns[r], &stream);
            memcpy(reduced, columns[r], sizeof reduced);
        } while (!sgs_bit_rows_reduce_var(reduced, BITS, 2));
    }
}

const uint8_t *sgs_rain_constant(size_t round) {
    return constants[round];
}

void sgs_rain_add_mixed(uint8_t sum[SGS_RAIN_BYTES], size_t round,
                        const uint8_t in[SGS_RAIN_BYTES]) {
    uint64_t image[2] = {0};
    for (size_t j = 0; j < BITS; j++) {
        const uint64_t mask = sgs_ct_mask_bit(in[j / 8] >> j % 8);
        image[0] ^= columns[round][2 * j] & mask;
        image[1] ^= columns[round][2 * j + 1] & mask;
    }
    sgs_add_bytes(sum, (const uint8_t *)image, BYTES);
}

/* Itoh and Tsujii: a^(2^n - 1) for n = 1, 3, 7, ..., 127, and then its square. Takes 0 to 0. */
static sgs_field invert(sgs_field a) {
    sgs_field power = a;
    for (size_t n = 1; n < BITS - 1; n = 2 * n + 1) {
        sgs_field shifted = power;
        for (size_t i = 0; i < n; i++) {
            shifted = sgs_field_square(shifted);
        }
        power = sgs_field_mul(sgs_field_square(sgs_field_mul(shifted, power)), a);
    }
    return sgs_field_square(power);
}

int sgs_rain_sbox_outputs(uint8_t *outputs, size_t rounds, const uint8_t key[SGS_RAIN_BYTES],
                          const uint8_t plaintext[SGS_RAIN_BYTES]) {
    static const uint8_t zero[BYTES];
    int any_zero = 0;
    for (size_t r = 0; r < rounds; r++) {
        uint8_t input[BYTES];
        memcpy(input, key, BYTES);
        sgs_add_bytes(input, constants[r], BYTES);
        if (r == 0) {
            sgs_add_bytes(input, plaintext, BYTES);
        } else {
            sgs_rain_add_mixed(input, r - 1, outputs + (r - 1) * BYTES);
        }
        any_zero |= sgs_ct_equal(input, zero, BYTES);
        sgs_field_store(outputs + r * BYTES, invert(sgs_field_load(input)));
    }
    return any_zero ^ 1;
}

int sgs_scheme_encrypt(uint8_t ciphertext[SGS_SCHEME_TEXT_BYTES],
                       const uint8_t key[SGS_SCHEME_KEY_BYTES],
                       const uint8_t plaintext[SGS_SCHEME_TEXT_BYTES]) {
    uint8_t outputs[ROUNDS * BYTES];
    const int usable = sgs_rain_sbox_outputs(outputs, ROUNDS, key, plaintext);
    uint8_t *last = outputs + (ROUNDS - 1) * BYTES;
    sgs_add_bytes(last, key, BYTES);
    memcpy(ciphertext, last, BYTES);
    return usable;
}
