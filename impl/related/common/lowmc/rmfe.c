#include "lowmc/rmfe.h"

#include "gf256/gf256.h"
#include "views/bit_matrix.h"

enum { SLOTS = SGS_RMFE_SLOTS, SLOT_BITS = 3 * SLOTS, BITS = SGS_RMFE_BITS };

_Static_assert(SLOTS <= 9 && BITS == 3 * (2 * SLOTS - 1), "E must hold a product of two groups");

/* Pairs of an argument and its image. Once reduced, pair n has the image of bit n. */
static uint64_t phi[2 * SLOT_BITS], psi[2 * BITS];

/* The slots of the monomial coefficient * X^power, as a polynomial of the given degree. */
static uint64_t evaluate(uint8_t coefficient, size_t power, size_t degree) {
    uint64_t slots = 0;
    for (size_t n = 0; n < SLOTS; n++) {
        uint8_t value = n < 8 || power == degree ? coefficient : 0;
        for (size_t i = 0; n < 8 && i < power; i++) {
            value = sgs_gf8_mul(value, (uint8_t)n);
        }
        slots |= (uint64_t)value << 3 * n;
    }
    return slots;
}

SGS_BUILDS_FIRST_TABLES static void solve_maps(void) {
    for (size_t power = 0; power < 2 * SLOTS - 1; power++) {
        uint64_t element = UINT64_C(1) << power;
        for (size_t j = 0; j < 3; j++, element = sgs_rmfe_mul(element, SGS_RMFE_ROOT)) {
            const size_t pair = 2 * (3 * power + j);
            psi[pair] = element;
            psi[pair + 1] = evaluate((uint8_t)(1U << j), power, 2 * SLOTS - 2);
            if (power < SLOTS) {
                phi[pair] = evaluate((uint8_t)(1U << j), power, SLOTS - 1);
                phi[pair + 1] = element;
            }
        }
    }
    sgs_bit_rows_reduce_var(phi, SLOT_BITS, 2);
    sgs_bit_rows_reduce_var(psi, BITS, 2);
}

static uint64_t apply(const uint64_t *pairs, size_t bits, uint64_t argument) {
    uint64_t image = 0;
    for (size_t n = 0; n < bits; n++) {
        image ^= pairs[2 * n + 1] & sgs_ct_mask_bit(argument >> n);
    }
    return image;
}

void sgs_rmfe_encode(sgs_rmfe_factors *factors, const uint8_t inputs[SGS_LOWMC_SBOXES]) {
    *factors = (sgs_rmfe_factors){0};
    for (size_t n = 0; n < SGS_LOWMC_SBOXES; n++) {
        const uint64_t *slot = phi + 2 * (3 * (n % SLOTS));
        factors->left[n / SLOTS] ^= apply(slot, 3, inputs[n]);
        factors->right[n / SLOTS] ^= apply(slot, 3, sgs_lowmc_other_factor(inputs[n]));
    }
}

void sgs_rmfe_decode(uint8_t products[SGS_LOWMC_SBOXES],
                     const uint8_t elements[SGS_RMFE_GROUPS * SGS_RMFE_BYTES]) {
    for (size_t group = 0, n = 0; group < SGS_RMFE_GROUPS; group++) {
        uint64_t element = 0;
        memcpy(&element, elements + group * SGS_RMFE_BYTES, SGS_RMFE_BYTES);
        const uint64_t slots = apply(psi, BITS, element);
        for (size_t slot = 0; slot < SLOTS && n < SGS_LOWMC_SBOXES; slot++) {
            products[n++] = slots >> 3 * slot & 7;
        }
    }
}
