/* LowMC on shares, for a block of parties at once.
 *
 * A tape starts with the shares of the key and of each group's product. From them a party derives
 * its share of the ciphertext, at SGS_OUTPUT_AT, and its shares of the S-box inputs. Those stay
 * transposed, as the rows of the SGS_LOWMC_INPUT_COLUMNS columns from SGS_LOWMC_INPUTS_COLUMN on.
 * params.h defines these two, and SGS_LOWMC_INPUT_BIT(t): where in the rows input bit t lies.
 */
#ifndef SGS_LOWMC_PARTIES_H
#define SGS_LOWMC_PARTIES_H

#include "lowmc/rmfe.h"
#include "views/views.h"

#define SGS_LOWMC_WITNESS_BYTES (SGS_LOWMC_BYTES + SGS_RMFE_GROUPS * SGS_RMFE_BYTES)

/* What the plaintext and the round constants add to the first party's results. */
typedef struct {
    uint8_t rows[8 * SGS_LOWMC_INPUT_COLUMNS + SGS_LOWMC_BYTES];
} sgs_lowmc_constants;

void sgs_lowmc_constants_init(sgs_lowmc_constants *constants,
                              const uint8_t plaintext[SGS_LOWMC_BYTES]);

/* What the starts of the tapes must sum to, and the factors of those products. */
void sgs_lowmc_witness(uint8_t witness[SGS_LOWMC_WITNESS_BYTES], sgs_rmfe_factors *factors,
                       const uint8_t sk[SGS_SCHEME_SK_BYTES]);

/* Runs the parties of a repetition's block number `index`. */
void sgs_lowmc_run(sgs_block *block, size_t index, const sgs_lowmc_constants *constants);

/* From one party's bytes of the input rows to each S-box's x. */
void sgs_lowmc_gather_inputs(uint8_t inputs[SGS_LOWMC_SBOXES], const uint8_t *rows);

#endif
