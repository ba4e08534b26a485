/* Takes a few traces at each of many public values, and tallies every bit of every sample.
 * sigscope/audit/power/sweep.py is the parent.
 *
 * It receives the values, and then for each the seed of eight secrets. The first is the one that
 * the value was made with, and the last is zero. Each secret has `sweep` traces with fresh masks,
 * 255 at most. A sample is the weight of a *word*: a point's value, or for the distance, its XOR
 * with the value that it replaced.
 *
 * After "points", each value has three events, with a row for each secret and a column for each
 * word:
 *   "ones"     32 bytes: how often each bit was set, in no particular order of the bits
 *   "sums"     32 bits: the sum of the samples
 *   "squares"  32 bits: the sum of their squares
 */
#ifndef SGS_POWER_SWEEP_H
#define SGS_POWER_SWEEP_H

#include "public_inputs.h"
#include "recording.h"

typedef struct {
    const sgs_recording *recording;
    bool has_weight, has_distance;
    /* Makes the reference call of this value and its pilots, and sends "points". */
    void (*lay_out)(sgs_public_choice);
    void (*trace)(uint64_t secret_seed, bool is_zero, uint64_t mask_seed);
} sgs_sweep_calls;

void sgs_sweep(const sgs_sweep_calls *calls);

#endif
