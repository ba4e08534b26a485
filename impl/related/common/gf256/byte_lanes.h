/* GF(2)-linear maps on all the bytes of a vector at once.
 *
 * A map is public and the bytes may be secret. It is applied with one GFNI instruction, with two
 * shuffles of a register, or with eight masks; none of these reads memory at a secret address.
 */
#ifndef SGS_BYTE_LANES_H
#define SGS_BYTE_LANES_H

#include "gf256/bytes.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

#if SGS_BYTE_LANES == 64
#define SGS_BYTES_INTRINSIC(name) _mm512_##name
#define SGS_BYTES_NATIVE __m512i
#elif SGS_BYTE_LANES == 32
#define SGS_BYTES_INTRINSIC(name) _mm256_##name
#define SGS_BYTES_NATIVE __m256i
#else
#define SGS_BYTES_INTRINSIC(name) _mm_##name
#define SGS_BYTES_NATIVE __m128i
#endif

/* sgs_byte_map_init(map, images) makes the map that takes bit i to images[i].
 * sgs_bytes_prepare(x) does the part of the work that all maps of x share.
 * sgs_byte_map_apply(map, operand) does the rest. */
#if defined(__GFNI__) && defined(__AVX2__)

typedef struct {
    uint64_t matrix;
} sgs_byte_map;

typedef struct {
    sgs_bytes bytes;
} sgs_byte_operand;

/* Transposes the 8 by 8 bits. GF2P8AFFINEQB takes the row of output bit i from byte 7 - i. */
static inline void sgs_byte_map_init(sgs_byte_map *map, const uint8_t images[8]) {
    uint64_t bits, swap;
    memcpy(&bits, images, sizeof bits);
    swap = (bits ^ bits >> 7) & 0x00aa00aa00aa00aa;
    bits ^= swap ^ swap << 7;
    swap = (bits ^ bits >> 14) & 0x0000cccc0000cccc;
    bits ^= swap ^ swap << 14;
    swap = (bits ^ bits >> 28) & 0x00000000f0f0f0f0;
    map->matrix = __builtin_bswap64(bits ^ swap ^ swap << 28);
}

static inline sgs_byte_operand sgs_bytes_prepare(sgs_bytes x) {
    return (sgs_byte_operand){x};
}

static inline sgs_bytes sgs_byte_map_apply(const sgs_byte_map *map, const sgs_byte_operand *x) {
    sgs_byte_words matrix = (sgs_byte_words){0} + map->matrix;
#if defined(__clang__)
    /* Clang 19 would fold the broadcast into the instruction, and encode a short offset wrongly. */
    __asm__("" : "+v"(matrix));
#endif
    return (sgs_bytes)SGS_BYTES_INTRINSIC(gf2p8affine_epi64_epi8)((SGS_BYTES_NATIVE)x->bytes,
                                                                  (SGS_BYTES_NATIVE)matrix, 0);
}

#elif defined(__AVX2__)

typedef struct {
    _Alignas(32) uint8_t low[16];
    uint8_t high[16];
} sgs_byte_map;

typedef struct {
    sgs_bytes low, high;
} sgs_byte_operand;

/* Each product copies an image to the entries whose index has its bit. */
static inline void sgs_nibble_table_init(uint8_t table[16], const uint8_t images[4]) {
    const uint64_t first = images[0] * UINT64_C(0x0100010001000100) ^
                           images[1] * UINT64_C(0x0101000001010000) ^
                           images[2] * UINT64_C(0x0101010100000000);
    const uint64_t words[2] = {first, first ^ images[3] * UINT64_C(0x0101010101010101)};
    memcpy(table, words, sizeof words);
}

static inline void sgs_byte_map_init(sgs_byte_map *map, const uint8_t images[8]) {
    sgs_nibble_table_init(map->low, images);
    sgs_nibble_table_init(map->high, images + 4);
}

static inline sgs_byte_operand sgs_bytes_prepare(sgs_bytes x) {
    return (sgs_byte_operand){x & 15, x >> 4};
}

static inline sgs_bytes sgs_bytes_shuffle(const uint8_t table[16], sgs_bytes nibbles) {
    const __m128i once = _mm_load_si128((const __m128i *)table);
#if SGS_BYTE_LANES == 64
    const __m512i repeated = _mm512_broadcast_i32x4(once);
#elif SGS_BYTE_LANES == 32
    const __m256i repeated = _mm256_broadcastsi128_si256(once);
#else
    const __m128i repeated = once;
#endif
    return (sgs_bytes)SGS_BYTES_INTRINSIC(shuffle_epi8)(repeated, (SGS_BYTES_NATIVE)nibbles);
}

static inline sgs_bytes sgs_byte_map_apply(const sgs_byte_map *map, const sgs_byte_operand *x) {
    return sgs_bytes_shuffle(map->low, x->low) ^ sgs_bytes_shuffle(map->high, x->high);
}

#else

typedef struct {
    sgs_bytes images[8];
} sgs_byte_map;

typedef struct {
    sgs_bytes bit_masks[8];
} sgs_byte_operand;

static inline void sgs_byte_map_init(sgs_byte_map *map, const uint8_t images[8]) {
    for (unsigned bit = 0; bit < 8; bit++) {
        map->images[bit] = sgs_bytes_broadcast(images[bit]);
    }
}

static inline sgs_byte_operand sgs_bytes_prepare(sgs_bytes x) {
    sgs_byte_operand operand;
    for (unsigned bit = 8; bit-- > 0; x += x) {
        operand.bit_masks[bit] = sgs_bytes_top_bit_mask(x);
    }
    return operand;
}

static inline sgs_bytes sgs_byte_map_apply(const sgs_byte_map *map, const sgs_byte_operand *x) {
    sgs_bytes image = {0};
    for (unsigned bit = 0; bit < 8; bit++) {
        image ^= map->images[bit] & x->bit_masks[bit];
    }
    return image;
}

#endif

static inline sgs_bytes sgs_bytes_map(const sgs_byte_map *map, sgs_bytes x) {
    const sgs_byte_operand operand = sgs_bytes_prepare(x);
    return sgs_byte_map_apply(map, &operand);
}

#endif
