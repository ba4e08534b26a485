/* Public matrices over GF(2), applied to the rows of a whole block of parties. */
#ifndef SGS_BIT_MATRIX_H
#define SGS_BIT_MATRIX_H

#include "gf256/byte_lanes.h"

/* Output rows are made four at a time, from only those input rows that affect them. */
enum { SGS_MATRIX_TILE = 4, SGS_MATRIX_MAX_ROWS = 192 };

typedef struct {
    sgs_byte_map maps[SGS_MATRIX_TILE];
    size_t input;
} sgs_matrix_term;

typedef struct {
    const sgs_matrix_term *terms;
    size_t tiles;
    uint16_t starts[SGS_MATRIX_MAX_ROWS / SGS_MATRIX_TILE + 1];
} sgs_bit_matrix;

/* A GF(2)-linear function of one party's bytes. `out` starts as zeros. */
typedef void sgs_linear_function(uint8_t *out, const uint8_t *in, const void *context);

/* Tabulates the function in `terms`, and aborts if they are too few. The outputs are rounded up to
 * whole tiles. */
void sgs_bit_matrix_build(sgs_bit_matrix *matrix, sgs_matrix_term *terms, size_t term_count,
                          size_t outputs, size_t inputs, sgs_linear_function *function,
                          const void *context);

/* `out` must not overlap `in`. */
void sgs_bit_matrix_apply(const sgs_bit_matrix *matrix, sgs_bytes *out, const sgs_bytes *in);

/* Gauss-Jordan on `size` public rows of `words` words each. Returns 1 if their first `size` bits
 * form an invertible matrix, which has then become the identity. */
int sgs_bit_rows_reduce_var(uint64_t *rows, size_t size, size_t words);

#endif
