/* Rain on 128 bits, from "Shorter Signatures Based on Tailor-Made Minimalist Symmetric-Key Crypto",
 * in constant time. In GF(2^128), with key k, plaintext p and GF(2)-linear maps M_r:
 *
 *     s_0 = p + k + C_0     t_r = 1 / s_r     s_(r+1) = M_r(t_r) + k + C_(r+1)     q = t_last + k
 */
#ifndef SGS_RAIN_H
#define SGS_RAIN_H

#include "params.h"

#include <stdint.h>

enum { SGS_RAIN_BYTES = 16 };

const uint8_t *sgs_rain_constant(size_t round);

/* Adds M_round(in) to sum. */
void sgs_rain_add_mixed(uint8_t sum[SGS_RAIN_BYTES], size_t round,
                        const uint8_t in[SGS_RAIN_BYTES]);

/* Writes t_0 .. t_(rounds - 1). Returns 0 if some S-box input is zero, else 1. */
int sgs_rain_sbox_outputs(uint8_t *outputs, size_t rounds, const uint8_t key[SGS_RAIN_BYTES],
                          const uint8_t plaintext[SGS_RAIN_BYTES]);

#endif
