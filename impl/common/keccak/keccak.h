/* Keccak-f[1600] from XKCP, under one name for each back end so that several can share a library.
 *
 * The files beside this one include XKCP's sources, keep XKCP's own symbols local and export
 * these. A manifest picks the back end with one of these macros, or none for portable C:
 *
 *   SGS_KECCAK_AVX2            scalar with BMI for one lane, times4 for several
 *   SGS_KECCAK_AVX512          times8 for several lanes, and its rounds on narrow registers for one
 *   SGS_KECCAK_ONE_LANE_AVX2   AVX2 assembly for one lane, as in the Biscuit paper
 */
#ifndef SGS_KECCAK_H
#define SGS_KECCAK_H

#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The SHAKE layer needs a little-endian machine."
#endif

enum {
    SGS_KECCAK_WORDS = 25,
    SGS_KECCAK_HEAD_WORDS = 8,
    /* Bytes in a block. SHA3-256 has the rate of SHAKE256. */
    SGS_SHAKE128_RATE = 168,
    SGS_SHAKE256_RATE = 136,
    /* FIPS 202: the domain bits with the first bit of padding, and the last bit of padding. */
    SGS_SHAKE_SUFFIX = 0x1f,
    SGS_SHA3_SUFFIX = 0x06,
    SGS_KECCAK_LAST_BIT = 0x80,
};

#pragma GCC visibility push(hidden)

void sgs_keccak_portable(uint64_t state[SGS_KECCAK_WORDS]);
void sgs_keccak_bmi(uint64_t state[SGS_KECCAK_WORDS]);
void sgs_keccak_avx512(uint64_t state[SGS_KECCAK_WORDS]);
/* Keeps the words in an order of its own: see sgs_shake_slot() in shake.h. */
void sgs_keccak_avx2(uint64_t state[SGS_KECCAK_WORDS]);

/* 25 aligned vectors: element k of vector i is word i of state k. */
void sgs_keccak_x4(void *states);
void sgs_keccak_x8(void *states);
/* The same for the first SGS_KECCAK_HEAD_WORDS only, which spares most of the last round. */
void sgs_keccak_x4_head(void *states);
void sgs_keccak_x8_head(void *states);

#pragma GCC visibility pop

#endif
