/* The checking field GF(2)[X] / (X^SGS_FIELD_BITS + tail), for SGS_FIELD_LANES parties at once and
 * in constant time. params.h defines SGS_FIELD_BITS and SGS_FIELD_TAIL, which has at most 8 bits.
 * Bit i of an element's little-endian bytes is the coefficient of X^i. */
#ifndef SGS_FIELD_H
#define SGS_FIELD_H

#include "clmul.h"
#include "views/views.h"

#define SGS_FIELD_BYTES SGS_CEIL_DIV(SGS_FIELD_BITS, 8)
#define SGS_FIELD_WORDS SGS_CEIL_DIV(SGS_FIELD_BITS, 64)
#define SGS_FIELD_TOP_BITS (SGS_FIELD_BITS - 64 * (SGS_FIELD_WORDS - 1))
#define SGS_FIELD_TOP_MASK (UINT64_MAX >> (64 - SGS_FIELD_TOP_BITS))
#define SGS_FIELD_LANES (2 * SGS_POLY128_SLOTS)

/* For a loop of products. Without the instruction each is long enough as it is. */
#if defined(__PCLMUL__)
#define SGS_FIELD_UNROLL SGS_UNROLL
#else
#define SGS_FIELD_UNROLL _Pragma("GCC unroll 1")
#endif

/* words[w][k] is word w of the element in lane k. */
typedef struct {
    sgs_poly128s words[SGS_FIELD_WORDS];
} sgs_field;

/* A sum of products before reduction; zero-initialise it. As in Karatsuba's method, the entries
 * [i][i] take a_i b_i and the entries [i][j], i < j, take (a_i + a_j)(b_i + b_j). */
typedef struct {
    sgs_poly128s even_lanes[SGS_FIELD_WORDS][SGS_FIELD_WORDS];
    sgs_poly128s odd_lanes[SGS_FIELD_WORDS][SGS_FIELD_WORDS];
} sgs_field_sum;

/* The same element in every lane. Bits past the field's are dropped. */
SGS_INLINE sgs_field sgs_field_load(const uint8_t bytes[SGS_FIELD_BYTES]) {
    uint64_t words[SGS_FIELD_WORDS] = {0};
    memcpy(words, bytes, SGS_FIELD_BYTES);
    words[SGS_FIELD_WORDS - 1] &= SGS_FIELD_TOP_MASK;
    sgs_field a;
    for (size_t w = 0; w < SGS_FIELD_WORDS; w++) {
        a.words[w] = (sgs_poly128s){0} + words[w];
    }
    return a;
}

/* The first lane. */
SGS_INLINE void sgs_field_store(uint8_t bytes[SGS_FIELD_BYTES], sgs_field a) {
    uint64_t words[SGS_FIELD_WORDS];
    for (size_t w = 0; w < SGS_FIELD_WORDS; w++) {
        words[w] = a.words[w][0];
    }
    memcpy(bytes, words, SGS_FIELD_BYTES);
}

SGS_INLINE sgs_field sgs_field_add(sgs_field a, sgs_field b) {
    for (size_t w = 0; w < SGS_FIELD_WORDS; w++) {
        a.words[w] ^= b.words[w];
    }
    return a;
}

SGS_INLINE void sgs_field_add_product(sgs_field_sum *sum, sgs_field a, sgs_field b) {
    SGS_UNROLL
    for (size_t i = 0; i < SGS_FIELD_WORDS; i++) {
        SGS_UNROLL
        for (size_t j = i; j < SGS_FIELD_WORDS; j++) {
            const sgs_poly128s left = i == j ? a.words[i] : a.words[i] ^ a.words[j];
            const sgs_poly128s right = i == j ? b.words[i] : b.words[i] ^ b.words[j];
            sum->even_lanes[i][j] ^= SGS_CLMUL_SLOTS(left, 0, right, 0);
            sum->odd_lanes[i][j] ^= SGS_CLMUL_SLOTS(left, 1, right, 1);
        }
    }
}

/* XORs each lane's 128-bit product into two words. */
SGS_INLINE void sgs_field_spread(sgs_poly128s words[2], sgs_poly128s even, sgs_poly128s odd) {
#if SGS_FIELD_LANES == 8
    words[0] ^= __builtin_shufflevector(even, odd, 0, 8, 2, 10, 4, 12, 6, 14);
    words[1] ^= __builtin_shufflevector(even, odd, 1, 9, 3, 11, 5, 13, 7, 15);
#else
    words[0] ^= __builtin_shufflevector(even, odd, 0, 2);
    words[1] ^= __builtin_shufflevector(even, odd, 1, 3);
#endif
}

/* Word w of wide / X^SGS_FIELD_BITS. */
SGS_INLINE sgs_poly128s sgs_field_excess(const sgs_poly128s *wide, size_t w) {
#if SGS_FIELD_TOP_BITS == 64
    return wide[SGS_FIELD_WORDS + w];
#else
    return wide[SGS_FIELD_WORDS - 1 + w] >> SGS_FIELD_TOP_BITS | wide[SGS_FIELD_WORDS + w]
                                                                     << (64 - SGS_FIELD_TOP_BITS);
#endif
}

