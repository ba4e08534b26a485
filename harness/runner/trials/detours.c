#define _GNU_SOURCE
#include "detours.h"
#include "agenda.h"
#include "clamps.h"
#include "copies.h"
#include "exploring.h"
#include "findings.h"
#include "native_marks.h"
#include "rules.h"
#include "runner.h"
#include "snapshot.h"
#include "tracker.h"
#include "unowned.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The halves of a split comparison lie in one function, at most this many instructions apart. */
enum { SECOND_HALF_WITHIN = 8 };
enum { MAX_TABLE_ENTRIES = 4096 };
enum { SAMPLED_MEETINGS = 32, LARGEST_COUNT = 1 << 16 };
/* In instructions of known code: by when a side has stored what it chose. */
enum { SOON_AFTER = 1000 };

bool sgs_is_replaying, sgs_is_stepping;
static bool is_copy, is_scout, has_met_new_code;
static bool has_split_comparisons, is_trying, is_past_second_half, is_first_try;
static const sgs_state *before_scouted_call;
static sgs_branch *detour;
static bool is_in_new_code, is_in_new_block, has_returned;
static size_t depth_of_new_code, depth_of_turn, depth_of_steering;
static uint64_t detour_instructions, since_new_code, since_meeting, meetings, last_distance;
/* In instructions: of known code at a stretch, and in all. */
static uint64_t patience = SGS_LEAST_PATIENCE, longest = SGS_LEAST_PATIENCE;
/* Of the call that this detour began in, if that is made for what it leaves. */
static const sgs_snapshot *before_call;
static uint64_t state_at_turn, granted_for_state;
static bool awaits_store;

void sgs_detours_open(bool splits_comparisons) {
    has_split_comparisons = splits_comparisons;
    sgs_branches_open();
    sgs_agenda_open();
    sgs_clamps_open();
    sgs_kept_state_open();
}

static bool awaits_second_half(void) {
    return has_split_comparisons && detour->way == SGS_TURN && !is_past_second_half &&
           detour_instructions <= SECOND_HALF_WITHIN;
}

/* Lanes that went both ways take two: all false, and all true. */
static uint32_t rounds_in_meeting(const sgs_branch *first) {
    return first->is_by_lane                                    ? first->lanes
           : first->lanes > 1 && first->sides == SGS_BOTH_SIDES ? 2
                                                                : 1;
}

/* Returns how many rounds came before. */
static uint32_t count_meeting(sgs_branch *first) {
    const uint32_t more = rounds_in_meeting(first), before = more * sgs_meet_branch(first);
    if (before + more > first->rounds && (is_trying || !sgs_is_stepping)) {
        first->rounds = before + more;
    }
    return before;
}

/* A try notes what lies in the new code that it has opened. Any other process notes all. */
static bool is_noting(void) {
    return detour ? is_trying && is_in_new_code && detour->opens_code : !is_trying;
}

/* A look-up that finds one match is not like one that finds them all. */
static void note_single_lanes(sgs_branch *all) {
    sgs_branch *each = all->by_lane = sgs_note_variant(all, SGS_TURN, 0);
    if (each) {
        each->is_by_lane = each->is_known_choice = true;
        each->sides = all->sides;
        if (!sgs_is_stepping) {
            count_meeting(each);
        }
    }
}

void sgs_note_side(uintptr_t instruction, size_t depth, unsigned lanes, sgs_knowledge known,
                   unsigned sides) {
    bool is_jump = lanes == SGS_JUMP;
    depth_of_steering = depth;
    if (detour && is_trying && awaits_second_half()) {
        detour->second_half = instruction;
        return;
    }
    if (!is_noting()) {
        return;
    }
    /* Known code that new code calls, such as a comparison, matters only for where it leads. */
    sgs_branch *noted = NULL;
    if (!detour || is_in_new_block) {
        noted = sgs_note_branch(instruction, SGS_TURN, detour);
        if (!noted || noted->within != detour) {
            return;
        }
        is_jump &= !noted->sides;
        if (detour && !noted->sides && lanes != SGS_JUMP) { /* It is too late to turn it now. */
            detour->has_deferred = true;
        }
        noted->lanes = (uint8_t)lanes;
        noted->is_known_choice |= !noted->sides && known != SGS_NOT_KNOWN;
        noted->is_clamp = (noted->is_clamp || !noted->sides) && known == SGS_KNOWN_CLAMP;
        noted->sides |= sides;
        noted->is_known_choice |= lanes != SGS_JUMP && noted->sides == SGS_BOTH_SIDES;
        noted->is_direct |= detour || !sgs_marks_varying();
        if (!sgs_is_stepping) { /* Or sgs_turns_at() will. */
            count_meeting(noted);
        }
        if (lanes > 1) {
            note_single_lanes(noted);
        }
    }
    for (sgs_way way = SGS_HOLD_UNTAKEN; is_jump && way <= SGS_HOLD_TAKEN; way++) {
        sgs_branch *held = sgs_note_branch(instruction, way, detour);
        if (held && noted) {
            held->turn = noted;
        }
    }
}

