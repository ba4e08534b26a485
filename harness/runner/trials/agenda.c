#include "agenda.h"
#include "runner.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_TRIES = 256, FIRST_ROUNDS = 16, KEPT_STATES = 251 };
/* To copy a process takes about as long as to step through so many instructions. */
enum { COST_OF_A_COPY = 20000, COST_WITH_A_RECORD = 4 * COST_OF_A_COPY };

/* All copies of the process share it. */
static struct {
    /* By way, by whether they nest, by whether they took counters or a restart to find, and for
     * jumps, selections and known choices. So no kind starves, as a library's many counts of
     * references would have it. */
    size_t tries[SGS_WAYS][2][3][3];
    size_t all_tries, third_tries;
    /* Instructions of this call's detours, by whether they are plain turns. */
    uint64_t followed[2];
    uint64_t states[KEPT_STATES]; /* that they have left, by their remainders */
} *spent;

void sgs_agenda_open(void) {
    spent = sgs_shared_pages(sizeof *spent);
}

bool sgs_is_hold(const sgs_branch *each) {
    return each->way == SGS_HOLD_UNTAKEN || each->way == SGS_HOLD_TAKEN;
}

bool sgs_is_clamp(const sgs_branch *each) {
    return (each->first_turn ? each->first_turn : each)->is_clamp;
}

static size_t *tries_like(const sgs_branch *each, sgs_way way) {
    return &spent->tries[way == SGS_HOLD_TAKEN ? SGS_HOLD_UNTAKEN : way][each->within != NULL]
                        [each->needs_restart ? 2 : each->needs_counters]
                        [(each->lanes != SGS_JUMP) + each->is_known_choice];
}

/* A jump that went both ways is held instead. */
static bool may_turn(const sgs_branch *each) {
    return each->sides != SGS_BOTH_SIDES || each->lanes != SGS_JUMP;
}

static bool is_rare_side(const sgs_branch *each) {
    return may_turn(each) && each->opens_code;
}

static bool is_untried(const sgs_branch *each) {
    return !each->tries && may_turn(each);
}

/* Its last try did not see the branches behind it that the newest counters steer. */
static bool is_outdated(const sgs_branch *each) {
    return each->opens_code && each->counter_round < sgs_counter_round;
}

bool sgs_awaits_try(const sgs_branch *each) {
    if (is_untried(each)) {
        return each->first_turn || *tries_like(each, each->way) < MAX_TRIES;
    }
    return is_outdated(each) && (each->tries == 1 || spent->third_tries < MAX_TRIES);
}

void sgs_charge_try(sgs_branch *tried) {
    *tries_like(tried, tried->way) += !tried->tries && !tried->is_paid_by_work;
    spent->third_tries += tried->tries >= 2;
    spent->all_tries++;
    tried->tries++;
    tried->lacks_retry = false;
    tried->counter_round = sgs_counter_round;
    sgs_charge_instructions(tried, true, sgs_is_clamp(tried) ? COST_WITH_A_RECORD : COST_OF_A_COPY);
}

void sgs_note_missed_try(sgs_branch *met) {
    met->lacks_retry |= is_outdated(met);
}

static sgs_way later_way_of(const sgs_branch *first) {
    return sgs_is_hold(first) ? SGS_RELEASE : SGS_LATER_TURN;
}

static bool has_free_round(const sgs_branch *first) {
    return first->latest_round + 1 < FIRST_ROUNDS &&
           *tries_like(first, later_way_of(first)) < MAX_TRIES;
}

static bool may_be_long_loop(const sgs_branch *each) {
    return each->rounds > FIRST_ROUNDS && !sgs_is_hold(each) &&
           (is_untried(each) || is_rare_side(each));
}

static bool may_be_known_loop(const sgs_branch *each) {
    return may_be_long_loop(each) && each->is_known_choice;
}

static bool may_be_rare_loop(const sgs_branch *each) {
    return may_be_long_loop(each) && !each->is_known_choice;
}

static bool may_be_held_loop(const sgs_branch *each) {
    return sgs_is_hold(each) && (each->rounds > 1 || is_untried(each));
}

static bool has_rounds_left(const sgs_branch *each) {
    /* A hold ends at new code, so its loop may have more rounds than it met. */
    return sgs_is_hold(each) ? each->latest_round + 1 < each->rounds + each->opens_code
                             : each->latest_round + 1 < each->rounds && is_rare_side(each);
}

/* That share their work with this one. Each round of a loop asks, and only a try changes much. */
static size_t loops_like(const sgs_branch *first) {
    static bool (*const IS_LIKE[])(const sgs_branch *) = {may_be_rare_loop, may_be_known_loop,
                                                          may_be_held_loop};
    static struct {
        size_t loops, after_tries;
    } counted[3];
    const size_t kind = sgs_is_hold(first) ? 2 : first->is_known_choice;
    if (!counted[kind].loops || counted[kind].after_tries != spent->all_tries) {
        const size_t loops = sgs_count_branches(IS_LIKE[kind]);
        counted[kind].loops = loops ? loops : 1;
        counted[kind].after_tries = spent->all_tries;
    }
    return counted[kind].loops;
}

static bool may_afford_round(const sgs_branch *first) {
    return has_free_round(first) ||
           first->spent_on_rounds * loops_like(first) < sgs_option_u64("for_rounds", 0);
}