/* XORs excess * tail into two words. */
SGS_INLINE void sgs_field_fold(sgs_poly128s words[2], sgs_poly128s excess) {
    words[0] ^= excess;
    SGS_UNROLL
    for (unsigned power = 1; power < 8; power++) {
        if (SGS_FIELD_TAIL >> power & 1) {
            words[0] ^= excess << power;
            words[1] ^= excess >> (64 - power);
        }
    }
}

SGS_INLINE sgs_field sgs_field_reduce_words(const sgs_poly128s wide[2 * SGS_FIELD_WORDS]) {
    sgs_poly128s folded[SGS_FIELD_WORDS + 1] = {0}, again[2] = {0};
    SGS_UNROLL
    for (size_t w = 0; w < SGS_FIELD_WORDS; w++) {
        sgs_field_fold(folded + w, sgs_field_excess(wide, w));
    }
    sgs_field_fold(again, sgs_field_excess(folded, 0)); /* of at most 6 bits */
    sgs_field a;
    SGS_UNROLL
    for (size_t w = 0; w < SGS_FIELD_WORDS; w++) {
        a.words[w] = wide[w] ^ folded[w];
    }
    a.words[0] ^= again[0];
    a.words[SGS_FIELD_WORDS - 1] &= SGS_FIELD_TOP_MASK;
    return a;
}

SGS_INLINE sgs_field sgs_field_reduce(const sgs_field_sum *sum) {
    sgs_poly128s wide[2 * SGS_FIELD_WORDS] = {0};
    SGS_UNROLL
    for (size_t i = 0; i < SGS_FIELD_WORDS; i++) {
        SGS_UNROLL
        for (size_t j = i; j < SGS_FIELD_WORDS; j++) {
            /* For i = j, the three equal terms sum to one. */
            sgs_field_spread(wide + i + j,
                             sum->even_lanes[i][j] ^ sum->even_lanes[i][i] ^ sum->even_lanes[j][j],
                             sum->odd_lanes[i][j] ^ sum->odd_lanes[i][i] ^ sum->odd_lanes[j][j]);
        }
    }
    return sgs_field_reduce_words(wide);
}

SGS_INLINE sgs_field sgs_field_mul(sgs_field a, sgs_field b) {
    sgs_field_sum sum = {0};
    sgs_field_add_product(&sum, a, b);
    return sgs_field_reduce(&sum);
}

SGS_INLINE sgs_field sgs_field_square(sgs_field a) {
    sgs_poly128s wide[2 * SGS_FIELD_WORDS] = {0};
    SGS_UNROLL
    for (size_t w = 0; w < SGS_FIELD_WORDS; w++) {
        sgs_field_spread(wide + 2 * w, SGS_CLMUL_SLOTS(a.words[w], 0, a.words[w], 0),
                         SGS_CLMUL_SLOTS(a.words[w], 1, a.words[w], 1));
    }
    return sgs_field_reduce_words(wide);
}

SGS_INLINE sgs_poly128s sgs_column_get(const sgs_column *column, size_t first) {
    sgs_poly128s lanes;
    memcpy(&lanes, &column->words[first], sizeof lanes);
    return lanes;
}

SGS_INLINE void sgs_column_add(sgs_column *column, size_t first, sgs_poly128s lanes) {
    lanes ^= sgs_column_get(column, first);
    memcpy(&column->words[first], &lanes, sizeof lanes);
}

/* The elements at byte `at` of the strings of the parties from `first` on. */
SGS_INLINE sgs_field sgs_field_get(const sgs_column *columns, size_t first, size_t at) {
    const unsigned shift = at % 8 * 8;
    sgs_field a;
    SGS_UNROLL
    for (size_t w = 0; w < SGS_FIELD_WORDS; w++) {
        a.words[w] = sgs_column_get(&columns[at / 8 + w], first) >> shift;
        if (shift != 0 && 8 * (w + 1) < at % 8 + SGS_FIELD_BYTES) {
            a.words[w] |= sgs_column_get(&columns[at / 8 + w + 1], first) << (64 - shift);
        }
    }
    a.words[SGS_FIELD_WORDS - 1] &= SGS_FIELD_TOP_MASK;
    return a;
}

/* Adds to those elements. */
SGS_INLINE void sgs_field_put(sgs_column *columns, size_t first, size_t at, sgs_field a) {
    const unsigned shift = at % 8 * 8;
    SGS_UNROLL
    for (size_t w = 0; w < SGS_FIELD_WORDS; w++) {
        sgs_column_add(&columns[at / 8 + w], first, a.words[w] << shift);
        if (shift != 0 && 8 * (w + 1) < at % 8 + SGS_FIELD_BYTES) {
            sgs_column_add(&columns[at / 8 + w + 1], first, a.words[w] >> (64 - shift));
        }
    }
}

#endif
