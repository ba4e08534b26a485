/* Numbered secrets, and the slots through which they reach a timed call.
 *
 * A secret is a stream of random bytes for key generation, and the key made from that stream for
 * signing. Everything that depends on a secret's number happens in sgs_secret_stage(), for a whole
 * batch and ahead of it. Loading a slot then runs the same code on the same addresses for all.
 */
#ifndef SGS_TIMING_SECRETS_H
#define SGS_TIMING_SECRETS_H

#include "target.h"

/* The first draw of these two is all zeros or all ones. The third lends its key's public parts. */
enum { SGS_SECRET_ZEROS, SGS_SECRET_ONES, SGS_SECRET_DONOR };

/* Reads the arguments `op`, `seed`, `keys` (one more than the highest number for signing),
 * `public_draw=CALL,START,END` (call 0 is every call) and `public_sk=START,END`. */
void sgs_secrets_open(sgs_round *round);
/* A multiple of 64. */
size_t sgs_slot_bytes(void);

/* With `splice`, the key's public parts are the donor's. */
void sgs_secret_stage(uint8_t *slot, uint32_t secret, bool splice);
/* Prepares the round for sgs_round_call(). Signing gets a fresh message and fresh coins. */
void sgs_secret_load(const uint8_t *slot);
/* Ends the runner if the last call failed. */
void sgs_secret_check(void);

#endif
