#include "steps.h"
#include "copies.h"
#include "detours.h"
#include "exploring.h"
#include "findings.h"
#include "kept_state.h"
#include "outputs.h"
#include "random.h"
#include "runner.h"
#include "snapshot.h"
#include "tracker.h"
#include "watch.h"

#include <inttypes.h>

enum { MAX_ORIGINS = 256, CALLERS_OF_AN_ORIGIN = 4, PAGE_BYTES = 4096, SETTING_UP = -1 };

bool sgs_audits_leading_steps, sgs_scouts_leave_last_step;
static bool tracks, watches_state;
static uint64_t only_origin;
static int operation = SETTING_UP;
static bool was_fed;
static const sgs_round *called;

/* The same in each process, wherever the libraries are loaded. */
static uint64_t origin_of(size_t source, const void *site) {
    uintptr_t callers[SGS_SHOWN_DEPTH];
    const size_t depth = source == SGS_FROM_GENERATOR ? sgs_tracker_callers(callers) : 0;
    uint64_t origin = sgs_random_word((uint64_t)operation, source);
    origin = sgs_random_word(origin, source == SGS_FROM_MARK ? (uintptr_t)site % PAGE_BYTES : 0);
    for (size_t i = 0; i < depth && i < CALLERS_OF_AN_ORIGIN; i++) {
        origin = sgs_random_word(origin, callers[i] % PAGE_BYTES);
    }
    return origin | 1;
}

static void report_origin(uint64_t origin, size_t source, const void *site) {
    static uint64_t reported[MAX_ORIGINS];
    size_t i = 0;
    while (i < MAX_ORIGINS && reported[i] && reported[i] != origin) {
        i++;
    }
    if (i < MAX_ORIGINS && !reported[i]) {
        reported[i] = origin;
        sgs_emit("\"event\":\"origin\",\"id\":%" PRIu64
                 ",\"operation\":%d,\"source\":%td,\"stack\":[%s]",
                 origin, operation, (ptrdiff_t)source,
                 sgs_stack_text(source == SGS_FROM_MARK ? (uintptr_t)site : 0));
    }
}

static void taint(uint8_t *bytes, size_t size, size_t source, const void *site) {
    /* That its preparation had a secret does not show that the call gets one. */
    const bool is_given = !called || !sgs_among(called->step->borrows, source);
    if (called && sgs_is_context(called->target, source)) {
        was_fed |= is_given && (!tracks || sgs_tracker_any_secret(bytes, size));
        return;
    }
    was_fed |= is_given && size > 0;
    if (tracks) {
        const uint64_t origin = origin_of(source, site);
        report_origin(origin, source, site);
        if (!only_origin || origin == only_origin) {
            sgs_tracker_set(bytes, size, true);
        } else if (source != SGS_FROM_MARK) {
            sgs_tracker_set(bytes, size, false);
        }
    }
}

static void untaint(uint8_t *bytes, size_t size) {
    if (tracks) {
        sgs_tracker_set(bytes, size, false);
    }
}

/* A generator in static memory may have been seeded by an earlier call. */
static bool made_a_secret(const sgs_round *round) {
    bool made = false;
    for (size_t i = 0; tracks && i < round->target->buffer_count; i++) {
        made |= sgs_among(round->step->writes & round->target->secrets, i) &&
                sgs_tracker_any_secret(round->buffers[i].bytes, round->buffers[i].size);
    }
    return made;
}

static void declassify(uint8_t *bytes, size_t size) {
    sgs_decisions += tracks && sgs_tracker_any_secret(bytes, size);
    untaint(bytes, size);
}

sgs_observer sgs_steps_open(void) {
    tracks = sgs_option_u64("track", 0);
    watches_state = sgs_option_u64("watches_state", 0);
    only_origin = sgs_option_u64("only", 0);
    return (sgs_observer){taint, declassify};
}

