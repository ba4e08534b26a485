/* Prints the 85 further values of Helium+LowMC's product polynomial, for a secret key in hex. */
#include <stdio.h>
#include <stdlib.h>

#include "polynomials.h"

int randombytes(unsigned char *out, unsigned long long bytes) {
    (void)out;
    (void)bytes;
    abort();
}

int main(int argc, char **argv) {
    uint8_t sk[SGS_SCHEME_SK_BYTES], witness[SGS_LOWMC_WITNESS_BYTES];
    uint16_t products[SGS_HELIUM_FURTHER_POINTS];
    sgs_rmfe_factors factors;
    if (argc != 2 || strlen(argv[1]) != 2 * sizeof sk) {
        return 2;
    }
    for (size_t i = 0; i < sizeof sk; i++) {
        const char digits[3] = {argv[1][2 * i], argv[1][2 * i + 1]};
        sk[i] = (uint8_t)strtoul(digits, NULL, 16);
    }
    sgs_lowmc_witness(witness, &factors, sk);
    sgs_helium_further_products((uint8_t *)products, &factors);
    for (size_t n = 0; n < SGS_HELIUM_FURTHER_POINTS; n++) {
        printf("%u\n", products[n]);
    }
    return 0;
}
