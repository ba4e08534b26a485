#define _GNU_SOURCE
#include "detours.h"
#include "branches.h"
#include "compared.h"
#include "copies.h"
#include "findings.h"
#include "native_marks.h"
#include "rules.h"
#include "runner.h"
#include "tracker.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_TRIES = 256 };
/* In instructions: what any detour may spend in known code at a stretch, and in new code. */
enum { LEAST_PATIENCE = 200000, LONGEST_DETOUR = 20000000 };
/* The halves of a split comparison lie in one function, at most this many instructions apart. */
enum { SECOND_HALF_WITHIN = 8 };
enum { BOTH_SIDES = 3 };

bool sgs_is_replaying, sgs_is_stepping;
static bool is_copy, is_scout, has_met_new_code;
static bool has_split_comparisons, is_trying, is_past_second_half, is_first_try;
static const sgs_state *before_scouted_call;
static sgs_branch *detour;
static bool is_in_new_code, is_in_new_block;
static size_t depth_of_new_code, depth_of_turn, depth_of_steering;
static uint64_t detour_instructions, since_new_code, meetings;
/* In instructions: of known code at a stretch, and in all. */
static uint64_t patience = LEAST_PATIENCE, longest = LEAST_PATIENCE;

void sgs_detours_open(bool splits_comparisons) {
    has_split_comparisons = splits_comparisons;
    sgs_branches_open();
    sgs_kept_state_open();
}

static bool awaits_second_half(void) {
    return has_split_comparisons && detour->way == SGS_TURN && !is_past_second_half &&
           detour_instructions <= SECOND_HALF_WITHIN;
}

/* What a rare side does may depend on the round of a loop, as on the slot whose key matches. */
static void note_later_turn(const sgs_branch *first) {
    const unsigned earlier = sgs_meet_branch(first, SGS_NOTING);
    if (earlier && earlier <= SGS_LATER_TURNS && first->sides != BOTH_SIDES) {
        sgs_branch *later = sgs_note_branch(first->instruction, SGS_LATER_TURN + earlier, detour);
        if (later) {
            later->first_turn = first;
        }
    }
}

void sgs_note_side(uintptr_t instruction, size_t depth, bool is_jump, bool has_jumped) {
    depth_of_steering = depth;
    if (detour && is_trying && awaits_second_half()) {
        detour->second_half = instruction;
        return;
    }
    if (detour ? !is_trying || !is_in_new_code || !detour->opens_code : is_trying) {
        return;
    }
    /* Known code that new code calls, such as a comparison, matters only for where it leads. */
    if (!detour || is_in_new_block) {
        sgs_branch *noted = sgs_note_branch(instruction, SGS_TURN, detour);
        if (!noted || noted->within != detour) {
            return;
        }
        is_jump &= !noted->sides;
        noted->sides |= has_jumped ? 2 : 1;
        note_later_turn(noted);
    }
    if (is_jump) {
        sgs_note_branch(instruction, SGS_HOLD_UNTAKEN, detour);
        sgs_note_branch(instruction, SGS_HOLD_TAKEN, detour);
    }
}

/* No bit flows into a status, but the branches that chose it may have gone another way. */
void sgs_note_result(size_t depth, const uint64_t *result) {
    if (is_trying && depth < depth_of_steering) {
        depth_of_steering = depth;
        if (!sgs_tracker_is_address(*result)) {
            sgs_tracker_set(result, sizeof(uint32_t), true);
        }
    }
}

static bool is_hold(const sgs_branch *each) {
    return each->way == SGS_HOLD_UNTAKEN || each->way == SGS_HOLD_TAKEN;
}

static size_t *tries_like(const sgs_branch *each) {
    return &sgs_work->tries[each->first_turn ? 2 : is_hold(each)][each->within != NULL]
                           [each->needs_counters];
}

static bool is_rare_side(const sgs_branch *each) {
    return each->sides != BOTH_SIDES && each->opens_code;
}

static bool is_untried(const sgs_branch *each) {
    return !each->is_tried &&
           (each->first_turn ? is_rare_side(each->first_turn) : each->sides != BOTH_SIDES);
}

/* An earlier try did not see the branches behind it that the newest counters steer. */
static bool awaits_try(const sgs_branch *each) {
    return is_untried(each) ? *tries_like(each) < MAX_TRIES
                            : each->opens_code && each->counter_round < sgs_counter_round;
}

