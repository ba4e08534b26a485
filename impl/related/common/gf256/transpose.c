#include "gf256/transpose.h"

#include "gf256/byte_lanes.h"
#include "wipe.h"

/* The bytes of the low or high halves of each 16-byte slot of a and b, in turn. */
#if defined(__AVX2__)
#define INTERLEAVE_LOW(a, b)                                                                       \
    (sgs_bytes) SGS_BYTES_INTRINSIC(unpacklo_epi8)((SGS_BYTES_NATIVE)(a), (SGS_BYTES_NATIVE)(b))
#define INTERLEAVE_HIGH(a, b)                                                                      \
    (sgs_bytes) SGS_BYTES_INTRINSIC(unpackhi_epi8)((SGS_BYTES_NATIVE)(a), (SGS_BYTES_NATIVE)(b))
#else
#define INTERLEAVE_LOW(a, b)                                                                       \
    __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
#define INTERLEAVE_HIGH(a, b)                                                                      \
    __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
#endif

static SGS_ALWAYS_INLINE void perfect_shuffle(sgs_bytes *out, const sgs_bytes *in, size_t count) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count / 2; i++) {
        out[2 * i] = INTERLEAVE_LOW(in[i], in[i + count / 2]);
        out[2 * i + 1] = INTERLEAVE_HIGH(in[i], in[i + count / 2]);
    }
}

/* Number the bytes in one slot of `count` vectors 16 vector + place. A perfect shuffle rotates the
 * bits of that number left by one, so four of them make the old vector part of the new place. */
static SGS_ALWAYS_INLINE void transpose_slots(sgs_bytes *out, sgs_bytes *scratch, size_t count) {
    sgs_bytes other[SGS_TILE_ROWS];
    perfect_shuffle(other, scratch, count);
    perfect_shuffle(scratch, other, count);
    perfect_shuffle(other, scratch, count);
    perfect_shuffle(out, other, count);
}

/* Slot i gets the sixteen bytes at first + i * stride. */
static SGS_ALWAYS_INLINE sgs_bytes load_slots(const uint8_t *first, size_t stride) {
#if SGS_BYTE_LANES == 64
    __m512i slots = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)first));
    slots = _mm512_inserti32x4(slots, _mm_loadu_si128((const void *)(first + stride)), 1);
    slots = _mm512_inserti32x4(slots, _mm_loadu_si128((const void *)(first + 2 * stride)), 2);
    return (sgs_bytes)_mm512_inserti32x4(slots, _mm_loadu_si128((const void *)(first + 3 * stride)),
                                         3);
#elif SGS_BYTE_LANES == 32
    return (sgs_bytes)_mm256_loadu2_m128i((const void *)(first + stride), (const void *)first);
#else
    sgs_bytes slot;
    (void)stride;
    memcpy(&slot, first, sizeof slot);
    return slot;
#endif
}

void sgs_rows_from_words(sgs_bytes *rows, size_t words) {
    for (size_t word = 0; word < words; word++, rows += 8) {
        /* Slot q of pairs[i] has the words of records 16 q + 2 i and 16 q + 2 i + 1. */
        sgs_bytes pairs[8];
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            pairs[i] = load_slots((const uint8_t *)rows + 16 * i, 16 * sizeof(uint64_t));
        }
        transpose_slots(rows, pairs, 8);
    }
}

void sgs_tile_from_rows(sgs_tile *tile, const sgs_bytes *rows, size_t row_count) {
    sgs_bytes padded[SGS_TILE_ROWS];
#pragma GCC unroll 16
    for (size_t i = 0; i < SGS_TILE_ROWS; i++) {
        padded[i] = i < row_count ? rows[i] : (sgs_bytes){0};
    }
    transpose_slots(tile->records, padded, SGS_TILE_ROWS);

    sgs_bytes slot_sums = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < SGS_TILE_ROWS; i++) {
        slot_sums ^= tile->records[i];
    }
    uint8_t sum[SGS_TILE_ROWS] = {0};
    for (size_t slot = 0; slot < SGS_BYTE_LANES; slot += SGS_TILE_ROWS) {
        sgs_add_bytes(sum, (const uint8_t *)&slot_sums + slot, sizeof sum);
    }
    memcpy(tile->sum, sum, sizeof sum);
}
