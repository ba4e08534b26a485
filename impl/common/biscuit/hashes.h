/* Biscuit's uses of SHAKE256. Each function leaves its sponge ready for the next step. */
#ifndef SGS_BISCUIT_HASHES_H
#define SGS_BISCUIT_HASHES_H

#include <string.h>

#include "scheme.h"
#include "shake.h"

/* Out of line, since an unrolled copy at every call takes seconds to compile. */
static SGS_NOINLINE __attribute__((unused)) void sgs_biscuit_absorb(sgs_shake *hash, const void *in,
                                                                    size_t bytes) {
    sgs_shake_absorb(hash, in, bytes);
}

static SGS_NOINLINE __attribute__((unused)) void sgs_biscuit_squeeze(sgs_shake *stream, void *out,
                                                                     size_t bytes) {
    sgs_shake_squeeze(stream, out, bytes);
}

/* To squeeze: the expansion of a seed or a hash. */
static inline void sgs_biscuit_expand(sgs_shake *stream, const uint8_t *seed, size_t seed_bytes) {
    sgs_shake256_init(stream);
    sgs_biscuit_absorb(stream, seed, seed_bytes);
    sgs_shake_finish(stream);
}

/* To squeeze: the salt, then each repetition's root. It takes the key as stored. */
static inline void sgs_biscuit_prf(sgs_shake *stream, const uint8_t *coins,
                                   const uint8_t sk[SGS_BISCUIT_SK_BYTES], const uint8_t *message,
                                   size_t message_bytes) {
    sgs_shake256_init(stream);
    sgs_biscuit_absorb(stream, coins, SGS_BISCUIT_COINS_BYTES);
    sgs_biscuit_absorb(stream, sk, SGS_BISCUIT_SK_BYTES);
    sgs_biscuit_absorb(stream, message, message_bytes);
    sgs_shake_finish(stream);
}

/* Expands domain || salt || indices || seed. An index has two bytes, the low one first. */
static inline void sgs_biscuit_expand_indexed(sgs_shake *stream, uint8_t domain,
                                              const uint8_t *salt, const unsigned *indices,
                                              size_t count, const uint8_t *seed) {
    uint8_t input[1 + SGS_BISCUIT_SALT_BYTES + 3 * 2 + SGS_BISCUIT_SEED_BYTES];
    input[0] = domain;
    memcpy(input + 1, salt, SGS_BISCUIT_SALT_BYTES);
    size_t used = 1 + SGS_BISCUIT_SALT_BYTES;
    for (size_t i = 0; i < count; i++) {
        input[used++] = (uint8_t)indices[i];
        input[used++] = (uint8_t)(indices[i] >> 8);
    }
    memcpy(input + used, seed, SGS_BISCUIT_SEED_BYTES);
    sgs_biscuit_expand(stream, input, used + SGS_BISCUIT_SEED_BYTES);
}

/* To squeeze: the two children of the node at this level and position of a repetition's tree. */
static inline void sgs_biscuit_hash_node(sgs_shake *stream,
                                         const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                                         unsigned repetition, unsigned level, unsigned position,
                                         const uint8_t node[SGS_BISCUIT_SEED_BYTES]) {
    const unsigned indices[] = {repetition, level, position};
    sgs_biscuit_expand_indexed(stream, SGS_BISCUIT_DOMAIN_NODE, salt, indices, 3, node);
}

/* To squeeze: a party's commitment or its tape, as the domain says. */
static inline void sgs_biscuit_hash_leaf(sgs_shake *stream, uint8_t domain,
                                         const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                                         unsigned repetition, unsigned party,
                                         const uint8_t leaf[SGS_BISCUIT_SEED_BYTES]) {
    const unsigned indices[] = {repetition, party};
    sgs_biscuit_expand_indexed(stream, domain, salt, indices, 2, leaf);
}

static inline void sgs_biscuit_start_salted(sgs_shake *hash, uint8_t domain, const uint8_t *salt) {
    sgs_shake256_init(hash);
    sgs_biscuit_absorb(hash, &domain, 1);
    sgs_biscuit_absorb(hash, salt, SGS_BISCUIT_SALT_BYTES);
}

/* To absorb: each repetition's commitments and offsets. */
static inline void sgs_biscuit_h1_start(sgs_shake *hash, const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                                        const uint8_t *message, size_t message_bytes) {
    sgs_biscuit_start_salted(hash, SGS_BISCUIT_DOMAIN_H1, salt);
    sgs_biscuit_absorb(hash, message, message_bytes);
}

/* To absorb: each repetition's shares of alpha and v. */
static inline void sgs_biscuit_h2_start(sgs_shake *hash, const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                                        const uint8_t h1[SGS_BISCUIT_HASH_BYTES]) {
    sgs_biscuit_start_salted(hash, SGS_BISCUIT_DOMAIN_H2, salt);
    sgs_biscuit_absorb(hash, h1, SGS_BISCUIT_HASH_BYTES);
}

static inline void sgs_biscuit_hash_finish(sgs_shake *hash,
                                           uint8_t digest[SGS_BISCUIT_HASH_BYTES]) {
    sgs_shake_finish(hash);
    sgs_biscuit_squeeze(hash, digest, SGS_BISCUIT_HASH_BYTES);
}

/* Draws the next hidden party from the expansion of h2, by rejection. */
static inline unsigned sgs_biscuit_next_hidden_var(sgs_shake *stream) {
    for (;;) {
        uint8_t unit[2] = {0};
        sgs_biscuit_squeeze(stream, unit, (SGS_BISCUIT_DEPTH + 7) / 8);
        const unsigned party = (unit[0] | (unsigned)unit[1] << 8) & ((1U << SGS_BISCUIT_DEPTH) - 1);
        if (party < SGS_BISCUIT_PARTIES) {
            return party;
        }
    }
}

#endif
