/* Runs a call once with each of many public values, to find those that do something unusual.
 * sigscope/audit/power/scout.py is the parent.
 *
 * A *trait* is something that a call does: an instruction that it reaches, or one of the few
 * outcomes of a choice. A choice is the whole path, the way on from an instruction, or a write that
 * only ever has a few values, as the flag of a branch-free selection does.
 *
 * Calls are numbered from 0. The parent tests call 0 in full, and screens the next `routine` in any
 * case. A trait is *rare* if call 0 lacks it, and fewer than `enough` of those have it.
 *
 * It makes `scouts` calls, and sends three events of 32-bit words:
 *   "reached"  for each instruction that ran, its address and the first call that reached it
 *   "rare"     the first call with each rare outcome
 *   "longest"  the first call with the most instructions
 */
#ifndef SGS_POWER_SCOUT_H
#define SGS_POWER_SCOUT_H

#include <stdint.h>

/* Makes a call under the observer `instruction`. A `mask_salt` but 0 gives it other masks. */
typedef void sgs_scouting_call(uint32_t number, uint64_t mask_salt,
                               void (*instruction)(uint32_t address, uint32_t size));

/* After sgs_recording_open(). */
void sgs_scout(sgs_scouting_call *call);

#endif
