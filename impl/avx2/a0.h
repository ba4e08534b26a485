/* The dense system of Table 3: every row of A0 is drawn from the seed, like those of A1 and A2. */
#ifndef SGS_BISCUIT_A0_H
#define SGS_BISCUIT_A0_H

#include "vectors.h"

#define SGS_BISCUIT_A0_FIXED_ROWS 0

static inline void sgs_biscuit_a0_add_fixed_rows(sgs_mvec *sum, const sgs_nvec *s) {
    (void)sum;
    (void)s;
}

#endif