/* What a rare side does may depend on the round of a loop, as on the slot whose key matches. So may
 * the code after a loop, as on the number of retries. */
sgs_branch *sgs_later_round(sgs_branch *first, uint32_t round, bool may_add) {
    if (round <= first->latest_round) {
        return sgs_variant_of(first, later_way_of(first), round);
    }
    /* A try pays for its round. While tries are deferred, all rounds would seem affordable. */
    const sgs_branch *latest = sgs_variant_of(first, later_way_of(first), first->latest_round);
    if (!may_add || (latest && !latest->tries) || !has_rounds_left(first) ||
        !may_afford_round(first)) {
        return NULL;
    }
    sgs_branch *later = sgs_note_variant(first, later_way_of(first), round);
    if (later) {
        later->first_turn = first;
        later->is_paid_by_work = !has_free_round(first);
    }
    first->latest_round = round;
    return later;
}

static bool awaits_any_try(const sgs_branch *each) {
    return sgs_awaits_try(each) || (has_rounds_left(each) && may_afford_round(each));
}

bool sgs_any_try_is_left(void) {
    return sgs_any_branch(awaits_any_try);
}

static bool tests_count(const sgs_branch *each) {
    return each->rises > 1 + 3 * each->falls || each->falls > 1 + 3 * each->rises;
}

/* To hold the bound of a loop, or the test of a count, would only overrun a buffer or leave it
 * unfilled. A count takes its values anyway, as the branches that raise it are released. */
static bool is_free_choice(const sgs_branch *hold) {
    return hold->turn && hold->turn->is_direct && !tests_count(hold->turn) &&
           hold->turn->ending_holds == SGS_BOTH_SIDES;
}

/* Its variables may hold secrets in this round, or for this caller, where others had none. */
bool sgs_repeats_known_code(const sgs_branch *each) {
    const sgs_branch *hold = each->way == SGS_RELEASE ? each->first_turn : each;
    return each->tries && !each->opens_code &&
           (each->way == SGS_LATER_TURN || (each->has_turned && is_free_choice(hold)));
}

static bool awaits_share(const sgs_branch *each) {
    return is_rare_side(each) && !each->is_forced;
}

bool sgs_awaits_forcing(const sgs_branch *each) {
    return awaits_share(each) || (sgs_repeats_known_code(each) && !each->is_forced);
}

void sgs_force_rare_sides_again(void) {
    sgs_branch *each;
    for (size_t i = 0; (each = sgs_branch_number(i)) != NULL; i++) {
        if (is_rare_side(each) && each->is_forced) {
            each->was_forced = true;
            each->is_forced = false;
        }
    }
}

/* The others share an allowance of their own. Forced states breed them, and many never end. */
static bool is_plain(const sgs_branch *each) {
    return (each->way == SGS_TURN || each->way == SGS_CASE) && !each->within &&
           !each->is_known_choice;
}

static bool awaits_plain_forcing(const sgs_branch *each) {
    return awaits_share(each) && is_plain(each);
}

void sgs_renew_allowance(void) {
    spent->followed[false] = spent->followed[true] = 0;
    memset(spent->states, 0, sizeof spent->states);
}

uint64_t sgs_grant_for_state(uint64_t digest) {
    uint64_t *kept = &spent->states[digest % KEPT_STATES];
    const bool is_new = digest && *kept != digest;
    *kept = digest;
    return is_new ? sgs_option_u64("to_the_end", 0) : 0;
}

uint64_t sgs_patience_for(const sgs_branch *forced) {
    const bool plain = is_plain(forced);
    const uint64_t granted = sgs_option_u64("following", 0) + (plain ? 0 : SGS_LONGEST_DETOUR);
    const uint64_t left = granted > spent->followed[plain] ? granted - spent->followed[plain] : 0;
    const size_t plain_sides = sgs_count_branches(awaits_plain_forcing);
    const size_t sides = plain ? plain_sides : sgs_count_branches(awaits_share) - plain_sides;
    return sides && left / sides > SGS_LEAST_PATIENCE ? left / sides : SGS_LEAST_PATIENCE;
}

void sgs_charge_instructions(sgs_branch *detour, bool is_try, uint64_t instructions) {
    if (!is_try) {
        spent->followed[is_plain(detour)] += sgs_repeats_known_code(detour) ? 0 : instructions;
    } else if (detour->is_paid_by_work) {
        detour->first_turn->spent_on_rounds += instructions;
    }
}

void sgs_report_untaken(void) {
    const sgs_branch *each;
    for (size_t i = 0; (each = sgs_branch_number(i)) != NULL; i++) {
        /* What may have gone both ways counts only if the tries ran out. */
        const bool may_be_known = sgs_is_hold(each) || each->is_known_choice;
        const bool is_left = is_untried(each) && (!may_be_known || !sgs_awaits_try(each));
        const bool lacks_rounds = has_rounds_left(each) && !may_afford_round(each);
        if (is_left || each->lacks_retry || lacks_rounds ||
            (sgs_awaits_forcing(each) && !each->was_forced)) {
            sgs_emit("\"event\":\"untaken\",\"later\":%d,\"stack\":[%" PRIuPTR "]", lacks_rounds,
                     each->instruction);
        }
    }
}
