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
 * It receives the public values, makes a call with each, and sends these events:
 *   "reached"    for each instruction that ran, its address and the first call that reached it
 *   "constants"  for each write that only ever had one value, its address and that value
 *   "rare"       the first call with each rare outcome
 *   "lengths"    for each call, its instructions, its writes, and the instructions before it
 *
 * The last has words of 64 bits, and the others of 32. A call that takes over `most_instructions`,
 * if that is given, counts as one that hangs.
 */
#ifndef SGS_POWER_SCOUT_H
#define SGS_POWER_SCOUT_H

#include "public_inputs.h"

typedef void sgs_instruction_observer(uint32_t address, uint32_t size);

/* Makes the calls that lead up to the last, and then that one. A `mask_salt` but 0 gives them other
 * masks. */
typedef void sgs_scouting_call(sgs_public_choice, uint64_t mask_salt,
                               sgs_instruction_observer *earlier, sgs_instruction_observer *last);

/* After sgs_recording_open(). */
void sgs_scout(sgs_scouting_call *call);

#endif
