/* The canonical system of Table 4 (section 6.1 of the paper): the first n rows of A0 are the
 * identity. They are neither drawn nor stored, and one addition replaces their n inner products,
 * so evaluating the system takes 3m - n rows instead of 3m. */
#ifndef SGS_BISCUIT_A0_H
#define SGS_BISCUIT_A0_H

#include "vectors.h"

#define SGS_BISCUIT_A0_FIXED_ROWS SGS_BISCUIT_VARIABLES

static inline void sgs_biscuit_a0_add_fixed_rows(sgs_mvec *sum, const sgs_nvec *s) {
    /* n <= m, and the zeros after the elements of s leave the other rows alone. */
    sgs_gf256_add(sum->words, s->words, SGS_BISCUIT_N_WORDS);
}

#endif
