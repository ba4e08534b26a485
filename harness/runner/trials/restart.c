#include "restart.h"
#include "agenda.h"
#include "copies.h"
#include "detours.h"
#include "exploring.h"
#include "runner.h"
#include "steps.h"
#include "tracker.h"

#include <inttypes.h>
#include <unistd.h>

static const sgs_snapshot *loaded, *rewound;
static uint64_t set_up_limit;
static bool has_started, first_call_changes_state;

void sgs_restart_open(const sgs_snapshot *as_loaded, uint64_t set_up_instructions) {
    loaded = as_loaded;
    set_up_limit = 2 * set_up_instructions + SGS_LONGEST_DETOUR;
}

static void rewind_target(void) {
    if (!loaded || !sgs_tracker_rewind() || !sgs_snapshot_put_back(loaded)) {
        _exit(0);
    }
}

/* Returns the instructions of the set-up. */
static uint64_t start(sgs_round *round, const sgs_trial *trial) {
    const uint64_t instructions = sgs_set_up_again(round, set_up_limit);
    if (sgs_is_detour()) {
        sgs_note_unfinished();
    }
    sgs_lead_up(round, trial, &(sgs_tally){0, 0});
    return instructions;
}

/* A first call that changes nothing is like any other, unless a detour has led up to it. */
static bool is_worth_calling(void) {
    return first_call_changes_state || (sgs_is_detour() && sgs_snapshot_differs(rewound));
}

static void go_on(sgs_round *round, const sgs_trial *trial) {
    if (!has_started) {
        has_started = true;
        start(round, trial);
    }
    if (is_worth_calling()) {
        sgs_make_last_step(round, trial, 0, &(sgs_tally){0, 0});
    } else {
        sgs_note_return();
        sgs_end_if_detour();
    }
}

void sgs_restart(sgs_round *round, const sgs_trial *trial) {
    if (!sgs_start_copy()) {
        return;
    }
    sgs_audits_leading_steps = sgs_is_restarted = true;
    rewind_target();
    const size_t kept_before = sgs_tracker_kept_secrets(round);
    /* This also shows which of their code and sides are nothing new. */
    const uint64_t instructions = start(round, trial);
    const sgs_snapshot *before_call = sgs_snapshot_take();
    sgs_make_last_step(round, trial, 0, &(sgs_tally){0, 0});
    first_call_changes_state = sgs_snapshot_differs(before_call);
    sgs_emit("\"event\":\"restarted\",\"instructions\":%" PRIu64 ",\"changes\":%d", instructions,
             first_call_changes_state);
    if (trial->explores) {
        const size_t kept = sgs_tracker_kept_secrets(round);
        sgs_usually_kept = kept > kept_before ? kept - kept_before : 0;
        rewind_target();
        rewound = sgs_snapshot_take();
        if (first_call_changes_state) {
            sgs_force_rare_sides_again();
        }
        sgs_explore(round, trial, go_on, false);
    }
    sgs_rules_report();
    sgs_report_marks();
    _exit(0);
}