/* Of a prepared call. What an earlier call returned is secret again only as the rules say. */
static void call(sgs_round *round, uint64_t limit, sgs_tally *sum) {
    const size_t step = (size_t)(round->step - round->target->steps);
    const bool is_last = sgs_is_at_last_step(round);
    const bool is_left_out = sgs_scouts_leave_last_step && sgs_is_scout() && !sgs_is_detour();
    const bool is_audited = is_last ? !is_left_out : sgs_audits_leading_steps;
    untaint((uint8_t *)round, sizeof *round);
    called = round;
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        if (step == 0 || !sgs_is_context(round->target, i)) {
            untaint(round->buffers[i].bytes, round->target->buffers[i].capacity);
        }
    }
    operation = (int)round->step->operation;
    was_fed = false;
    sgs_prepares_state = !is_last && sgs_option_u64("judges_preparation", 0);
    sgs_has_own_audit = !is_last && !sgs_prepares_state;
    sgs_rules_begin(round);
    /* Anyone may choose the lengths that a verifier gets. A forced one may overrun a buffer, so
     * this is only for a call that has no findings of its own. */
    const bool is_for_state = !is_last || watches_state;
    const bool is_verifier = round->step->may_fail && round->step->reads &&
                             !((round->step->reads | round->step->writes) & round->target->secrets);
    sgs_note_inputs(round, is_for_state && is_verifier);
    sgs_note_call(is_for_state);
    sum->instructions += sgs_tracker_call(round, is_audited, limit);
    if (is_last && tracks) {
        sgs_check_tails(round);
    }
    if (is_last) {
        sgs_weigh_kept_secrets(round);
    }
    sgs_rules_end();
    sum->unfed |= (uint64_t)(!was_fed && !made_a_secret(round)) << step;
}

bool sgs_lead_up(sgs_round *round, const sgs_trial *trial, sgs_leading which, sgs_tally *sum) {
    for (size_t step = 0; step < sgs_last_step(round->target); step++) {
        if (!(which & (round->target->steps[step].may_fail ? SGS_PRELUDE : SGS_NEEDED_STEPS))) {
            continue;
        }
        sgs_trial_prepare_step(round, trial, step, 0);
        call(round, trial->limit, sum);
        if (round->step->must_return && round->status != round->step->returns) {
            sgs_end_if_copy(); /* No call follows a forced failure. */
        }
        sgs_note_unfinished();
        if (!sgs_is_copy() && !sgs_round_check(round)) {
            return false;
        }
    }
    return true;
}

void sgs_make_last_step(sgs_round *round, const sgs_trial *trial, uint64_t number, sgs_tally *sum) {
    const sgs_snapshot *before = watches_state ? sgs_snapshot_take() : NULL;
    sgs_trial_prepare(round, trial, number);
    call(round, trial->limit, sum);
    if (before && sgs_snapshot_differs(before)) {
        watches_state = false;
        sgs_emit("\"event\":\"changed\"");
    }
}

void sgs_report_news(bool counted) {
    if (!sgs_tracker_has_news()) {
        return;
    }
    if (counted) {
        sgs_emit("\"event\":\"news\",\"call\":%" PRIu64, sgs_call_number);
    } else {
        sgs_emit("\"event\":\"news\",\"call\":null");
    }
    sgs_tracker_report_reached();
}

uint64_t sgs_set_up_again(sgs_round *round, uint64_t limit) {
    const uint64_t seed = sgs_option_u64("seed", 0);
    round->step = &round->target->steps[sgs_last_step(round->target)];
    round->operation = SIGSCOPE_SET_UP;
    untaint((uint8_t *)round, sizeof *round);
    called = NULL;
    operation = SETTING_UP;
    sgs_prepares_state = true;
    sgs_has_own_audit = false;
    sgs_random_start(~seed);
    sgs_watch(round->target->index, SGS_SETTING_UP, seed);
    sgs_rules_begin_set_up();
    sgs_note_call(true);
    const uint64_t instructions = sgs_tracker_call(round, true, limit);
    sgs_rules_end();
    if (sgs_is_failed_set_up(round->status)) {
        sgs_end_if_copy();
    }
    return instructions;
}
