/* Signing. Of each repetition only the root and D + 1 sums outlive the first pass; the hidden
 * parties are derived again once they are known. */
#ifndef SGS_LANES_SIGN_H
#define SGS_LANES_SIGN_H

#include "check.h"
#include "keygen.h"
#include "parties.h"

/* All that is secret, in one place for one wipe. */
typedef struct {
    /* The system is not needed until the parties are done. */
    union {
        parties parties;
        struct {
            image images[MOST_IMAGES];
            public_system system;
            union {
                check_values values;
                tape hidden_tapes[SGS_LANES];
            };
        };
    };
    sgs_shake hash;
    sgs_biscuit_expanded_key key;
    uint8_t salt[SALT_BYTES];
    uint8_t roots[REPETITIONS][SEED_BYTES];
    uint8_t masks[REPETITIONS][EQUATIONS]; /* a, summed over all parties */
    shares halves[REPETITIONS][DEPTH];
    uint16_t hidden[REPETITIONS];
} signer;
SGS_BISCUIT_ASSERT_FITS_STACK(signer);

static SGS_NOINLINE void sign_load_secrets(signer *self, const uint8_t *message,
                                           size_t message_bytes, const uint8_t *sk,
                                           const uint8_t *coins) {
#if SGS_BISCUIT_COMPACT_SK
    expand_key(&self->key, sk);
#else
    memcpy(&self->key, sk, sizeof self->key);
#endif
    sgs_biscuit_prf(&self->hash, coins, sk, message, message_bytes);
    sgs_shake_squeeze(&self->hash, self->salt, sizeof self->salt);
    sgs_shake_squeeze(&self->hash, self->roots, sizeof self->roots);
    SIGSCOPE_SECRET(self->roots, sizeof self->roots);
}

/* Writes the salt, the offsets and h1. The message is read before anything is written. */
static SGS_NOINLINE void sign_commit(signer *self, sgs_biscuit_signature *signature,
                                     const uint8_t *message, size_t message_bytes) {
    const tree_source source = {.salt = self->salt, .roots = (const uint8_t *)self->roots};
    const tape *const sums = self->parties.sums;
    const shares *const total = &sums[TOTAL].shares;
    parties_start(&self->parties, &source, NULL, message, message_bytes);
    memcpy(signature->salt, self->salt, SALT_BYTES);
    for (size_t e = 0; e < REPETITIONS; e++) {
        parties_run(&self->parties, PARTIES, NULL);
        for (size_t k = 0; k < DEPTH; k++) {
            self->halves[e][k] = sums[k].shares;
        }
        memcpy(self->masks[e], total->a, EQUATIONS);

        sgs_biscuit_offsets *const offsets = &signature->offsets[e];
        field_sum(offsets->s, self->key.s, total->s, VARIABLES);
        field_mul_add(offsets->c, self->key.y, total->a, total->c);
        rider_absorb(&self->parties.h1, offsets, sizeof *offsets);
    }
    rider_finish(&self->parties.h1, signature->h1);
}

static SGS_NOINLINE void sign_apply_to_halves(signer *self, size_t e) {
    system_apply(self->images, &self->system, (const uint8_t *)self->halves[e], sizeof(shares),
                 DEPTH, ROWS);
}

/* Writes h2. Each epsilon, which is public, waits in the place of its repetition's hidden alpha. */
static SGS_NOINLINE void sign_check(signer *self, sgs_biscuit_signature *signature) {
    sgs_biscuit_expand(&self->hash, signature->h1, HASH_BYTES);
    sgs_shake_squeeze(&self->hash, signature->hidden_alphas, sizeof signature->hidden_alphas);
    sgs_biscuit_h2_start(&self->hash, self->salt, signature->h1);
    for (size_t e = 0; e < REPETITIONS; e++) {
        const uint8_t *const epsilon = signature->hidden_alphas[e];
        uint8_t alpha_all[EQUATIONS];
        field_mul_add(alpha_all, epsilon, self->key.x, self->masks[e]);
        sign_apply_to_halves(self, e);
        for (size_t k = 0; k < DEPTH; k++) {
            check_axis(&self->values, k, epsilon, alpha_all, &self->images[k], &self->halves[e][k]);
        }
        sgs_shake_absorb(&self->hash, &self->values, sizeof self->values);
    }
    sgs_biscuit_hash_finish(&self->hash, signature->h2);
}

/* For `count` repetitions from `first` on, one in each lane: writes the openings, and leaves the
 * hidden parties' tapes. */
static SGS_NOINLINE void sign_open(signer *self, sgs_biscuit_signature *signature, size_t first,
                                   size_t count) {
    sgs_lanes seeds[SEED_WORDS], indices = sgs_lanes_count(first);
    uint8_t commitments[SGS_LANES][HASH_BYTES];
    sgs_tree_open(&biscuit_tree, self->salt, (uint8_t *)&signature->openings[first],
                  sizeof(sgs_biscuit_opening), seeds, self->roots[first], &self->hidden[first],
                  first, count);
    for (size_t k = 0; k < count; k++) {
        indices[k] |= (uint64_t)self->hidden[first + k] << 16;
    }
    derive_parties(self->hidden_tapes, commitments, self->salt, indices, seeds, NULL, 0);
    for (size_t k = 0; k < count; k++) {
        memcpy(signature->openings[first + k].commitment, commitments[k], HASH_BYTES);
        SIGSCOPE_SECRET(&self->hidden_tapes[k].shares, sizeof(shares));
    }
}

/* For the same repetitions, replaces epsilon by the hidden party's alpha. */
static SGS_NOINLINE void sign_hidden_alphas(signer *self, sgs_biscuit_signature *signature,
                                            size_t first, size_t count) {
    for (size_t k = 0; k < count; k++) {
        if (self->hidden[first + k] == 0) {
            field_add(self->hidden_tapes[k].shares.s, signature->offsets[first + k].s, VARIABLES);
        }
    }
    system_apply(self->images, &self->system, (const uint8_t *)self->hidden_tapes, sizeof(tape),
                 SGS_LANES, EQUATIONS);
    for (size_t k = 0; k < count; k++) {
        uint8_t epsilon[EQUATIONS];
        memcpy(epsilon, signature->hidden_alphas[first + k], EQUATIONS);
        if (self->hidden[first + k] == 0) {
            field_add(self->images[k].maps.u, self->system.constants.u, EQUATIONS);
        }
        check_alpha(signature->hidden_alphas[first + k], epsilon, &self->images[k],
                    &self->hidden_tapes[k].shares);
    }
}

/* The caller wipes `self` and burns the stack. */
static SGS_NOINLINE void sign(signer *self, sgs_biscuit_signature *signature,
                              const uint8_t *message, size_t message_bytes, const uint8_t *sk,
                              const uint8_t *coins) {
    sign_load_secrets(self, message, message_bytes, sk, coins);
    sign_commit(self, signature, message, message_bytes);
    system_expand(&self->system, self->key.system_seed);
    sign_check(self, signature);
    SIGSCOPE_DECLASSIFY(signature->h2, sizeof signature->h2,
                        "h2 is part of the signature, so every verifier knows the hidden parties");
    draw_hidden_parties_var(self->hidden, signature->h2);
    for (size_t first = 0; first < REPETITIONS; first += SGS_LANES) {
        const size_t count = LEAST(SGS_LANES, REPETITIONS - first);
        sign_open(self, signature, first, count);
        sign_hidden_alphas(self, signature, first, count);
    }
}

#endif
