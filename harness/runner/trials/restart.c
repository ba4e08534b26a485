#include "restart.h"
#include "agenda.h"
#include "copies.h"
#include "detours.h"
#include "exploring.h"
#include "findings.h"
#include "runner.h"
#include "steps.h"
#include "tracker.h"

#include <inttypes.h>
#include <unistd.h>

static const sgs_snapshot *loaded, *rewound;
static uint64_t set_up_limit;
static bool has_started, is_unlike_later_calls;

void sgs_restart_open(const sgs_snapshot *as_loaded, uint64_t set_up_instructions) {
    loaded = as_loaded;
    set_up_limit = 2 * set_up_instructions + SGS_LONGEST_DETOUR;
}

static void rewind_target(void) {
    if (!loaded || !sgs_tracker_rewind() || !sgs_snapshot_put_back(loaded)) {
        _exit(0);
    }
}

static void lead_up(sgs_round *round, const sgs_trial *trial) {
    sgs_lead_up(round, trial, trial->loads_keys ? SGS_PRELUDE : SGS_LEADING_STEPS,
                &(sgs_tally){0, 0});
}

/* A first call that changes nothing is like any other, unless it is led up to in another way. */
static bool is_worth_calling(void) {
    return is_unlike_later_calls || (sgs_is_detour() && sgs_snapshot_differs(rewound));
}

static void go_on(sgs_round *round, const sgs_trial *trial) {
    const bool is_starting = !has_started;
    if (is_starting) {
        has_started = true;
        sgs_set_up_again(round, set_up_limit);
        sgs_note_unfinished();
        lead_up(round, trial);
    }
    if (is_worth_calling()) {
        sgs_make_last_step(round, trial, 0, &(sgs_tally){0, 0});
        /* No other trial has met the later calls of such a process. */
        if (is_starting && trial->loads_keys) {
            sgs_note_unfinished();
            sgs_make_last_step(round, trial, 1, &(sgs_tally){0, 0});
        }
    } else {
        sgs_note_return();
        sgs_end_if_detour();
    }
}

void sgs_restart(sgs_round *round, const sgs_trial *trial) {
    if (!sgs_start_copy()) {
        return;
    }
    if (trial->loads_keys) {
        sgs_lead_up(round, trial, SGS_NEEDED_STEPS, &(sgs_tally){0, 0});
    }
    sgs_audits_leading_steps = sgs_is_restarted = true;
    rewind_target();
    const size_t kept_before = sgs_tracker_kept_secrets(round);
    /* This also shows which of their code and sides are nothing new. */
    const uint64_t instructions = sgs_set_up_again(round, set_up_limit);
    const sgs_snapshot *after_set_up = sgs_snapshot_take();
    lead_up(round, trial);
    const bool leaves_state = sgs_snapshot_differs(after_set_up);
    sgs_report_news(false);
    const sgs_snapshot *before_call = sgs_snapshot_take();
    sgs_make_last_step(round, trial, 0, &(sgs_tally){0, 0});
    is_unlike_later_calls = trial->loads_keys || sgs_snapshot_differs(before_call);
    while (sgs_call_number + 1 < trial->calls) {
        sgs_make_last_step(round, trial, ++sgs_call_number, &(sgs_tally){0, 0});
    }
    sgs_report_news(true);
    if (trial->explores) {
        const size_t kept = sgs_tracker_kept_secrets(round);
        sgs_usually_kept = kept > kept_before ? kept - kept_before : 0;
        rewind_target();
        rewound = sgs_snapshot_take();
        if (is_unlike_later_calls) {
            sgs_force_rare_sides_again();
        }
        sgs_explore(round, trial, go_on, false);
    }
    sgs_emit("\"event\":\"restarted\",\"instructions\":%" PRIu64
             ",\"is_special\":%d,\"leaves_state\":%d",
             instructions, is_unlike_later_calls, leaves_state);
    sgs_rules_report();
    sgs_report_marks();
    _exit(0);
}
