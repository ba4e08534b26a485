#include "exploring.h"
#include "branches.h"
#include "copies.h"
#include "detours.h"
#include "rules.h"
#include "runner.h"
#include "tracker.h"

#include <unistd.h>

/* For which a detour waits, if it has left a secret behind: as many as the search makes. */
enum { MAX_LATER_CALLS = 4200 };

size_t sgs_usually_kept;
static bool seeks_inputs, seeks_varying, seeks_indirect;
static struct {
    sgs_repeated_call *call;
    sgs_round *round;
    const sgs_trial *trial;
} explored;

static void call(void) {
    explored.call(explored.round, explored.trial);
}

/* In a scout the shadow marks no secrets, but the values whose branches are sought. Until there is
 * one, the call runs at the speed of the search. */
static void follow(uint8_t *bytes, size_t size) {
    sgs_tracker_set(bytes, size, true);
    sgs_is_replaying = true;
}

bool sgs_marks_varying(void) {
    return seeks_varying;
}

void sgs_note_inputs(sgs_round *round, bool with_lengths) {
    sgs_is_replaying |= seeks_varying;
    for (size_t i = 0; seeks_inputs && i < round->target->buffer_count; i++) {
        if (sgs_among(round->step->reads, i)) {
            follow(round->buffers[i].bytes, round->buffers[i].size);
            if (with_lengths) {
                follow((uint8_t *)&round->buffers[i].size, sizeof round->buffers[i].size);
            }
        }
    }
}

static void forget(uint8_t *bytes, size_t size) {
    sgs_tracker_set(bytes, size, false);
}

static void forget_secret(uint8_t *bytes, size_t size, size_t source, const void *site) {
    (void)source, (void)site;
    forget(bytes, size);
}

static void follow_secret(uint8_t *bytes, size_t size, size_t source, const void *site) {
    (void)source, (void)site;
    follow(bytes, size);
}

/* What steers a branch after a turn tells another rare condition from the test of a setting. So a
 * copy makes the tries, with every value marked whose branches are forced. */
static void try_with_marks(const sgs_round *round, const sgs_state *before) {
    if (sgs_start_tries(before)) {
        seeks_inputs = sgs_is_stepping = true;
        seeks_varying = seeks_indirect && sgs_option("varies", 0);
        sgs_rules_open(round->target, (sgs_observer){follow_secret, follow});
        call();
        /* What a side has left behind may open code in the next call. */
        if (sgs_has_opened_code() && sgs_state_has_changed(before, true)) {
            sgs_note_raised_words(before); /* That call may lower them again. */
            call();
        }
        sgs_end_if_detour();
        _exit(0);
    }
}

/* A copy notes the branches that the marked values steer. */
static void note_branches(const sgs_round *round, bool with_varying) {
    if (sgs_start_copy()) {
        seeks_inputs = !sgs_counter_round;
        seeks_varying = seeks_inputs && with_varying && seeks_indirect && sgs_option("varies", 0);
        sgs_rules_open(round->target,
                       (sgs_observer){forget_secret, seeks_inputs ? follow : forget});
        call();
        _exit(0);
    }
}

static bool may_be_direct(const sgs_branch *each) {
    return each->turn && !each->tries && !each->turn->is_direct;
}

/* Notes branches and tries their other sides. Returns the state before the call. */
static const sgs_state *scout_call(const sgs_round *round) {
    const sgs_state *before = sgs_state_now();
    note_branches(round, true);
    if (!sgs_counter_round && sgs_any_branch(may_be_direct)) {
        note_branches(round, false);
    }
    try_with_marks(round, before);
    sgs_is_replaying = false;
    call();
    return before;
}

static void scout(const sgs_round *round) {
    const bool holds_secret = sgs_tracker_kept_secrets(round) > 0;
    bool changes = false, has_counters = false;
    sgs_become_scout();
    sgs_is_replaying = false;
    sgs_tracker_forget();
    sgs_rules_open(round->target, (sgs_observer){forget_secret, forget});
    const sgs_state *first = scout_call(round);
    if (seeks_indirect && sgs_state_has_changed(first, true)) {
        const sgs_state *second = sgs_state_now();
        call();
        has_counters = sgs_each_counter(first, second, follow);
        changes = has_counters || sgs_state_has_changed(second, false);
    }
    has_counters |= seeks_indirect && sgs_each_new_rare_counter(follow);
    /* Each counter may guard a side that raises another. Only tries find them, and those end. */
    while (has_counters) {
        sgs_counter_round++;
        scout_call(round);
        has_counters = sgs_each_new_rare_counter(follow);
    }
    sgs_emit("\"event\":\"scouted\",\"holds_secret\":%d,\"changes\":%d", holds_secret, changes);
}

/* Each detour comes back here too, unless it is cut short. */
static void force_sides(const sgs_round *round) {
    const sgs_state *before = sgs_state_now();
    const size_t kept_before = sgs_tracker_kept_secrets(round) + sgs_usually_kept;
    sgs_is_stepping = true;
    call();
    sgs_report_if_secret_is_kept(round);
    bool goes_on =
        sgs_has_opened_code() && (sgs_state_has_changed(before, false) || sgs_needs_next_call() ||
                                  sgs_tracker_kept_secrets(round) > kept_before);
    for (unsigned later = 1; goes_on && later <= MAX_LATER_CALLS; later++) {
        sgs_note_unfinished();
        call();
        /* To count them is slow, so it is done at powers of two. */
        goes_on = later & (later - 1) || sgs_tracker_kept_secrets(round) > kept_before;
    }
    if (goes_on) {
        sgs_note_unfinished();
    }
    sgs_end_if_detour();
}

void sgs_explore(sgs_round *round, const sgs_trial *trial, sgs_repeated_call *repeated,
                 bool is_thorough) {
    explored.call = repeated, explored.round = round, explored.trial = trial;
    seeks_indirect = is_thorough;
    if (sgs_start_copy()) {
        scout(round);
        _exit(0);
    }
    /* In a copy too, so that the target's count of its calls stays true. */
    if (sgs_start_forcing()) {
        force_sides(round);
        _exit(0);
    }
}
