/* What chooses the public values of a call. sigscope/audit/power/public_choices.py is the parent.
 */
#ifndef SGS_POWER_PUBLIC_INPUTS_H
#define SGS_POWER_PUBLIC_INPUTS_H

#include "round.h"

typedef struct {
    uint64_t seed;
    uint64_t pattern; /* if not 0, one more than a word that fills the random public inputs */
} sgs_public_choice;

/* Receives a count and that many choices. The caller frees them. */
sgs_public_choice *sgs_receive_public_choices(uint32_t *count);

/* Fills the public inputs of the step that is prepared. */
void sgs_fill_public_inputs(sgs_round *round, sgs_public_choice choice);

#endif
