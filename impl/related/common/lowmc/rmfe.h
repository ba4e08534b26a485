/* A reverse multiplication-friendly embedding: one product in a field E stands for the products of
 * a group of S-boxes. There are linear maps phi and psi with psi(phi(x) phi(y)) = x y, slot by
 * slot.
 *
 * An element of E is f(X) for a polynomial f over GF(8). Slot n holds f(n), and a ninth slot holds
 * the leading coefficient. params.h defines
 *
 *     SGS_RMFE_SLOTS                 S-boxes in a group, at most 9
 *     SGS_RMFE_BITS, SGS_RMFE_TAIL   E = GF(2)[X] / (X^bits + tail), with bits = 3 (2 slots - 1)
 *     SGS_RMFE_ROOT                  the element of E that stands for w
 */
#ifndef SGS_RMFE_H
#define SGS_RMFE_H

#include "lowmc/cipher.h"
#include "lowmc/small_field.h"
#include "params.h"

#define SGS_RMFE_GROUPS SGS_CEIL_DIV(SGS_LOWMC_SBOXES, SGS_RMFE_SLOTS)
#define SGS_RMFE_BYTES SGS_CEIL_DIV(SGS_RMFE_BITS, 8)

/* Each group's phi(x) and phi(y). */
typedef struct {
    uint64_t left[SGS_RMFE_GROUPS], right[SGS_RMFE_GROUPS];
} sgs_rmfe_factors;

static inline uint64_t sgs_rmfe_mul(uint64_t a, uint64_t b) {
    return sgs_small_field_mul(a, b, SGS_RMFE_BITS, SGS_RMFE_TAIL);
}

void sgs_rmfe_encode(sgs_rmfe_factors *factors, const uint8_t inputs[SGS_LOWMC_SBOXES]);

/* Applies psi to each group's element. */
void sgs_rmfe_decode(uint8_t products[SGS_LOWMC_SBOXES],
                     const uint8_t elements[SGS_RMFE_GROUPS * SGS_RMFE_BYTES]);

#endif