static bool awaits_forcing(const sgs_branch *each) {
    return is_rare_side(each) && !each->is_forced;
}

/* The others share an allowance of their own. Forced states breed them, and many never end. */
static bool is_plain(const sgs_branch *each) {
    return each->way == SGS_TURN && !each->within;
}

static bool awaits_plain_forcing(const sgs_branch *each) {
    return awaits_forcing(each) && is_plain(each);
}

static bool awaits_forcing_here(const sgs_branch *each) {
    return awaits_forcing(each) && each->within == detour;
}

static bool any_branch(bool (*is_wanted)(const sgs_branch *each)) {
    return sgs_count_branches(is_wanted) > 0;
}

/* fork() would run the target's handlers, and wait for locks that its threads hold. */
bool sgs_start_copy(void) {
    const long copy = syscall(SYS_fork);
    if (copy < 0) {
        sgs_fail("cannot start a process: %s", strerror(errno));
    }
    if (copy == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (!is_copy) { /* The runner's handler would blame the target for a forced crash. */
            signal(SIGSEGV, SIG_DFL);
        }
        is_copy = true;
        return true;
    }
    while (waitpid((pid_t)copy, NULL, 0) < 0 && errno == EINTR) {
    }
    return false;
}

static bool start_detour(sgs_branch *from) {
    if (!sgs_start_copy()) {
        return false;
    }
    detour = from;
    detour->is_unfinished = detour->is_cut_short = is_past_second_half = false;
    detour_instructions = since_new_code = meetings = 0;
    return true;
}

static bool try_other_side(sgs_branch *met) {
    if (is_first_try && met->way != SGS_TURN) {
        detour->has_deferred = true;
        return false;
    }
    *tries_like(met) += !met->is_tried;
    met->is_tried = true;
    met->counter_round = sgs_counter_round;
    met->has_deferred = false;
    /* Holds and later turns within it wait for a second try, or its own path would count as their
     * find. */
    for (int pass = 0; pass <= met->has_deferred; pass++) {
        if (start_detour(met)) {
            is_first_try = pass == 0;
            return true;
        }
    }
    if (!detour && !any_branch(awaits_try)) {
        _exit(0);
    }
    return false;
}

static uint64_t share_of_work_left(bool plain) {
    const uint64_t granted = sgs_option_u64("following", 0) + (plain ? 0 : LONGEST_DETOUR);
    const uint64_t spent = sgs_work->followed[plain], left = granted > spent ? granted - spent : 0;
    const size_t plain_sides = sgs_count_branches(awaits_plain_forcing);
    const size_t sides = plain ? plain_sides : sgs_count_branches(awaits_forcing) - plain_sides;
    return sides && left / sides > LEAST_PATIENCE ? left / sides : LEAST_PATIENCE;
}

static bool force_other_side(sgs_branch *met) {
    const uint64_t share = share_of_work_left(is_plain(met));
    met->is_forced = true;
    sgs_emit("\"event\":\"detour\",\"stack\":[%s]", sgs_stack_text(met->instruction));
    if (start_detour(met)) {
        patience = share;
        longest = share + (met->within ? 0 : LONGEST_DETOUR);
        return true;
    }
    sgs_emit("\"event\":\"detour_ended\",\"finished\":%d",
             !met->is_unfinished && !met->is_cut_short);
    if (!detour && !any_branch(awaits_forcing)) {
        _exit(0);
    }
    return false;
}

/* The detour goes both ways from here. */
static bool turn_at_second_half(void) {
    const bool was_unfinished = detour->is_unfinished;
    is_past_second_half = true;
    if (sgs_start_copy()) {
        return true;
    }
    detour->is_cut_short = detour->is_unfinished;
    detour->is_unfinished = was_unfinished;
    return false;
}

/* True in a copy that has become the detour of this branch. */
static bool starts_detour(sgs_branch *met) {
    if (!met || met->within != detour) {
        return false;
    }
    return is_scout ? awaits_try(met) && try_other_side(met)
                    : awaits_forcing(met) && force_other_side(met);
}

