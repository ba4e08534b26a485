/* The bytes of keys and signatures. Every member is a byte array, so these types have no padding,
 * need no alignment, and can be laid over a caller's buffer. */
#ifndef SGS_BISCUIT_FORMAT_H
#define SGS_BISCUIT_FORMAT_H

#include <stdint.h>

#include "params.h"

typedef struct {
    uint8_t system_seed[SGS_BISCUIT_SEED_BYTES];
    uint8_t t[SGS_BISCUIT_EQUATIONS];
} sgs_biscuit_public_key;

typedef struct {
    uint8_t system_seed[SGS_BISCUIT_SEED_BYTES];
    uint8_t s[SGS_BISCUIT_VARIABLES];
    uint8_t t[SGS_BISCUIT_EQUATIONS];
#if SGS_BISCUIT_SK_HOLDS_X
    uint8_t x[SGS_BISCUIT_EQUATIONS];
#endif
    uint8_t y[SGS_BISCUIT_EQUATIONS];
} sgs_biscuit_expanded_key;

/* Gives every leaf but the hidden party's, and that party's commitment. */
typedef struct {
    uint8_t siblings[SGS_BISCUIT_DEPTH][SGS_BISCUIT_SEED_BYTES]; /* top level first */
    uint8_t commitment[SGS_BISCUIT_HASH_BYTES];
} sgs_biscuit_opening;

/* Added to party 0's shares, so that the shares of all parties sum to s and to c = y a. */
typedef struct {
    uint8_t s[SGS_BISCUIT_VARIABLES];
    uint8_t c[SGS_BISCUIT_EQUATIONS];
} sgs_biscuit_offsets;

typedef struct {
    uint8_t salt[SGS_BISCUIT_SALT_BYTES];
    uint8_t h1[SGS_BISCUIT_HASH_BYTES];
    uint8_t h2[SGS_BISCUIT_HASH_BYTES];
    sgs_biscuit_opening openings[SGS_BISCUIT_REPETITIONS];
    sgs_biscuit_offsets offsets[SGS_BISCUIT_REPETITIONS];
    uint8_t hidden_alphas[SGS_BISCUIT_REPETITIONS][SGS_BISCUIT_EQUATIONS];
} sgs_biscuit_signature;

_Static_assert(sizeof(sgs_biscuit_public_key) == SGS_BISCUIT_PK_BYTES, "padded public key");
_Static_assert(SGS_BISCUIT_COMPACT_SK || sizeof(sgs_biscuit_expanded_key) == SGS_BISCUIT_SK_BYTES,
               "padded secret key");
_Static_assert(sizeof(sgs_biscuit_signature) == SGS_BISCUIT_SIGNATURE_BYTES, "padded signature");

#endif
