/* The public system: three affine maps U s + u, V s + v and W s + w from n to m elements.
 *
 * The first n rows of W are the identity, which leaves ROWS random rows: those of U, of V, and the
 * rest of W. The seed's stream gives each map's constants and then its random rows.
 */
#ifndef SGS_LANES_SYSTEM_H
#define SGS_LANES_SYSTEM_H

#include "field.h"
#include "hashes.h"

enum {
    ROWS = 3 * EQUATIONS - VARIABLES,
    ROW_VECTORS = CEIL_DIV(VARIABLES, VECTOR_BYTES),
    COLUMN_VECTORS = CEIL_DIV(ROWS, VECTOR_BYTES),
    MOST_IMAGES = DEPTH + 1 > SGS_LANES ? DEPTH + 1 : SGS_LANES,
};

/* One m-vector for each map. */
typedef struct {
    uint8_t u[EQUATIONS], v[EQUATIONS], w[EQUATIONS];
} triple;

/* The value of the three maps. While it is being computed, byte r belongs to random row r. */
typedef union {
    triple maps;
    uint8_t bytes[sizeof(triple)];
    sgs_lanes vectors[COLUMN_VECTORS];
} image;

typedef struct {
    /* Column j starts at j * ROWS. Whole vectors are read, so the last needs room after it. */
    uint8_t columns[(VARIABLES - 1) * ROWS + COLUMN_VECTORS * VECTOR_BYTES];
    triple constants;
} public_system;

typedef union {
    uint8_t bytes[VARIABLES];
    sgs_lanes vectors[ROW_VECTORS];
} system_row;

/* Reads random row r, and the constants that come before it. */
static inline void system_read_row(sgs_shake *stream, triple *constants, system_row *row,
                                   size_t r) {
    if (r == 0 || r == EQUATIONS) {
        sgs_shake_squeeze(stream, r == 0 ? constants->u : constants->v, EQUATIONS);
    }
    sgs_shake_squeeze(stream, row->bytes, VARIABLES);
    if (r == 2 * EQUATIONS - 1) {
        sgs_shake_squeeze(stream, constants->w, EQUATIONS);
    }
}

/* Once the random rows are applied to s, makes room for the identity rows and fills them in. */
SGS_INLINE void image_finish(image *out, const uint8_t s[VARIABLES]) {
    memmove(out->maps.w + VARIABLES, out->maps.w, EQUATIONS - VARIABLES);
    memcpy(out->maps.w, s, VARIABLES);
}

SGS_INLINE void image_add_constants(image *out, const triple *constants) {
    field_add(out->bytes, (const uint8_t *)constants, sizeof *constants);
}

/* In each lane, transposes the 8x8 bytes that the eight vectors hold. */
SGS_INLINE void transpose_bytes(sgs_lanes rows[8]) {
    static const uint64_t masks[3] = {0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};
    SGS_UNROLL
    for (size_t stage = 0; stage < 3; stage++) {
        const size_t distance = (size_t)1 << stage;
        SGS_UNROLL
        for (size_t i = 0; i < 8; i++) {
            if ((i & distance) == 0) {
                const sgs_lanes swap =
                    (rows[i] >> 8 * distance ^ rows[i + distance]) & masks[stage];
                rows[i] ^= swap << 8 * distance;
                rows[i + distance] ^= swap;
            }
        }
    }
}

/* Writes `count` rows (at most 8), from row `first` on, into the columns. */
SGS_INLINE void system_store_rows(public_system *system, const system_row rows[8], size_t first,
                                  size_t count) {
    for (size_t v = 0; v < ROW_VECTORS; v++) {
        sgs_lanes block[8];
        SGS_UNROLL
        for (size_t i = 0; i < 8; i++) {
            block[i] = rows[i].vectors[v];
        }
        transpose_bytes(block);
        for (size_t k = 0; k < SGS_LANES; k++) {
            SGS_UNROLL
            for (size_t i = 0; i < 8; i++) {
                const size_t column = v * VECTOR_BYTES + 8 * k + i;
                const uint64_t entries = block[i][k];
                if (column < VARIABLES) {
                    memcpy(&system->columns[column * ROWS + first], &entries, count);
                }
            }
        }
    }
}

static SGS_NOINLINE void system_expand(public_system *system, const uint8_t seed[SEED_BYTES]) {
    sgs_shake stream;
    system_row rows[8] = {0};
    sgs_biscuit_expand(&stream, seed, SEED_BYTES);
    for (size_t r = 0; r < ROWS; r++) {
        system_read_row(&stream, &system->constants, &rows[r % 8], r);
        if (r % 8 == 7) {
            system_store_rows(system, rows, r - 7, 8);
        }
    }
    system_store_rows(system, rows, ROWS - ROWS % 8, ROWS % 8);
    memset(system->columns + VARIABLES * ROWS, 0, sizeof system->columns - VARIABLES * ROWS);
}

/* Adds to the images the products of `columns` columns, from `first` on, with their scalars. */
SGS_INLINE void system_apply_columns(image *out, const public_system *system, const uint8_t *s,
                                     size_t stride, size_t count, size_t vectors, size_t first,
                                     size_t columns) {
    field_factor factors[count][FIELD_FACTORS];
    for (size_t i = 0; i < count; i++) {
        uint64_t scalars = 0;
        memcpy(&scalars, s + i * stride + first, columns);
        field_factors(factors[i], scalars);
    }
    _Pragma("GCC unroll 1") for (size_t v = 0; v < vectors; v++) {
        sgs_lanes sums[MOST_IMAGES];
        SGS_UNROLL
        for (size_t i = 0; i < count; i++) {
            sums[i] = out[i].vectors[v];
        }
        _Pragma("GCC unroll 1") for (size_t j = 0; j < columns; j++) {
            const field_operand column = field_operand_of(sgs_lanes_read(
                &system->columns[(first + j) * ROWS + v * VECTOR_BYTES], VECTOR_BYTES));
            SGS_UNROLL
            for (size_t i = 0; i < count; i++) {
                sums[i] ^= field_scale(&factors[i][j], &column);
            }
        }
        SGS_UNROLL
        for (size_t i = 0; i < count; i++) {
            out[i].vectors[v] = sums[i];
        }
    }
}

/* Applies the matrices, without their constants, to `count` n-vectors that are `stride` bytes
 * apart. Only the first `rows` random rows are sure to be done. `count` is a constant of at most
 * MOST_IMAGES, so that a column is loaded once for all, and their sums stay in registers. */
SGS_INLINE void system_apply(image *out, const public_system *system, const uint8_t *s,
                             size_t stride, size_t count, size_t rows) {
    const size_t vectors = CEIL_DIV(rows, VECTOR_BYTES), left = VARIABLES % FIELD_FACTORS;
    for (size_t i = 0; i < count; i++) {
        sgs_lanes_clear(out[i].vectors, COLUMN_VECTORS);
    }
    for (size_t first = 0; first < VARIABLES - left; first += FIELD_FACTORS) {
        system_apply_columns(out, system, s, stride, count, vectors, first, FIELD_FACTORS);
    }
    if (left > 0) {
        system_apply_columns(out, system, s, stride, count, vectors, VARIABLES - left, left);
    }
    for (size_t i = 0; i < count; i++) {
        image_finish(&out[i], s + i * stride);
    }
}

#endif
