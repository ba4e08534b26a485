/* Verification, in one pass: both challenges are in the signature, so h1 and h2 ride together. */
#ifndef SGS_LANES_VERIFY_H
#define SGS_LANES_VERIFY_H

#include "check.h"
#include "parties.h"

typedef struct {
    parties parties;
    public_system system;
    sgs_shake epsilons;
    rider h2;
    uint8_t h2_queue[2 * RATE + sizeof(check_values)];
    uint16_t hidden[REPETITIONS];
} verifier;

static SGS_NOINLINE void verify_apply_to_sums(image images[DEPTH + 1], const verifier *self) {
    system_apply(images, &self->system, (const uint8_t *)self->parties.sums, sizeof(tape),
                 DEPTH + 1, ROWS);
}

/* Gives h2 the check values of repetition e, from the sums of its open parties. */
static SGS_NOINLINE void verify_check(verifier *self, const sgs_biscuit_signature *signature,
                                      size_t e) {
    const size_t hidden = self->hidden[e];
    const uint8_t *const hidden_alpha = signature->hidden_alphas[e];
    tape *const sums = self->parties.sums;
    shares *const open = &sums[TOTAL].shares;
    image images[DEPTH + 1];
    if (hidden != 0) {
        field_add(open->s, signature->offsets[e].s, VARIABLES);
        field_add(open->c, signature->offsets[e].c, EQUATIONS);
    }
    verify_apply_to_sums(images, self);
    if (hidden != 0) {
        image_add_constants(&images[TOTAL], open->s, &self->system.constants);
    }

    uint8_t epsilon[EQUATIONS], alpha_all[EQUATIONS];
    sgs_biscuit_squeeze(&self->epsilons, epsilon, EQUATIONS);
    field_add(open->a, hidden_alpha, EQUATIONS);
    field_mul_add(alpha_all, epsilon, images[TOTAL].rows, open->a);

    /* As beta(all) = 0, the hidden party has the beta of the open ones: borrow an axis for it. */
    check_values *const values = (check_values *)rider_reserve(&self->h2, sizeof *values);
    check_axes(values, epsilon, alpha_all, &images[TOTAL], open, 0, 1);
    for (size_t k = 0; k < DEPTH; k++) {
        /* a and c are plain terms of alpha and beta, so the hidden party's values go in there. */
        if (hidden >> k & 1) {
            field_add(sums[k].shares.a, hidden_alpha, EQUATIONS);
            field_add(sums[k].shares.c, values->betas[0], EQUATIONS);
        }
    }
    check_axes(values, epsilon, alpha_all, images, sums, sizeof(tape), DEPTH);
}

static SGS_NOINLINE bool hash_matches(rider *hash, const uint8_t expected[HASH_BYTES]) {
    uint8_t digest[HASH_BYTES];
    rider_finish(hash, digest);
    return memcmp(digest, expected, HASH_BYTES) == 0;
}

static SGS_NOINLINE bool verify(const sgs_biscuit_signature *signature, const uint8_t *message,
                                size_t message_bytes, const sgs_biscuit_public_key *pk) {
    verifier self;
    system_expand(&self.system, pk->system_seed);
    /* The check is of x y + W s + w + t = 0. */
    field_add(self.system.constants.w, pk->t, EQUATIONS);
    draw_hidden_parties_var(self.hidden, signature->h2);
    sgs_biscuit_expand(&self.epsilons, signature->h1, HASH_BYTES);
    sgs_biscuit_h2_start(&self.h2.hash, signature->salt, signature->h1);
    rider_start(&self.h2, self.h2_queue, sizeof self.h2_queue);

    const tree_source source = {.openings = signature->openings, .hidden = self.hidden};
    parties_start(&self.parties, &source, signature->salt, &self.h2, message, message_bytes);
    for (size_t e = 0; e < REPETITIONS; e++) {
        parties_run(&self.parties, self.hidden[e], signature->openings[e].commitment);
        parties_hash_offsets(&self.parties, &signature->offsets[e]);
        verify_check(&self, signature, e);
    }
    return hash_matches(&self.parties.h1, signature->h1) && hash_matches(&self.h2, signature->h2);
}

#endif
