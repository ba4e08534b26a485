/* A vector of bytes, one for each party. It is as wide as the CPU allows, but no wider than
 * SGS_BYTE_LANES_WANTED needs. This header leaves out <immintrin.h>, which is slow to compile. */
#ifndef SGS_BYTES_H
#define SGS_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512BW__) && SGS_BYTE_LANES_WANTED > 32
#define SGS_BYTE_LANES 64
#elif defined(__AVX2__) && SGS_BYTE_LANES_WANTED > 16
#define SGS_BYTE_LANES 32
#else
#define SGS_BYTE_LANES 16
#endif

/* Tables are built while the library loads, in this order, and never change afterwards. */
#define SGS_BUILDS_FIRST_TABLES __attribute__((constructor(200)))
#define SGS_BUILDS_FIELD_TABLES __attribute__((constructor(201)))
#define SGS_BUILDS_SCHEME_TABLES __attribute__((constructor(202)))

/* How many vectors hold `count` lanes. */
#define SGS_BYTE_VECTORS(count) (((count) + SGS_BYTE_LANES - 1) / SGS_BYTE_LANES)

typedef uint8_t sgs_bytes __attribute__((vector_size(SGS_BYTE_LANES), may_alias));
typedef int8_t sgs_signed_bytes __attribute__((vector_size(SGS_BYTE_LANES)));
typedef uint64_t sgs_byte_words __attribute__((vector_size(SGS_BYTE_LANES)));

static inline sgs_bytes sgs_bytes_broadcast(uint8_t byte) {
    return (sgs_bytes){0} + byte;
}

/* Unrolled, since GCC would clear a few vectors with REP STOS, which is slow to start. */
static inline void sgs_bytes_clear(sgs_bytes *rows, size_t count) {
#pragma GCC unroll 18
    for (size_t i = 0; i < count; i++) {
        rows[i] = (sgs_bytes){0};
    }
}

/* 0xff in each lane whose top bit is set, else 0. */
static inline sgs_bytes sgs_bytes_top_bit_mask(sgs_bytes x) {
    return (sgs_bytes)((sgs_signed_bytes)x >> 7);
}

/* The XOR of all lanes. */
static inline uint8_t sgs_bytes_sum(sgs_bytes x) {
    uint64_t sum = 0;
    for (size_t i = 0; i < SGS_BYTE_LANES / 8; i++) {
        sum ^= ((sgs_byte_words)x)[i];
    }
    sum ^= sum >> 32;
    sum ^= sum >> 16;
    return (uint8_t)(sum ^ sum >> 8);
}

#endif