void sgs_note_cases(const sgs_jump_table *table, size_t depth) {
    depth_of_steering = depth;
    sgs_branch *head = is_noting() ? sgs_note_branch(table->jump, SGS_CASE, detour) : NULL;
    if (!head || head->within != detour || head->sides) {
        return;
    }
    head->sides = SGS_BOTH_SIDES;
    static uintptr_t aims[MAX_TABLE_ENTRIES];
    for (size_t i = sgs_other_cases(table, aims, MAX_TABLE_ENTRIES); i-- > 0;) {
        sgs_branch *each = sgs_note_variant(head, SGS_CASE, (uint32_t)aims[i]);
        if (each && !each->aim) {
            each->aim = aims[i];
            each->next_case = head->next_case;
            head->next_case = each;
        }
    }
}

/* No bit flows into a status, but the branches that chose it may have gone another way. */
bool sgs_awaits_result(size_t depth) {
    return is_trying && depth < depth_of_steering;
}

void sgs_note_result(size_t depth, const uint64_t *result) {
    depth_of_steering = depth;
    if (!sgs_tracker_is_address(*result)) {
        sgs_tracker_set(result, sizeof(uint32_t), true);
    }
}

static bool awaits_forcing_here(const sgs_branch *each) {
    return sgs_awaits_forcing(each) && each->within == detour;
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

/* The copy that records a path is a detour with no turn, which notes and reports nothing. */
static bool start_recording(void) {
    static sgs_branch unturned;
    if (!sgs_start_copy()) {
        return false;
    }
    detour = &unturned;
    is_scout = true;
    is_trying = sgs_is_replaying = false;
    sgs_record_path();
    return true;
}

static bool start_detour(sgs_branch *from) {
    if (sgs_is_clamp(from) && start_recording()) {
        return true;
    }
    if (!sgs_start_copy()) {
        return false;
    }
    sgs_compare_path(sgs_is_clamp(from));
    detour = from;
    detour->is_unfinished = detour->is_cut_short = is_past_second_half = has_returned = false;
    detour_instructions = since_new_code = meetings = 0;
    last_distance = UINT64_MAX;
    return true;
}

static bool try_other_side(sgs_branch *met) {
    if (is_first_try && (sgs_is_hold(met) || met->first_turn)) {
        detour->has_deferred = true;
        return false;
    }
    sgs_charge_try(met);
    met->has_deferred = false;
    /* Holds and later turns within it wait for a second try, or its own path would count as their
     * find. */
    for (int pass = 0; pass <= met->has_deferred; pass++) {
        if (start_detour(met)) {
            is_first_try = pass == 0;
            return true;
        }
    }
    if (!detour && !sgs_any_try_is_left()) {
        _exit(0);
    }
    return false;
}

static bool force_other_side(sgs_branch *met) {
    const bool repeats = sgs_repeats_known_code(met);
    const uint64_t share = repeats ? SGS_LEAST_PATIENCE : sgs_patience_for(met);
    met->is_forced = true;
    sgs_emit("\"event\":\"detour\",\"repeats\":%d,\"stack\":[%s]", repeats || met->is_known_choice,
             sgs_stack_text(met->instruction));
    for (int pass = 0; pass <= met->may_overrun; pass++) {
        if (start_detour(met)) {
            sgs_note_turn(met->instruction);
            if (met->may_overrun) {
                sgs_narrow_margins();
            }
            has_met_new_code |= repeats;
            awaits_store = before_call && !repeats;
            state_at_turn = awaits_store ? sgs_snapshot_digest(before_call) : 0;
            granted_for_state = 0;
            patience = share;
            longest = share + (met->within || repeats ? 0 : SGS_LONGEST_DETOUR);
            return true;
        }
    }
    sgs_emit("\"event\":\"detour_ended\",\"finished\":%d",
             !met->is_unfinished && !met->is_cut_short);
    if (!detour && !sgs_any_branch(awaits_forcing_here)) {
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
    if (is_scout && !sgs_awaits_try(met)) {
        sgs_note_missed_try(met);
        return false;
    }
    return is_scout ? try_other_side(met) : awaits_forcing_here(met) && force_other_side(met);
}

static bool turns_in_meeting(sgs_branch *first) {
    const uint32_t before = count_meeting(first);
    bool turns = starts_detour(first);
    for (uint32_t round = before; !turns && round < before + rounds_in_meeting(first); round++) {
        turns = round && starts_detour(sgs_later_round(first, round, is_scout));
    }
    return turns;
}

bool sgs_turns_at(uintptr_t instruction) {
    if (detour && instruction == detour->second_half && awaits_second_half()) {
        return turn_at_second_half();
    }
    sgs_branch *first = sgs_branch_at(instruction, SGS_TURN);
    if (!first || first->within != detour) {
        return false;
    }
    const bool is_new_copy =
        turns_in_meeting(first) || (first->by_lane && turns_in_meeting(first->by_lane));
    return is_new_copy && !sgs_is_recording_path();
}

uint64_t sgs_wanted_lanes(void) {
    enum { ALL_FALSE = 1, ALL_TRUE = 2 };
    const sgs_branch *first = detour->first_turn ? detour->first_turn : detour;
    if (first->is_by_lane) {
        const uint64_t lane = (uint64_t)1 << detour->number % first->lanes;
        return first->sides == ALL_TRUE ? ~lane : lane;
    }
    return -(uint64_t)(first->sides == SGS_BOTH_SIDES ? detour->number % 2
                                                      : first->sides == ALL_FALSE);
}

sgs_turned_value sgs_wanted_value(void) {
    return sgs_is_hold(detour)         ? SGS_BELOW_NEAREST
           : detour->lanes != SGS_JUMP ? SGS_BELOW_LIMIT
                                       : SGS_NEAREST;
}

uintptr_t sgs_case_to_take(uintptr_t jump) {
    const sgs_branch *head = sgs_branch_at(jump, SGS_CASE);
    for (sgs_branch *each = head ? head->next_case : NULL; each; each = each->next_case) {
        if (starts_detour(each)) {
            if (is_in_new_block) { /* It may only skip code. */
                sgs_note_new_side();
            }
            return each->aim;
        }
    }
    return 0;
}

/* Of this detour, or NULL. */
static sgs_branch *hold(void) {
    return !detour                      ? NULL
           : detour->way == SGS_RELEASE ? detour->first_turn
           : sgs_is_hold(detour)        ? detour
                                        : NULL;
}

static bool is_holding(void) {
    return hold() &&
           (detour->way == SGS_RELEASE ? meetings <= detour->number
                                       : !detour->opens_code || meetings < detour->meetings);
}

static bool starts_hold_or_release(sgs_branch *first) {
    if (!first || first->within != detour) {
        return false;
    }
    if (starts_detour(first)) {
        return true;
    }
    if (sgs_meet_branch(first)) {
        return false;
    }
    sgs_branch *release;
    for (uint32_t round = 1; (release = sgs_later_round(first, round, is_scout)) != NULL; round++) {
        if (starts_detour(release)) {
            return true;
        }
    }
    return false;
}

bool sgs_awaits_operands(uintptr_t instruction) {
    return is_scout && detour && detour->turn && !detour->has_turned && detour->tries == 1 &&
           meetings < SAMPLED_MEETINGS && instruction == detour->instruction &&
           sgs_branch_at(instruction, detour->way) == detour;
}

void sgs_note_operands(const sgs_comparison_row *row) {
    const uint64_t distance = sgs_distance_of(row);
    if (last_distance < LARGEST_COUNT && distance < LARGEST_COUNT) {
        detour->turn->rises += distance > last_distance;
        detour->turn->falls += distance < last_distance;
    }
    last_distance = distance;
}

bool sgs_holds_at(uintptr_t instruction, bool has_jumped) {
    const bool is_met = hold() && instruction == detour->instruction &&
                        sgs_branch_at(instruction, hold()->way) == hold();
    if (!is_met &&
        (is_holding() || !(starts_hold_or_release(sgs_branch_at(instruction, SGS_HOLD_UNTAKEN)) ||
                           starts_hold_or_release(sgs_branch_at(instruction, SGS_HOLD_TAKEN))))) {
        return false;
    }
    const bool is_held = is_holding();
    const bool is_released = detour->way == SGS_RELEASE && meetings == detour->number;
    since_meeting = 0;
    meetings++;
    if (is_scout && is_held && meetings > hold()->rounds) {
        hold()->rounds = (uint32_t)meetings;
    }
    const bool turns = is_held && has_jumped != ((hold()->way == SGS_HOLD_TAKEN) != is_released);
    detour->has_turned |= turns;
    return turns;
}

/* A hold or a later round is of use only if it leads where no first turn does. */
static bool is_find(uintptr_t address) {
    return is_scout && sgs_is_first_at(address) && (is_holding() || detour->first_turn);
}

void sgs_note_untaken_side(uintptr_t instruction) {
    /* Its second byte stands for the side, since new code may run into its first. */
    if (is_find(instruction + 1) && !detour->opens_code) {
        detour->opens_code = true;
        detour->meetings = UINT64_MAX;
    }
    if (sgs_is_hold(detour) || detour->first_turn) {
        detour->is_unfinished = has_met_new_code = true;
        detour->needs_next_call |= has_returned;
    }
}

void sgs_note_new_side(void) {
    detour->is_unfinished = has_met_new_code = true;
    detour->opens_code |= detour->way == SGS_TURN || detour->way == SGS_CASE;
}

static void note_end_of_loop(void) {
    if (is_scout && detour->turn) {
        detour->turn->ending_holds |= detour->way == SGS_HOLD_TAKEN ? 2 : 1;
    }
}

void sgs_note_call(bool leaves) {
    if (!detour) {
        const bool is_forcing = sgs_is_stepping && !is_scout && sgs_option_u64("to_the_end", 0);
        before_call = leaves && is_forcing ? sgs_snapshot_take() : NULL;
    }
}

static void see_out_unless(uint64_t known_state) {
    const uint64_t state = granted_for_state ? known_state : sgs_snapshot_digest(before_call);
    granted_for_state += state == known_state ? 0 : sgs_grant_for_state(state);
    awaits_store = false;
}

void sgs_detour_step(uintptr_t address, size_t depth, bool never_ran, uint64_t instructions) {
    if (never_ran && is_find(address)) {
        detour->opens_code = true;
        detour->meetings = meetings;
    }
    detour->needs_next_call |= never_ran && has_returned;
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
    since_meeting += instructions;
    if (since_meeting > SGS_LEAST_PATIENCE / 2) {
        note_end_of_loop();
    }
    sgs_charge_instructions(detour, is_scout, granted_for_state ? 0 : instructions);
    since_new_code = is_in_new_code ? 0 : since_new_code + instructions;
    if (awaits_store && since_new_code > SOON_AFTER) {
        see_out_unless(state_at_turn);
    }
    if (detour_instructions > longest + granted_for_state ||
        since_new_code > (has_met_new_code ? patience + granted_for_state : SGS_LEAST_PATIENCE)) {
        sgs_end_if_detour();
    }
}

void sgs_detour_jump(uintptr_t aim) {
    if (sgs_leaves_path(aim)) {
        detour->is_unfinished = false;
        sgs_end_if_detour();
    }
}

void sgs_note_return(void) {
    if (sgs_is_recording_path()) {
        sgs_leaves_path(0); /* A longer loop would jump where this call has ended. */
        _exit(0);
    }
    sgs_forget_meetings();
    if (detour && before_call && !has_returned && has_met_new_code) {
        see_out_unless(0);
    }
    if (detour) {
        detour->is_unfinished = false;
        note_end_of_loop();
        has_returned = true;
    }
}

bool sgs_sights_count(void) {
    /* New code may leave a secret where known code then uses it, as an index for one. */
    return !is_scout && (!detour || has_met_new_code);
}

void sgs_end_if_detour(void) {
    if (detour && !is_scout) {
        sgs_check_margins();
        sgs_rules_report();
        sgs_report_marks();
    }
    if (is_trying && sgs_has_opened_code()) {
        sgs_note_raised_words(before_scouted_call);
    }
    if (detour) {
        _exit(0);
    }
}

void sgs_restart_if_overrun(uintptr_t instruction) {
    if (detour && instruction == detour->instruction && !detour->may_overrun) {
        detour->may_overrun = true;
        sgs_end_if_detour();
    }
}

void sgs_end_if_copy(void) {
    sgs_end_if_detour();
    if (is_copy) {
        _exit(0);
    }
}

bool sgs_is_refusable(void) {
    return !sgs_is_detour_or_scout() && !(is_copy && sgs_prepares_state);
}

bool sgs_is_copy(void) {
    return is_copy;
}

bool sgs_is_detour(void) {
    return detour != NULL;
}

bool sgs_is_scout(void) {
    return is_scout;
}

bool sgs_is_detour_or_scout(void) {
    return detour || is_scout;
}

void sgs_become_scout(void) {
    is_scout = true;
}

bool sgs_start_tries(const sgs_state *before) {
    before_scouted_call = before;
    is_trying = sgs_any_try_is_left() && sgs_start_copy();
    return is_trying;
}

bool sgs_start_forcing(void) {
    sgs_renew_allowance();
    return sgs_any_branch(awaits_forcing_here) && sgs_start_copy();
}

bool sgs_has_opened_code(void) {
    return detour && (is_scout ? detour->opens_code : has_met_new_code);
}

bool sgs_needs_next_call(void) {
    return detour->needs_next_call || sgs_any_branch(awaits_forcing_here);
}

void sgs_note_unfinished(void) {
    if (detour) {
        detour->is_unfinished = true;
    }
}
