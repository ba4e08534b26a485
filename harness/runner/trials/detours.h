/* Examines code that no input reached, behind a branch whose outcome nobody can rule out: one that
 * depends on a secret, a declassified value, the bytes of an input, a count of the calls so far, or
 * any value that the search saw vary.
 *
 * A scout, which is a copy of the process, repeats a call to find such branches. At each, a further
 * copy takes the other side: a detour. If no tracked call took that side, or it comes to code that
 * never ran, the call is tracked once more and the detour is taken with its secrets. It reports
 * from there to the end of the call, and through later calls if it has left a state behind. The
 * detours of a call share as many instructions of known code as the option `following` says. Such a
 * branch in the new code of a detour has a detour of its own, within the first.
 *
 * Some code lies behind a branch that must go one way many times, as after a comparison of digests
 * or the last of some retries. So a detour may also hold a branch to one side, until it comes to
 * code that no other has come to, or release it after some number of rounds. Other code lies behind
 * a turn in a later round of a loop, so a detour may wait for that too. Each case of a jump table
 * is a side of its own. A hold or a later round that opens nothing is still tracked briefly, since
 * its variables may hold secrets that they did not in other rounds, or for other callers. A
 * selection opens no code, so each of its rounds is turned, even if it went both ways.
 *
 * This file decides where to turn, and agenda.h how often. A platform's tracker tells it what runs,
 * and makes the turns. */
#ifndef SGS_DETOURS_H
#define SGS_DETOURS_H

#include "branches.h"
#include "compared.h"
#include "jump_tables.h"
#include "round.h"

/* What is asked of the tracker: to keep the shadow up to date; and to keep it in step with the
 * registers at each branch, and call sgs_turns_at() there. */
extern bool sgs_is_replaying, sgs_is_stepping;

/* A 32-bit core `splits_comparisons` of 64 bits into two branches, and a detour must pass both. */
void sgs_detours_open(bool splits_comparisons);

/* A selection is known if tracked calls gave it both outcomes. A known clamp is one that picks the
 * lesser or greater of two public numbers, as in clamps.h. */
typedef enum { SGS_NOT_KNOWN, SGS_KNOWN_SELECTION, SGS_KNOWN_CLAMP } sgs_knowledge;

/* After a conditional branch or a selection of the target's that the shadow steers. `depth` counts
 * the calls in progress, tail calls too. `sides` has bit 1 for a jump or a true lane, and bit 0 for
 * the opposite. */
void sgs_note_side(uintptr_t instruction, size_t depth, unsigned lanes, sgs_knowledge known,
                   unsigned sides);
/* The same for a jump through a table. */
void sgs_note_cases(const sgs_jump_table *table, size_t depth);
/* After a function has returned to this depth. If the first is true, the second takes the register
 * of its result. */
bool sgs_awaits_result(size_t depth);
void sgs_note_result(size_t depth, const uint64_t *result);
/* After any conditional branch, while stepping. True in a copy that is to take the other side. */
bool sgs_turns_at(uintptr_t instruction);
/* In that copy: the outcomes to give a vector, with a bit for each lane. */
uint64_t sgs_wanted_lanes(void);
/* In that copy too, for sgs_turning_value(). */
sgs_turned_value sgs_wanted_value(void);
/* Before a jump may be turned. If the first is true, the second takes what it has compared. */
bool sgs_awaits_operands(uintptr_t instruction);
void sgs_note_operands(const sgs_comparison_row *row);
/* Like sgs_turns_at(), for a jump at which that was false. */
bool sgs_holds_at(uintptr_t instruction, bool has_jumped);
/* After any other jump, while stepping. Not 0 in a copy that is to go there instead. */
uintptr_t sgs_case_to_take(uintptr_t jump);
/* On a detour, before some instructions run.
 * `never_ran` says that their block starts in code of the target that no audited call reached. */
void sgs_detour_step(uintptr_t address, size_t depth, bool never_ran, uint64_t instructions);
/* On a detour, after a jump that is more than the skip of a selection. */
void sgs_detour_jump(uintptr_t aim);
/* After a turn that no tracked call made. It counts as new code, wherever it leads. */
void sgs_note_new_side(void);
/* On a detour, after a branch or a choice of known code has by itself gone as in no tracked call.
 */
void sgs_note_untaken_side(uintptr_t instruction);
/* Before a call. If it is made for what it `leaves`, a side that changes the state is seen out. */
void sgs_note_call(bool leaves);
/* When a call has returned. A detour that does not say so was cut short. */
void sgs_note_return(void);

/* Else it just ends at what it cannot follow: no input leads there, or a second set-up does. */
bool sgs_is_refusable(void);
bool sgs_is_copy(void);
bool sgs_is_detour(void);
/* Then the shadow marks no secrets. */
bool sgs_is_scout(void);
/* Then its calls reach no code. */
bool sgs_is_detour_or_scout(void);
/* Whether what this process sees now is a finding. */
bool sgs_sights_count(void);
/* Before what a detour must not do, or cannot follow. */
void sgs_end_if_detour(void);
/* Before a new finding is reported. One at the forced branch itself may only show that its loop was
 * made to pass the end of a public string. That detour starts again, with narrowed margins. */
void sgs_restart_if_overrun(uintptr_t instruction);
/* Before a fault is reported. No input has caused one that a copy meets. */
void sgs_end_if_copy(void);

#endif
