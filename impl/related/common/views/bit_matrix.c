#include "views/bit_matrix.h"

#include "lanes.h"

#include <stdlib.h>

enum { TILE = SGS_MATRIX_TILE, MAX_ROWS = SGS_MATRIX_MAX_ROWS, MAX_TILES = MAX_ROWS / TILE };

/* images[n][bit] is what that bit of one input byte adds to output byte n. */
static void probe(uint8_t images[MAX_ROWS][8], size_t input, sgs_linear_function *function,
                  const void *context) {
    for (unsigned bit = 0; bit < 8; bit++) {
        uint8_t in[MAX_ROWS] = {0}, out[MAX_ROWS] = {0};
        in[input] = (uint8_t)(1U << bit);
        function(out, in, context);
        for (size_t n = 0; n < MAX_ROWS; n++) {
            images[n][bit] = out[n];
        }
    }
}

static int affects_tile(uint8_t images[MAX_ROWS][8], size_t tile) {
    static const uint8_t zeros[TILE * 8];
    return memcmp(&images[tile * TILE], zeros, sizeof zeros) != 0;
}

void sgs_bit_matrix_build(sgs_bit_matrix *matrix, sgs_matrix_term *terms, size_t term_count,
                          size_t outputs, size_t inputs, sgs_linear_function *function,
                          const void *context) {
    if (outputs > MAX_ROWS || inputs > MAX_ROWS) {
        abort();
    }
    *matrix = (sgs_bit_matrix){.terms = terms, .tiles = (outputs + TILE - 1) / TILE};
    uint8_t images[MAX_ROWS][8];
    for (size_t input = 0; input < inputs; input++) {
        probe(images, input, function, context);
        for (size_t tile = 0; tile < matrix->tiles; tile++) {
            matrix->starts[tile + 1] += affects_tile(images, tile);
        }
    }
    size_t next[MAX_TILES];
    for (size_t tile = 0; tile < matrix->tiles; tile++) {
        next[tile] = matrix->starts[tile];
        matrix->starts[tile + 1] += matrix->starts[tile];
    }
    if (matrix->starts[matrix->tiles] > term_count) {
        abort();
    }
    for (size_t input = 0; input < inputs; input++) {
        probe(images, input, function, context);
        for (size_t tile = 0; tile < matrix->tiles; tile++) {
            if (affects_tile(images, tile)) {
                sgs_matrix_term *term = &terms[next[tile]++];
                term->input = input;
                for (size_t n = 0; n < TILE; n++) {
                    sgs_byte_map_init(&term->maps[n], images[tile * TILE + n]);
                }
            }
        }
    }
}

void sgs_bit_matrix_apply(const sgs_bit_matrix *matrix, sgs_bytes *out, const sgs_bytes *in) {
    const sgs_matrix_term *term = matrix->terms;
    for (size_t tile = 0; tile < matrix->tiles; tile++) {
        sgs_bytes sums[TILE] = {0};
        for (const sgs_matrix_term *end = matrix->terms + matrix->starts[tile + 1]; term < end;
             term++) {
            const sgs_byte_operand operand = sgs_bytes_prepare(in[term->input]);
            SGS_UNROLL
            for (size_t n = 0; n < TILE; n++) {
                sums[n] ^= sgs_byte_map_apply(&term->maps[n], &operand);
            }
        }
        SGS_UNROLL
        for (size_t n = 0; n < TILE; n++) {
            out[tile * TILE + n] = sums[n];
        }
    }
}

static void add_row(uint64_t *sum, const uint64_t *row, size_t words) {
    for (size_t w = 0; w < words; w++) {
        sum[w] ^= row[w];
    }
}

static int has_bit(const uint64_t *row, size_t bit) {
    return (int)(row[bit / 64] >> bit % 64 & 1);
}

int sgs_bit_rows_reduce_var(uint64_t *rows, size_t size, size_t words) {
    for (size_t bit = 0; bit < size; bit++) {
        uint64_t *pivot = rows + bit * words;
        for (size_t n = bit + 1; !has_bit(pivot, bit); n++) {
            if (n == size) {
                return 0;
            }
            add_row(pivot, rows + n * words, words);
        }
        for (size_t n = 0; n < size; n++) {
            if (n != bit && has_bit(rows + n * words, bit)) {
                add_row(rows + n * words, pivot, words);
            }
        }
    }
    return 1;
}