bool sgs_turns_at(uintptr_t instruction) {
    if (detour && instruction == detour->second_half && awaits_second_half()) {
        return turn_at_second_half();
    }
    sgs_branch *first = sgs_branch_at(instruction, SGS_TURN);
    const unsigned earlier = first ? sgs_meet_branch(first, SGS_TURNING) : 0;
    return starts_detour(first) ||
           (earlier && earlier <= SGS_LATER_TURNS &&
            starts_detour(sgs_branch_at(instruction, SGS_LATER_TURN + earlier)));
}

static bool is_holding(void) {
    return detour && is_hold(detour) && (!detour->opens_code || meetings < detour->meetings);
}

bool sgs_holds_at(uintptr_t instruction, bool has_jumped) {
    const bool is_held = is_holding()
                             ? instruction == detour->instruction &&
                                   sgs_branch_at(instruction, detour->way) == detour
                             : starts_detour(sgs_branch_at(instruction, SGS_HOLD_UNTAKEN)) ||
                                   starts_detour(sgs_branch_at(instruction, SGS_HOLD_TAKEN));
    meetings += is_held;
    return is_held && has_jumped != (detour->way == SGS_HOLD_TAKEN);
}

void sgs_note_new_side(void) {
    detour->is_unfinished = has_met_new_code = true;
    detour->opens_code |= detour->way == SGS_TURN;
}

void sgs_detour_step(uintptr_t address, size_t depth, bool never_ran, uint64_t instructions) {
    /* A hold or a later turn is of use only if it leads where no first turn does. */
    if (is_scout && never_ran && sgs_is_first_at(address) && (is_holding() || detour->first_turn)) {
        detour->opens_code = true;
        detour->meetings = meetings;
    }
    is_in_new_block = never_ran;
    depth_of_turn = detour_instructions ? depth_of_turn : depth;
    is_past_second_half |= depth != depth_of_turn;
    if (!is_in_new_code || depth <= depth_of_new_code) {
        is_in_new_code = never_ran;
        depth_of_new_code = depth;
    }
    if (is_in_new_code) {
        sgs_note_new_side();
    }
    detour_instructions += instructions;
    sgs_work->followed[is_plain(detour)] += is_scout ? 0 : instructions;
    since_new_code = is_in_new_code ? 0 : since_new_code + instructions;
    if (detour_instructions > longest ||
        since_new_code > (has_met_new_code ? patience : LEAST_PATIENCE)) {
        sgs_end_if_detour();
    }
}

void sgs_note_return(void) {
    if (detour) {
        detour->is_unfinished = false;
    }
}

bool sgs_sights_count(void) {
    /* New code may leave a secret where known code then uses it, as an index for one. */
    return !is_scout && (!detour || has_met_new_code);
}

void sgs_end_if_detour(void) {
    if (detour && !is_scout) {
        sgs_rules_report();
        sgs_report_marks();
    }
    if (is_scout && sgs_has_opened_code()) {
        sgs_note_raised_words(before_scouted_call);
    }
    if (detour) {
        _exit(0);
    }
}

void sgs_end_if_copy(void) {
    sgs_end_if_detour();
    if (is_copy) {
        _exit(0);
    }
}

bool sgs_is_detour(void) {
    return detour != NULL;
}

bool sgs_is_detour_or_scout(void) {
    return detour || is_scout;
}

void sgs_become_scout(void) {
    is_scout = true;
}

bool sgs_start_tries(const sgs_state *before) {
    before_scouted_call = before;
    is_trying = any_branch(awaits_try) && sgs_start_copy();
    return is_trying;
}

bool sgs_start_forcing(void) {
    sgs_work->followed[false] = sgs_work->followed[true] = 0;
    return any_branch(awaits_forcing) && sgs_start_copy();
}

bool sgs_has_opened_code(void) {
    return detour && (is_scout ? detour->opens_code : has_met_new_code);
}

bool sgs_has_sides_left(void) {
    return any_branch(awaits_forcing_here);
}

void sgs_note_unfinished(void) {
    detour->is_unfinished = true;
}

void sgs_report_untaken(void) {
    const sgs_branch *each;
    for (size_t i = 0; (each = sgs_branch_number(i)) != NULL; i++) {
        /* A hold counts only if the tries ran out, since its branch may have gone both ways. */
        const bool is_left = is_untried(each) && (each->way == SGS_TURN || !awaits_try(each));
        if (is_left || awaits_forcing(each)) {
            sgs_emit("\"event\":\"untaken\",\"stack\":[%" PRIuPTR "]", each->instruction);
        }
    }
}
