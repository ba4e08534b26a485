/* The polynomials S and T over E that take each group's factors at the points 0, 1, ..., and their
 * product. The parties evaluate their shares of all three at a public point of K. */
#ifndef SGS_HELIUM_POLYNOMIALS_H
#define SGS_HELIUM_POLYNOMIALS_H

#include "lowmc/parties.h"
#include "views/field.h"

#define SGS_HELIUM_FURTHER_POINTS (SGS_HELIUM_POINTS - SGS_HELIUM_GROUPS)

/* The product at the points that follow the groups', two bytes each. */
void sgs_helium_further_products(uint8_t products[2 * SGS_HELIUM_FURTHER_POINTS],
                                 const sgs_rmfe_factors *factors);

/* Lagrange's weights for eight points, as a map from one bit of each value to each byte of K. */
typedef struct {
    sgs_byte_map maps[SGS_FIELD_BYTES];
} sgs_helium_octet;

typedef struct {
    sgs_helium_octet factors[SGS_CEIL_DIV(SGS_HELIUM_GROUPS, 8)];
    sgs_helium_octet product[SGS_CEIL_DIV(SGS_HELIUM_POINTS, 8)];
} sgs_helium_weights;

void sgs_helium_weights_init(sgs_helium_weights *weights, const uint8_t point[SGS_FIELD_BYTES]);

/* Where a view then holds its shares of S, T and the product at the point. They replace the start
 * of the tape, which has no further use. */
enum {
    SGS_HELIUM_X_AT = 0,
    SGS_HELIUM_Y_AT = 24,
    SGS_HELIUM_Z_AT = 48,
    SGS_HELIUM_VALUES_END = 72
};

void sgs_helium_evaluate(sgs_block *block, const sgs_helium_weights *weights);

#endif
