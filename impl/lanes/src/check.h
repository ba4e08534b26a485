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

/* All ones in the bytes numbered `first` and up, for a vector that starts at byte `at`. */
static inline sgs_lanes bytes_from(size_t first, size_t at) {
    typedef uint8_t bytes __attribute__((vector_size(VECTOR_BYTES)));
    const sgs_lanes numbers = sgs_lanes_count(0) * 0x0808080808080808 + 0x0706050403020100;
    return (sgs_lanes)((bytes)numbers >= (uint8_t)LEAST(first - LEAST(first, at), VECTOR_BYTES));
}

/* Fills in the first `count` axes from their halves 1, which never hold party 0 and so need no
 * constants. The halves' sums are `stride` bytes apart. */
static SGS_NOINLINE void check_axes(check_values *out, const uint8_t *epsilon,
                                    const uint8_t *alpha_all, const image *images,
                                    const void *halves, size_t stride, size_t count) {
    SGS_UNROLL_BY(1)
    for (size_t done = 0; done < EQUATIONS; done += VECTOR_BYTES) {
        const size_t at = vector_start(done, EQUATIONS);
        const sgs_lanes all = m_vector(alpha_all, at), past_identity = bytes_from(VARIABLES, at);
        const field_weights weights[2] = {field_weights_of(m_vector(epsilon, at)),
                                          field_weights_of(all)};
        for (size_t k = 0; k < count; k++) {
            const shares *const half = (const shares *)((const uint8_t *)halves + k * stride);
            const uint8_t *const rows = images[k].rows;
            /* Each part of W s is read as if it were whole, and masked. */
            const sgs_lanes w = (m_vector((const uint8_t *)half, at) & ~past_identity) |
                                (m_vector(rows + W_TAIL - VARIABLES, at) & past_identity);
            const sgs_lanes u = m_vector(rows, at), w_and_v[2] = {w, m_vector(rows + V_ROWS, at)};
            const sgs_lanes alpha = field_weighted_sum(weights, &u, 1) ^ m_vector(half->a, at);
            const sgs_lanes beta = field_weighted_sum(weights, w_and_v, 2) ^ m_vector(half->c, at);
            sgs_lanes_write(out->alphas[k][0] + at, EQUATIONS, alpha ^ all);
            sgs_lanes_write(out->alphas[k][1] + at, EQUATIONS, alpha);
            sgs_lanes_write(out->betas[k] + at, EQUATIONS, beta);
        }
    }
}

static void draw_hidden_parties_var(uint16_t hidden[REPETITIONS], const uint8_t h2[HASH_BYTES]) {
    sgs_shake stream;
    sgs_biscuit_expand(&stream, h2, HASH_BYTES);
    for (size_t e = 0; e < REPETITIONS; e++) {
        hidden[e] = (uint16_t)sgs_biscuit_next_hidden_var(&stream);
    }
}

#endif
