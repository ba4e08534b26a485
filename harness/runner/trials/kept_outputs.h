/* A target may keep a copy of a public output, such as its public key, for its later calls. */
#ifndef SGS_KEPT_OUTPUTS_H
#define SGS_KEPT_OUTPUTS_H

#include "round.h"

/* After a call that leads up to the audited one, for each stretch of static data: makes public
 * what that holds of the call's public outputs. */
void sgs_declassify_kept_outputs(const sgs_round *round, const uint8_t *data, size_t size);

#endif
