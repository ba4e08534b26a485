/* Biscuit's two lengths of vector, n and m, packed in words. */
#ifndef SGS_BISCUIT_VECTORS_H
#define SGS_BISCUIT_VECTORS_H

#include <string.h>

#include "gf256.h"
#include "hashes.h"

#define SGS_BISCUIT_N_WORDS SGS_GF256_WORDS(SGS_BISCUIT_VARIABLES)
#define SGS_BISCUIT_M_WORDS SGS_GF256_WORDS(SGS_BISCUIT_EQUATIONS)

typedef union {
    sgs_gf256_word words[SGS_BISCUIT_N_WORDS];
    uint8_t elements[SGS_BISCUIT_VARIABLES];
} sgs_nvec;

typedef union {
    sgs_gf256_word words[SGS_BISCUIT_M_WORDS];
    uint8_t elements[SGS_BISCUIT_EQUATIONS];
} sgs_mvec;

/* One party's additive shares of s, a and c = y a, or the sum of several parties' shares. */
typedef struct {
    sgs_nvec s;
    sgs_mvec a, c;
} sgs_biscuit_shares;

static inline void sgs_nvec_load(sgs_nvec *out, const uint8_t in[SGS_BISCUIT_VARIABLES]) {
    out->words[SGS_BISCUIT_N_WORDS - 1] = sgs_gf256_word_repeat(0);
    memcpy(out->elements, in, sizeof out->elements);
}

static inline void sgs_mvec_load(sgs_mvec *out, const uint8_t in[SGS_BISCUIT_EQUATIONS]) {
    out->words[SGS_BISCUIT_M_WORDS - 1] = sgs_gf256_word_repeat(0);
    memcpy(out->elements, in, sizeof out->elements);
}

static inline void sgs_nvec_squeeze(sgs_shake *stream, sgs_nvec *out) {
    out->words[SGS_BISCUIT_N_WORDS - 1] = sgs_gf256_word_repeat(0);
    sgs_biscuit_squeeze(stream, out->elements, sizeof out->elements);
}

static inline void sgs_mvec_squeeze(sgs_shake *stream, sgs_mvec *out) {
    out->words[SGS_BISCUIT_M_WORDS - 1] = sgs_gf256_word_repeat(0);
    sgs_biscuit_squeeze(stream, out->elements, sizeof out->elements);
}

static inline void sgs_mvec_absorb(sgs_shake *hash, const sgs_mvec *in) {
    sgs_biscuit_absorb(hash, in->elements, sizeof in->elements);
}

static inline void sgs_nvec_add(sgs_nvec *sum, const sgs_nvec *a) {
    sgs_gf256_add(sum->words, a->words, SGS_BISCUIT_N_WORDS);
}

static inline void sgs_mvec_add(sgs_mvec *sum, const sgs_mvec *a) {
    sgs_gf256_add(sum->words, a->words, SGS_BISCUIT_M_WORDS);
}

static SGS_NOINLINE __attribute__((unused)) void
sgs_mvec_add_product(sgs_mvec *sum, const sgs_mvec *a, const sgs_mvec *b) {
    sgs_gf256_add_product(sum->words, a->words, b->words, SGS_BISCUIT_M_WORDS);
}

static inline void sgs_biscuit_shares_add(sgs_biscuit_shares *sum, const sgs_biscuit_shares *more) {
    sgs_nvec_add(&sum->s, &more->s);
    sgs_mvec_add(&sum->a, &more->a);
    sgs_mvec_add(&sum->c, &more->c);
}

#endif
