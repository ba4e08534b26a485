#include "gf256/extension_lanes.h"

#include "gf256/gf256.h"
#include "gf256/transpose.h"

enum { DEGREE = SGS_EXT_BYTES };

/* As many sums as stay in registers beside an operand. The number divides DEGREE. */
#if SGS_EXT_BYTES <= 6 || defined(__AVX512VL__)
enum { SUMS_AT_ONCE = DEGREE };
#elif defined(__AVX2__)
enum { SUMS_AT_ONCE = 9 };
#else
enum { SUMS_AT_ONCE = 6 };
#endif

/* A GF(2)-linear map of elements, as its part from each input row to each output row. */
typedef struct {
    sgs_byte_map parts[DEGREE][DEGREE];
} basis_change;

/* One element in both bases. */
typedef struct {
    uint8_t stored[DEGREE], tower[DEGREE];
} basis_pair;

static sgs_byte_map multiply_by[256];
static basis_change to_tower, from_tower;

static void build_multiplications(void) {
    const sgs_bytes bits = {1, 2, 4, 8, 16, 32, 64, 128};
    for (unsigned factor = 0; factor < 256; factor++) {
        const sgs_bytes images = sgs_gf256_mul(bits, sgs_bytes_broadcast((uint8_t)factor));
        sgs_byte_map_init(&multiply_by[factor], (const uint8_t *)&images);
    }
}

/* pairs[n] must have bit n alone set in the basis that the change starts from. */
static void build_change(basis_change *change, const basis_pair pairs[SGS_EXT_BITS]) {
    for (size_t in = 0; in < DEGREE; in++) {
        for (size_t out = 0; out < DEGREE; out++) {
            uint8_t images[8];
            for (size_t bit = 0; bit < 8; bit++) {
                const basis_pair *pair = &pairs[8 * in + bit];
                images[bit] = change == &to_tower ? pair->tower[out] : pair->stored[out];
            }
            sgs_byte_map_init(&change->parts[in][out], images);
        }
    }
}

static int has_stored_bit(const basis_pair *pair, size_t bit) {
    return pair->stored[bit / 8] >> bit % 8 & 1;
}

static void add_pair(basis_pair *sum, const basis_pair *term) {
    for (size_t i = 0; i < DEGREE; i++) {
        sum->stored[i] ^= term->stored[i];
        sum->tower[i] ^= term->tower[i];
    }
}

/* Gauss-Jordan. A pivot always exists: Y generates the field, so its first powers are a basis. */
static void make_stored_sides_unit(basis_pair pairs[SGS_EXT_BITS]) {
    for (size_t bit = 0; bit < SGS_EXT_BITS; bit++) {
        for (size_t n = bit + 1; n < SGS_EXT_BITS && !has_stored_bit(&pairs[bit], bit); n++) {
            add_pair(&pairs[bit], &pairs[n]);
        }
        for (size_t n = 0; n < SGS_EXT_BITS; n++) {
            if (n != bit && has_stored_bit(&pairs[n], bit)) {
                add_pair(&pairs[n], &pairs[bit]);
            }
        }
    }
}

SGS_BUILDS_FIELD_TABLES static void build_tables(void) {
    basis_pair pairs[SGS_EXT_BITS] = {0};
    for (size_t bit = 0; bit < 8; bit++) {
        sgs_ext multiples[DEGREE];
        sgs_ext_multiplier(multiples, sgs_ext_lift((uint8_t)(1U << bit)));
        for (size_t c = 0; c < DEGREE; c++) {
            sgs_ext_store(pairs[8 * c + bit].stored, multiples[c]);
            pairs[8 * c + bit].tower[c] = (uint8_t)(1U << bit);
        }
    }
    build_change(&from_tower, pairs);
    make_stored_sides_unit(pairs);
    build_change(&to_tower, pairs);
    build_multiplications();
}

static void change_basis(sgs_bytes out[DEGREE], const basis_change *change,
                         const sgs_bytes in[DEGREE]) {
    sgs_bytes image[DEGREE];
    for (size_t done = 0; done < DEGREE; done += SUMS_AT_ONCE) {
        sgs_bytes sums[SUMS_AT_ONCE] = {0};
#pragma GCC unroll 1
        for (size_t row = 0; row < DEGREE; row++) {
            const sgs_byte_operand operand = sgs_bytes_prepare(in[row]);
#pragma GCC unroll 18
            for (size_t c = 0; c < SUMS_AT_ONCE; c++) {
                sums[c] ^= sgs_byte_map_apply(&change->parts[row][done + c], &operand);
            }
        }
#pragma GCC unroll 18
        for (size_t c = 0; c < SUMS_AT_ONCE; c++) {
            image[done + c] = sums[c];
        }
    }
#pragma GCC unroll 18
    for (size_t c = 0; c < DEGREE; c++) {
        out[c] = image[c];
    }
}

void sgs_ext_lanes_to_tower(sgs_bytes tower[DEGREE], const sgs_bytes stored[DEGREE]) {
    change_basis(tower, &to_tower, stored);
}

void sgs_ext_lanes_from_tower(sgs_bytes stored[DEGREE], const sgs_bytes tower[DEGREE]) {
    change_basis(stored, &from_tower, tower);
}

void sgs_ext_weights_init(sgs_ext_weights *weights, const sgs_ext *values, size_t count) {
    for (size_t first = 0; first < count; first += SGS_BYTE_LANES) {
        sgs_bytes rows[SGS_WORD_ROWS(DEGREE)];
        for (size_t word = 0; word < SGS_WORDS(DEGREE); word++) {
            uint8_t *words = (uint8_t *)&rows[8 * word];
            for (size_t lane = 0; lane < SGS_BYTE_LANES; lane++) {
                const uint64_t value =
                    first + lane < count ? sgs_ext_word(&values[first + lane], word) : 0;
                memcpy(words + 8 * lane, &value, sizeof value);
            }
        }
        sgs_rows_from_words(rows, SGS_WORDS(DEGREE));
        sgs_ext_lanes_to_tower(rows, rows);
        for (size_t c = 0; c < DEGREE; c++) {
            weights->coordinates[c][first / SGS_BYTE_LANES] = rows[c];
        }
    }
}

void sgs_ext_lanes_combine(sgs_bytes sum[DEGREE], const sgs_ext_weights *weights, size_t first,
                           const sgs_bytes *rows, size_t stride, size_t count) {
    for (size_t done = 0; done < DEGREE; done += SUMS_AT_ONCE) {
        sgs_bytes sums[SUMS_AT_ONCE];
#pragma GCC unroll 18
        for (size_t c = 0; c < SUMS_AT_ONCE; c++) {
            sums[c] = sum[done + c];
        }
        for (size_t k = 0; k < count; k++) {
            const sgs_byte_operand operand = sgs_bytes_prepare(rows[k * stride]);
#pragma GCC unroll 18
            for (size_t c = 0; c < SUMS_AT_ONCE; c++) {
                const uint8_t *coordinates = (const uint8_t *)weights->coordinates[done + c];
                sums[c] ^= sgs_byte_map_apply(&multiply_by[coordinates[first + k]], &operand);
            }
        }
#pragma GCC unroll 18
        for (size_t c = 0; c < SUMS_AT_ONCE; c++) {
            sum[done + c] = sums[c];
        }
    }
}

sgs_ext sgs_ext_lanes_sum(const sgs_bytes stored[DEGREE]) {
    uint8_t bytes[DEGREE];
    for (size_t c = 0; c < DEGREE; c++) {
        bytes[c] = sgs_bytes_sum(stored[c]);
    }
    return sgs_ext_load(bytes);
}
