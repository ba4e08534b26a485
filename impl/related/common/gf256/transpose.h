/* Between records, one for each party, and rows: row n holds byte n of every party's record. */
#ifndef SGS_TRANSPOSE_H
#define SGS_TRANSPOSE_H

#include "gf256/bytes.h"

#define SGS_TILE_ROWS 16

/* How many 64-bit words hold `bytes`, and how many rows those words make. */
#define SGS_WORDS(bytes) (((bytes) + 7) / 8)
#define SGS_WORD_ROWS(bytes) (8 * SGS_WORDS(bytes))

/* Works in place. On entry, 64-bit word w * SGS_BYTE_LANES + i of `rows` is word w of record i. */
void sgs_rows_from_words(sgs_bytes *rows, size_t words);

/* Up to sixteen rows, transposed: slot q of vector i is the record of lane 16 q + i. */
typedef struct {
    sgs_bytes records[SGS_TILE_ROWS];
    uint8_t sum[SGS_TILE_ROWS]; /* of all lanes */
} sgs_tile;

void sgs_tile_from_rows(sgs_tile *tile, const sgs_bytes *rows, size_t row_count);

static inline void sgs_add_bytes(uint8_t *restrict sum, const uint8_t *restrict term,
                                 size_t count) {
    for (size_t n = 0; n < count; n++) {
        sum[n] ^= term[n];
    }
}

/* Writes the first `row_count` bytes of `record_count` records, and nothing between them, and adds
 * all lanes to `sum`. Inlined so that each copy has a constant length. */
static inline __attribute__((always_inline)) void
sgs_records_from_rows(uint8_t *records, size_t stride, size_t record_count, uint8_t *sum,
                      const sgs_bytes *rows, size_t row_count) {
    sgs_tile tile;
#pragma GCC unroll 4
    for (size_t row = 0; row < row_count; row += SGS_TILE_ROWS) {
        const size_t bytes = row_count - row < SGS_TILE_ROWS ? row_count - row : SGS_TILE_ROWS;
        sgs_tile_from_rows(&tile, rows + row, bytes);
        sgs_add_bytes(sum + row, tile.sum, bytes);
        for (size_t slot = 0; slot < record_count; slot += SGS_TILE_ROWS) {
            for (size_t i = 0; i < SGS_TILE_ROWS && slot + i < record_count; i++) {
                memcpy(records + (slot + i) * stride + row,
                       (const uint8_t *)&tile.records[i] + slot, bytes);
            }
        }
    }
}

#endif
