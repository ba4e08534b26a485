/* Repeats an audited call in copies of the process: first to find the branches that detours.h
 * describes, with the values marked that may steer them, and then to force their other sides. */
#ifndef SGS_EXPLORING_H
#define SGS_EXPLORING_H

#include "trial.h"

typedef void sgs_repeated_call(sgs_round *round, const sgs_trial *trial);

/* `repeated` makes the audited call, and is repeated in copies. Findings on a detour come between
 * the events "detour", with the branch's `stack`, and "detour_ended", which says if it was
 * `finished`. "scouted" says whether the target `holds_secret` between calls, and whether its state
 * `changes` from one to the next, which only a scout that `is_thorough` finds out. Only such a one
 * marks counters, and what the search saw vary. */
void sgs_explore(sgs_round *round, const sgs_trial *trial, sgs_repeated_call *repeated,
                 bool is_thorough);
/* The secret bytes that the repeated call adds to those kept, even when nothing is forced. */
extern size_t sgs_usually_kept;
/* Before each call. */
void sgs_note_inputs(sgs_round *round, bool with_lengths);
/* Whether the shadow should now mark what sgs_varies() names. */
bool sgs_marks_varying(void);

#endif
