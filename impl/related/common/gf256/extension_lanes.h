/* Linear combinations, with public weights in the extension field, of every party's shares at once.
 *
 * An element of the extension is SGS_EXT_BYTES rows, in one of two bases. In the stored basis the
 * rows are its bytes. In the tower basis they are its coordinates over GF(2^8): it is the sum of
 * lift(row c) Y^c. There a weight times a lifted byte is one product in GF(2^8) for each row, and
 * no share is ever lifted. To multiply a whole element by w, combine its tower rows with the
 * weights w Y^c.
 */
#ifndef SGS_EXTENSION_LANES_H
#define SGS_EXTENSION_LANES_H

#include "gf256/bytes.h"
#include "gf256/extension.h"

#define SGS_EXT_MAX_WEIGHTS 384

/* Public weights in the tower basis. Weight k is in lane k % SGS_BYTE_LANES of its vectors. */
typedef struct {
    sgs_bytes coordinates[SGS_EXT_BYTES][SGS_BYTE_VECTORS(SGS_EXT_MAX_WEIGHTS)];
} sgs_ext_weights;

/* Takes at most SGS_EXT_MAX_WEIGHTS values. */
void sgs_ext_weights_init(sgs_ext_weights *weights, const sgs_ext *values, size_t count);

/* The weights factor * Y^c. */
static inline void sgs_ext_multiplier(sgs_ext values[SGS_EXT_BYTES], sgs_ext factor) {
    for (size_t c = 0; c < SGS_EXT_BYTES; c++, factor = sgs_ext_mul_y(factor)) {
        values[c] = factor;
    }
}

/* Adds weight[first + k] * lift(rows[k * stride]), for all k < count, to a sum in the tower basis.
 * The weights steer addresses; the rows may be secret. */
void sgs_ext_lanes_combine(sgs_bytes sum[SGS_EXT_BYTES], const sgs_ext_weights *weights,
                           size_t first, const sgs_bytes *rows, size_t stride, size_t count);

/* Changes of basis. The output may be the input. */
void sgs_ext_lanes_to_tower(sgs_bytes tower[SGS_EXT_BYTES], const sgs_bytes stored[SGS_EXT_BYTES]);
void sgs_ext_lanes_from_tower(sgs_bytes stored[SGS_EXT_BYTES],
                              const sgs_bytes tower[SGS_EXT_BYTES]);

/* The sum of all lanes of an element in the stored basis. */
sgs_ext sgs_ext_lanes_sum(const sgs_bytes stored[SGS_EXT_BYTES]);

#endif
