/* A set-up runs once, and a first call may do what no later one does, so no repeated call meets
 * their branches. Nor does it meet those of a key generation that may leave a state for it. So a
 * copy of the process puts the target's memory back as it was when it was loaded, and starts again.
 */
#ifndef SGS_RESTART_H
#define SGS_RESTART_H

#include "snapshot.h"
#include "trial.h"

void sgs_restart_open(const sgs_snapshot *as_loaded, uint64_t set_up_instructions);
/* Makes the trial's calls the first, and explores all its steps if the trial says so. The event
 * "restarted" follows them all, with the `instructions` of the set-up, whether what leads up
 * to the call `leaves_state` for it, and whether it `is_special`, as it may be unlike later calls.
 * There is none if the target could not start again, or has crashed. */
void sgs_restart(sgs_round *round, const sgs_trial *trial);

#endif
