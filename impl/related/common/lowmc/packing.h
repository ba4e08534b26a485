/* A signature ends with elements of E, packed SGS_RMFE_BITS bits each and least significant first.
 * Elsewhere they take SGS_RMFE_BYTES each. `first` counts elements from the start of the packing.
 */
#ifndef SGS_PACKING_H
#define SGS_PACKING_H

#include <stddef.h>
#include <stdint.h>

/* The packing must start as zeros. */
void sgs_pack(uint8_t *packed, size_t first, const uint8_t *elements, size_t count);
void sgs_unpack(uint8_t *elements, size_t count, const uint8_t *packed, size_t first);

/* 1 if no bit is set after the last of `count` elements, else 0. */
int sgs_packing_is_canonical(const uint8_t *packed, size_t count);

#endif
