/* The multiplication check, for a set S of parties with the sum of their shares (s, a, c):
 *
 *     alpha(S) = epsilon (U s) + a
 *     beta(S)  = alpha(all) (V s) + epsilon (W s) + c         the paper's v
 *
 * A set that holds party 0 also has the offsets and the constants. Both values add over disjoint
 * sets, and beta(all) = 0.
 */
#ifndef SGS_LANES_CHECK_H
#define SGS_LANES_CHECK_H

#include "system.h"

/* What a repetition gives h2. On axis k, half 1 is the parties whose number has bit k set. */
typedef struct {
    uint8_t alphas[DEPTH][2][EQUATIONS];
    uint8_t betas[DEPTH][EQUATIONS]; /* the same for both halves */
} check_values;

SGS_INLINE void check_alpha(uint8_t *alpha, const uint8_t *epsilon, const image *value,
                            const shares *sum) {
    field_mul_add(alpha, epsilon, value->maps.u, sum->a);
}

SGS_INLINE void check_beta(uint8_t *beta, const uint8_t *epsilon, const uint8_t *alpha_all,
                           const image *value, const shares *sum) {
    uint8_t partial[EQUATIONS];
    field_mul_add(partial, epsilon, value->maps.w, sum->c);
    field_mul_add(beta, alpha_all, value->maps.v, partial);
}

/* Fills in axis k from its half 1, which never holds party 0 and so needs no constants. */
SGS_INLINE void check_axis(check_values *out, size_t k, const uint8_t *epsilon,
                           const uint8_t *alpha_all, const image *value, const shares *half) {
    check_alpha(out->alphas[k][1], epsilon, value, half);
    field_sum(out->alphas[k][0], out->alphas[k][1], alpha_all, EQUATIONS);
    check_beta(out->betas[k], epsilon, alpha_all, value, half);
}

static void draw_hidden_parties_var(uint16_t hidden[REPETITIONS], const uint8_t h2[HASH_BYTES]) {
    sgs_shake stream;
    sgs_biscuit_expand(&stream, h2, HASH_BYTES);
    for (size_t e = 0; e < REPETITIONS; e++) {
        hidden[e] = (uint16_t)sgs_biscuit_next_hidden_var(&stream);
    }
}

#endif
