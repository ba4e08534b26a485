/* LowMC with a 129-bit block and key and 4 rounds of 43 S-boxes (that of Picnic3-L1), in constant
 * time. Bits are stored most significant first; the last 7 are ignored on input and zero on output.
 *
 * In GF(8) = GF(2)[w] / (w^3 + w + 1), an S-box is one product. Its input bits s0, s1, s2 are the
 * factor x = s0 + s1 w + s2 w^2, the other factor y is linear in x, and the output in x y.
 */
#ifndef SGS_LOWMC_CIPHER_H
#define SGS_LOWMC_CIPHER_H

#include <stdint.h>

enum { SGS_LOWMC_BYTES = 17, SGS_LOWMC_SBOXES = 172 };

/* y = s0 + s2 w + (s1 + s2) w^2 */
static inline uint8_t sgs_lowmc_other_factor(uint8_t x) {
    return (uint8_t)((x & 5) ^ (x >> 1 & 2) ^ (x << 1 & 4));
}

/* Also records each S-box's x. */
void sgs_lowmc_encrypt(uint8_t ciphertext[SGS_LOWMC_BYTES], uint8_t inputs[SGS_LOWMC_SBOXES],
                       const uint8_t key[SGS_LOWMC_BYTES],
                       const uint8_t plaintext[SGS_LOWMC_BYTES]);

/* The same on one party's shares, with the products given. Only the first party adds the plaintext
 * and the round constants; the others pass NULL, which makes this linear. */
void sgs_lowmc_pass(uint8_t ciphertext[SGS_LOWMC_BYTES], uint8_t inputs[SGS_LOWMC_SBOXES],
                    const uint8_t key[SGS_LOWMC_BYTES], const uint8_t *plaintext,
                    const uint8_t products[SGS_LOWMC_SBOXES]);

#endif
