#include <immintrin.h>
#include <string.h>

#include "map31.h"

#define COLUMNS (MQDSS_N / 16) /* registers that hold one 16-bit sum for each equation */
#define TILE_ROUNDS 2

_Static_assert(SGS_MAP31_BATCH == 16, "a register holds one word for each round");

/* One word for each round. The dot product of the bytes of left[a] and right[b] is a term. */
typedef struct {
    __m256i left[MQDSS_N];      /* w x_a + y_a, x_a */
    __m256i right[MQDSS_N + 1]; /* x_b, y_b */
} operands;

/* Two neighbouring terms, twice over: a 32-bit broadcast is a plain load, and a 16-bit one is not.
 */
typedef struct {
    _Alignas(32) int32_t rounds[SGS_MAP31_BATCH];
} couple;

/* As __m256i, GCC would copy each sum to another register at every step. */
typedef uint16_t sum_vector __attribute__((vector_size(32)));

/* x mod 31, for x < SGS_GF31_REDUCE_LIMIT. */
static inline __m256i reduce(__m256i x) {
    const __m256i quotient = _mm256_mulhi_epu16(x, _mm256_set1_epi16(SGS_GF31_RECIPROCAL));
    return _mm256_add_epi16(_mm256_sub_epi16(x, _mm256_slli_epi16(quotient, 5)), quotient);
}

/* Brings any signed word into 0..62, keeping it mod 31. 1057 is 2^15 / 31, rounded. */
static inline __m256i shrink(__m256i x) {
    const __m256i quotient = _mm256_mulhrs_epi16(x, _mm256_set1_epi16(1057));
    const __m256i product = _mm256_mullo_epi16(quotient, _mm256_set1_epi16(31));
    return _mm256_add_epi16(_mm256_sub_epi16(x, product), _mm256_set1_epi16(31));
}

/* Transposes an 8 by 8 matrix of words in each half of the registers. */
static inline void transpose_words(__m256i rows[8]) {
    for (size_t stage = 0; stage < 3; stage++) {
        __m256i mixed[8];
        for (size_t i = 0; i < 4; i++) {
            mixed[2 * i] = _mm256_unpacklo_epi16(rows[i], rows[i + 4]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi16(rows[i], rows[i + 4]);
        }
        for (size_t i = 0; i < 8; i++) {
            rows[i] = mixed[i];
        }
    }
}

static inline __m128i interleave(const sgs_map31_batch *in, size_t round, size_t first) {
    return _mm_unpacklo_epi8(_mm_loadu_si64(&in->x[round][first]),
                             _mm_loadu_si64(&in->y[round][first]));
}

static void load_operands(operands *out, const sgs_map31_batch *in) {
    for (size_t first = 0; first < MQDSS_N; first += 8) {
        for (size_t round = 0; round < 8; round++) {
            out->right[first + round] =
                _mm256_setr_m128i(interleave(in, round, first), interleave(in, round + 8, first));
        }
        transpose_words(&out->right[first]);
    }
    const __m256i w = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)in->w));
    const __m256i w_and_one = _mm256_or_si256(w, _mm256_set1_epi16(1 << 8));
    out->right[MQDSS_N] = _mm256_slli_epi16(w, 8);
    for (size_t a = 0; a < MQDSS_N; a++) {
        const __m256i wx_plus_y = reduce(_mm256_maddubs_epi16(out->right[a], w_and_one));
        out->left[a] = _mm256_or_si256(wx_plus_y, _mm256_slli_epi16(out->right[a], 8));
    }
}

static inline __m256i term(const sgs_map31 *map, const operands *in, size_t index) {
    return reduce(
        _mm256_maddubs_epi16(in->left[map->pairs[index].a], in->right[map->pairs[index].b]));
}

/* Unpacking works within halves, so rounds 4..7 and 8..11 change places. */
static inline size_t slot_of(size_t round) {
    return (round & 3) | (round & 4) << 1 | (round & 8) >> 1;
}

static void load_couples(couple *out, const sgs_map31 *map, const operands *in, size_t first,
                         size_t couples) {
    const __m256i low = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 8, 0, 8, 1, 9, 1, 9, 2, 10, 2, 10, 3, 11, 3, 11));
    const __m256i high = _mm256_add_epi8(low, _mm256_set1_epi8(4));
    for (size_t i = 0; i < couples; i++) {
        const __m256i both =
            _mm256_packus_epi16(term(map, in, first + 2 * i), term(map, in, first + 2 * i + 1));
        _mm256_store_si256((__m256i *)&out[i].rounds[0], _mm256_shuffle_epi8(both, low));
        _mm256_store_si256((__m256i *)&out[i].rounds[8], _mm256_shuffle_epi8(both, high));
    }
}

/* Adds a chunk to the sums of TILE_ROUNDS rounds, which stay in registers meanwhile. */
static inline void add_tile(__m256i (*sums)[COLUMNS], const __m256i *coefficients,
                            const couple *terms, size_t couples, size_t slot) {
    sum_vector tile[TILE_ROUNDS][COLUMNS];
    for (size_t round = 0; round < TILE_ROUNDS; round++) {
        for (size_t k = 0; k < COLUMNS; k++) {
            tile[round][k] = (sum_vector)sums[round][k];
        }
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < couples; i++) {
        for (size_t k = 0; k < COLUMNS; k++) {
            __m256i column = coefficients[COLUMNS * i + k];
            /* One load for the tile: compilers would repeat it, and loads are the bottleneck. */
            __asm__("" : "+x"(column));
            for (size_t round = 0; round < TILE_ROUNDS; round++) {
                const __m256i both = _mm256_set1_epi32(terms[i].rounds[slot + round]);
                tile[round][k] += (sum_vector)_mm256_maddubs_epi16(both, column);
            }
        }
    }
    for (size_t round = 0; round < TILE_ROUNDS; round++) {
        for (size_t k = 0; k < COLUMNS; k++) {
            sums[round][k] = shrink((__m256i)tile[round][k]);
        }
    }
}

void sgs_map31_evaluate(const sgs_map31 *map, sgs_gf31_vector *out, const sgs_map31_batch *in,
                        size_t rounds) {
    operands transposed;
    couple terms[SGS_MAP31_CHUNK / 2];
    __m256i sums[SGS_MAP31_BATCH][COLUMNS];
    load_operands(&transposed, in);
    memset(sums, 0, sizeof sums);
    for (size_t first = 0; first < SGS_MAP31_TERMS; first += SGS_MAP31_CHUNK) {
        const size_t couples = sgs_map31_chunk_terms(first) / 2;
        load_couples(terms, map, &transposed, first, couples);
        for (size_t round = 0; round < rounds; round += TILE_ROUNDS) {
            add_tile(&sums[round], (const __m256i *)map->coefficients[first / 2], terms, couples,
                     slot_of(round));
        }
    }
    for (size_t round = 0; round < rounds; round++) {
        for (size_t k = 0; k < COLUMNS; k++) {
            const __m256i words = reduce(sums[round][k]);
            _mm_storeu_si128((__m128i *)&out[round][16 * k],
                             _mm_packus_epi16(_mm256_castsi256_si128(words),
                                              _mm256_extracti128_si256(words, 1)));
        }
    }
}
