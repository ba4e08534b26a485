/* The public system t = A0(s) + A1(s) A2(s), of three affine maps from n to m elements.
 *
 * The parties prove that z = x y, where x = A1(s), y = A2(s) and z = t - A0(s). They evaluate the
 * maps row by row on their shares of s, and only party 0 adds the constants. The variant's a0.h
 * gives the shape of A0.
 */
#ifndef SGS_BISCUIT_SYSTEM_H
#define SGS_BISCUIT_SYSTEM_H

#include <stdbool.h>

#include "a0.h"
#include "vectors.h"

#define SGS_BISCUIT_A0_DRAWN_ROWS (SGS_BISCUIT_EQUATIONS - SGS_BISCUIT_A0_FIXED_ROWS)

typedef struct {
    sgs_mvec x_constant, y_constant, z_constant;
    /* The rows of A1, those of A2, and those of A0 that are not fixed. */
    sgs_nvec rows[2 * SGS_BISCUIT_EQUATIONS + SGS_BISCUIT_A0_DRAWN_ROWS];
} sgs_biscuit_system;

/* x, y and z, or shares of them. */
typedef struct {
    sgs_mvec x, y, z;
} sgs_biscuit_triple;

void sgs_biscuit_system_expand(sgs_biscuit_system *system,
                               const uint8_t seed[SGS_BISCUIT_SEED_BYTES],
                               const uint8_t t[SGS_BISCUIT_EQUATIONS]);

/* The share of x, or of all three, that belongs to a share of s. */
void sgs_biscuit_system_x(const sgs_biscuit_system *system, sgs_mvec *x, const sgs_nvec *s,
                          bool with_constants);
void sgs_biscuit_system_triple(const sgs_biscuit_system *system, sgs_biscuit_triple *triple,
                               const sgs_nvec *s, bool with_constants);

/* Computes x, y and t from s. It uses each row as it is drawn, and so needs little memory. */
void sgs_biscuit_system_evaluate(sgs_mvec *x, sgs_mvec *y, sgs_mvec *t,
                                 const uint8_t seed[SGS_BISCUIT_SEED_BYTES], const sgs_nvec *s);

#endif
