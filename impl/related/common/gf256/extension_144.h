/* GF(2^144) = GF(2)[Y] / (Y^144 + Y^7 + Y^4 + Y^2 + 1). See extension.h. */
#ifndef SGS_EXTENSION_144_H
#define SGS_EXTENSION_144_H

#include <string.h>

#include "poly128.h"

#define SGS_EXT_BITS 144

/* Bits 0 to 127, and bits 128 to 143 with a zero word above them. */
typedef struct {
    sgs_poly128 low, high;
} sgs_ext;

static inline sgs_ext sgs_ext_aes_root(void) {
    return (sgs_ext){{0x52e17b8c53faf5ae, 0xe400c113ace8d64b}, {0x0dd2, 0}};
}

static inline sgs_ext sgs_ext_load(const uint8_t bytes[SGS_EXT_BYTES]) {
    sgs_ext a = {.high = {bytes[16] | (uint64_t)bytes[17] << 8, 0}};
    memcpy(&a.low, bytes, sizeof a.low);
    return a;
}

static inline void sgs_ext_store(uint8_t bytes[SGS_EXT_BYTES], sgs_ext a) {
    const uint16_t high = (uint16_t)a.high[0];
    memcpy(bytes, &a.low, sizeof a.low);
    memcpy(bytes + sizeof a.low, &high, sizeof high);
}

static inline uint64_t sgs_ext_word(const sgs_ext *a, size_t word) {
    return word < 2 ? a->low[word] : a->high[0];
}

static inline sgs_ext sgs_ext_add(sgs_ext a, sgs_ext b) {
    return (sgs_ext){a.low ^ b.low, a.high ^ b.high};
}

/* The word above the second of `a` is the first of `b`. */
static inline sgs_poly128 sgs_ext_middle_words(sgs_poly128 a, sgs_poly128 b) {
    return __builtin_shufflevector(a, b, 1, 2);
}

static inline sgs_poly128 sgs_ext_word_up(sgs_poly128 a) {
    return sgs_ext_middle_words((sgs_poly128){0}, a);
}

static inline sgs_poly128 sgs_ext_word_down(sgs_poly128 a) {
    return sgs_ext_middle_words(a, (sgs_poly128){0});
}

/* Each word times Y^7 + Y^4 + Y^2 + 1, without the bits that leave the word. */
static inline sgs_poly128 sgs_ext_fold(sgs_poly128 excess) {
    return excess ^ excess << 2 ^ excess << 4 ^ excess << 7;
}

/* Karatsuba on three words takes six products. */
static inline __attribute__((always_inline)) sgs_ext sgs_ext_mul(sgs_ext a, sgs_ext b) {
    const sgs_poly128 a_01_12 = a.low ^ sgs_ext_middle_words(a.low, a.high);
    const sgs_poly128 b_01_12 = b.low ^ sgs_ext_middle_words(b.low, b.high);
    const sgs_poly128 a_02 = a.low ^ a.high, b_02 = b.low ^ b.high;
    const sgs_poly128 p0 = SGS_CLMUL(a.low, 0, b.low, 0), p11 = SGS_CLMUL(a.low, 1, b.low, 1);
    const sgs_poly128 p4 = SGS_CLMUL(a.high, 0, b.high, 0);
    const sgs_poly128 p1 = SGS_CLMUL(a_01_12, 0, b_01_12, 0) ^ p0 ^ p11;
    const sgs_poly128 p2 = SGS_CLMUL(a_02, 0, b_02, 0) ^ p0 ^ p4 ^ p11;
    const sgs_poly128 p3 = SGS_CLMUL(a_01_12, 1, b_01_12, 1) ^ p11 ^ p4;

    /* The product has 287 bits. Fold those from 272 up, and then the 128 from 144 up. */
    const sgs_poly128 top = p4 ^ sgs_ext_word_down(p3);
    const sgs_poly128 middle = p2 ^ sgs_ext_middle_words(p1, p3) ^ sgs_ext_fold(top >> 16);
    const sgs_poly128 excess = middle >> 16 | sgs_ext_middle_words(middle, top) << 48;
    const sgs_poly128 carries = excess >> 62 ^ excess >> 60 ^ excess >> 57;
    return (sgs_ext){p0 ^ sgs_ext_word_up(p1 ^ carries) ^ sgs_ext_fold(excess),
                     (middle & (sgs_poly128){0xffff, 0}) ^ sgs_ext_word_down(carries)};
}

static inline sgs_ext sgs_ext_mul_y(sgs_ext a) {
    const sgs_poly128 carries = a.low >> 63;
    return (sgs_ext){a.low << 1 ^ sgs_ext_word_up(carries) ^ sgs_ext_fold(a.high >> 15),
                     (a.high << 1 & 0xffff) ^ sgs_ext_word_down(carries)};
}

/* a if the mask is all ones, and 0 if it is 0. */
static inline sgs_ext sgs_ext_masked(sgs_ext a, uint64_t mask) {
    return (sgs_ext){a.low & mask, a.high & mask};
}

#endif
