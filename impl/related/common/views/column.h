/* One 64-bit word of each party in a block: as many parties as a vector has bytes. */
#ifndef SGS_COLUMN_H
#define SGS_COLUMN_H

#include "gf256/byte_lanes.h"
#include "lanes.h"

#define SGS_BLOCK_PARTIES SGS_BYTE_LANES

/* Field products want words, and GF(2)-linear maps want rows: row n is byte n of every word. In an
 * array of transposed columns, the rows follow each other. */
typedef union {
    uint64_t words[SGS_BLOCK_PARTIES];
    sgs_byte_words vectors[8];
    sgs_bytes rows[8];
} sgs_column;

/* Swaps the `mask` bits of each vector whose index has the bit `step` with those `shift` places
 * higher in its partner. */
SGS_INLINE void sgs_column_swap(sgs_byte_words vectors[8], size_t step, unsigned shift,
                                uint64_t mask) {
    SGS_UNROLL
    for (size_t i = 0; i < 8; i++) {
        if ((i & step) == 0) {
            const sgs_byte_words moved = (vectors[i] >> shift ^ vectors[i + step]) & mask;
            vectors[i] ^= moved << shift;
            vectors[i + step] ^= moved;
        }
    }
}

/* From words to rows, or back. Within a row the parties are shuffled, but the first stays first. */
static inline void sgs_columns_transpose(sgs_column *out, const sgs_column *in, size_t count) {
    for (size_t n = 0; n < count; n++) {
        sgs_byte_words vectors[8];
        SGS_UNROLL
        for (size_t i = 0; i < 8; i++) {
            vectors[i] = in[n].vectors[i];
        }
        sgs_column_swap(vectors, 4, 32, 0x00000000ffffffff);
        sgs_column_swap(vectors, 2, 16, 0x0000ffff0000ffff);
        sgs_column_swap(vectors, 1, 8, 0x00ff00ff00ff00ff);
        SGS_UNROLL
        for (size_t i = 0; i < 8; i++) {
            out[n].vectors[i] = vectors[i];
        }
    }
}

/* In every lane, swaps bit b of row n with bit n of row b. */
SGS_INLINE void sgs_rows_transpose_bits(sgs_byte_words rows[8]) {
    sgs_column_swap(rows, 4, 4, 0x0f0f0f0f0f0f0f0f);
    sgs_column_swap(rows, 2, 2, 0x3333333333333333);
    sgs_column_swap(rows, 1, 1, 0x5555555555555555);
}

#endif
