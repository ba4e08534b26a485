/* Runs trials under a platform's tracker, as they are asked for. The second library, if there is
 * one, is the control, which goes last: its findings show that the tracker could still see.
 *
 * With `track` 0 this serves the search for paths. With `searches_preparation`, the first step is
 * audited too, for the paths on which it may leave another state. Only its inputs and secrets are
 * taken to steer those: a library's init is full of counts and hashes that differ from call to
 * call, and that no caller picks. Another process forces the branches of the last step. */
#include "agenda.h"
#include "compared.h"
#include "exploring.h"
#include "findings.h"
#include "kept_state.h"
#include "random.h"
#include "restart.h"
#include "runner.h"
#include "steps.h"
#include "tracker.h"
#include "unowned.h"

#include <inttypes.h>

/* As in sigscope/audit/taint/origins.py. */
enum { ONLY_MARGINS = 2 };

static bool searches_preparation;

static void call_again(sgs_round *round, const sgs_trial *trial) {
    if (searches_preparation) {
        sgs_lead_up(round, trial, SGS_LEADING_STEPS, &(sgs_tally){0, 0});
    }
    sgs_make_last_step(round, trial, 0, &(sgs_tally){0, 0});
}

static bool run_trial(sgs_round *round, const sgs_trial *trial) {
    sgs_tally sum = {0, 0};
    sgs_call_number = 0;
    sgs_set_margins(round, false);
    sgs_trial_start(round, trial);
    sgs_set_margins(round, true);
    if (!trial->restarts && !sgs_lead_up(round, trial, SGS_LEADING_STEPS, &sum)) {
        return false;
    }
    sgs_report_if_secret_is_kept(round);
    const uint64_t leading_up = sum.instructions;
    if (trial->restarts) {
        sgs_restart(round, trial);
    } else if (trial->explores) {
        sgs_explore(round, trial, call_again, !searches_preparation);
    }
    for (uint64_t each = 0; !trial->restarts && !trial->explores && each < trial->calls; each++) {
        sgs_call_number = each;
        sgs_make_last_step(round, trial, each, &sum);
        if (trial->is_checked && !sgs_round_check(round)) {
            return false;
        }
        sgs_report_variation(
            sgs_random_word(sgs_random_word(trial->length, trial->shift), trial->shifted));
        sgs_report_news(true);
    }
    sgs_check_margins();
    sgs_report_if_secret_is_kept(round);
    if (trial->wants_comparisons) {
        sgs_report_comparisons();
    }
    sgs_emit("\"event\":\"ran\",\"instructions\":%" PRIu64 ",\"leading_up\":%" PRIu64
             ",\"unfed\":%" PRIu64,
             sum.instructions, leading_up, sum.unfed);
    return true;
}

void sgs_run_mode(void) {
    const sgs_observer observer = sgs_steps_open();
    const bool tracks = sgs_option_u64("track", 0);
    const uint64_t only_origin = sgs_option_u64("only", 0);
    searches_preparation = sgs_option_u64("searches_preparation", 0);
    sgs_audits_leading_steps = sgs_scouts_leave_last_step = searches_preparation;
    sgs_tracker_open(tracks);
    if (tracks && (!only_origin || only_origin == ONLY_MARGINS)) {
        sgs_margins_open(!only_origin);
    }
    sgs_rules_watch_set_up(observer);
    sgs_prepares_state = true;
    const sgs_target *control = sgs_option("library", 1) ? sgs_tracker_load(1) : NULL;
    if (control) {
        sgs_tracker_set_up(control);
    }
    const sgs_target *target = sgs_tracker_load(0);
    /* Then the search seeks its paths too. */
    sgs_audits_leading_steps |=
        target->step_count > 1 && target->steps[sgs_last_step(target) - 1].may_fail;
    if (sgs_decisions) {
        sgs_emit("\"event\":\"constructor_decides\"");
    }
    sgs_rules_open(target, observer);
    const sgs_snapshot *loaded = sgs_option_u64("restarts", 0) ? sgs_snapshot_take() : NULL;
    sgs_rules_begin_set_up();
    sgs_restart_open(loaded, sgs_tracker_set_up(target));
    sgs_rules_end();
    sgs_report_objects();
    sgs_round *round = sgs_trial_round(target);
    for (const sgs_trial *trial; (trial = sgs_trial_receive(round)) != NULL;) {
        if (!run_trial(round, trial)) {
            return;
        }
    }
    sgs_rules_report();
    sgs_report_marks();
    sgs_report_untaken();
    sgs_tracker_close();
    if (control) {
        sgs_emit("\"event\":\"control\"");
        run_trial(sgs_trial_round(control), &(sgs_trial){.calls = 1});
    }
}
