#include "hashes.h"

#include <string.h>

void sgs_biscuit_expand(sgs_shake *stream, const uint8_t *seed, size_t seed_bytes) {
    sgs_shake256_init(stream);
    sgs_shake_absorb(stream, seed, seed_bytes);
    sgs_shake_finish(stream);
}

void sgs_biscuit_prf(sgs_shake *stream, const uint8_t *coins,
                     const uint8_t sk[SGS_BISCUIT_SK_BYTES], const uint8_t *message,
                     size_t message_bytes) {
    sgs_shake256_init(stream);
    sgs_shake_absorb(stream, coins, SGS_BISCUIT_COINS_BYTES);
    sgs_shake_absorb(stream, sk, SGS_BISCUIT_SK_BYTES);
    sgs_shake_absorb(stream, message, message_bytes);
    sgs_shake_finish(stream);
}

/* Expands domain || salt || indices || seed. An index has two bytes, the low one first. */
static inline void expand_indexed(sgs_shake *stream, uint8_t domain, const uint8_t *salt,
                                  const unsigned *indices, size_t count, const uint8_t *seed) {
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

void sgs_biscuit_hash_node(sgs_shake *stream, const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                           unsigned repetition, unsigned level, unsigned position,
                           const uint8_t node[SGS_BISCUIT_SEED_BYTES]) {
    const unsigned indices[] = {repetition, level, position};
    expand_indexed(stream, SGS_BISCUIT_DOMAIN_NODE, salt, indices, 3, node);
}

void sgs_biscuit_hash_leaf(sgs_shake *stream, uint8_t domain,
                           const uint8_t salt[SGS_BISCUIT_SALT_BYTES], unsigned repetition,
                           unsigned party, const uint8_t leaf[SGS_BISCUIT_SEED_BYTES]) {
    const unsigned indices[] = {repetition, party};
    expand_indexed(stream, domain, salt, indices, 2, leaf);
}

static void start_salted(sgs_shake *hash, uint8_t domain, const uint8_t *salt) {
    sgs_shake256_init(hash);
    sgs_shake_absorb(hash, &domain, 1);
    sgs_shake_absorb(hash, salt, SGS_BISCUIT_SALT_BYTES);
}

void sgs_biscuit_h1_start(sgs_shake *hash, const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                          const uint8_t *message, size_t message_bytes) {
    start_salted(hash, SGS_BISCUIT_DOMAIN_H1, salt);
    sgs_shake_absorb(hash, message, message_bytes);
}

void sgs_biscuit_h2_start(sgs_shake *hash, const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                          const uint8_t h1[SGS_BISCUIT_HASH_BYTES]) {
    start_salted(hash, SGS_BISCUIT_DOMAIN_H2, salt);
    sgs_shake_absorb(hash, h1, SGS_BISCUIT_HASH_BYTES);
}

void sgs_biscuit_hash_finish(sgs_shake *hash, uint8_t digest[SGS_BISCUIT_HASH_BYTES]) {
    sgs_shake_finish(hash);
    sgs_shake_squeeze(hash, digest, SGS_BISCUIT_HASH_BYTES);
}

unsigned sgs_biscuit_next_hidden_var(sgs_shake *stream) {
    for (;;) {
        uint8_t unit[2] = {0};
        sgs_shake_squeeze(stream, unit, (SGS_BISCUIT_DEPTH + 7) / 8);
        const unsigned party = (unit[0] | (unsigned)unit[1] << 8) & ((1U << SGS_BISCUIT_DEPTH) - 1);
        if (party < SGS_BISCUIT_PARTIES) {
            return party;
        }
    }
}
