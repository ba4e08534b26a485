/* trials/tracker.h on an emulated core.
 *
 * The first time that an instruction is reached, the event "lift" sends the parent its address and
 * the code from there on, and the parent answers with rules: see replay.h. They come through
 * the named pipe `rule_pipe`, since trials may be waiting among the ordinary requests.
 */
#define _GNU_SOURCE
#include "tracker.h"
#include "access.h"
#include "calls.h"
#include "comparisons.h"
#include "coverage.h"
#include "detours.h"
#include "exploring.h"
#include "findings.h"
#include "outputs.h"
#include "replay.h"
#include "rules.h"
#include "runner.h"
#include "sides.h"
#include "switches.h"
#include "unowned.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { IMAGES = 2, LIFTED_BYTES = 1024 };
/* What there is to know of an instruction. Most are SEEN and no more. */
enum {
    SEEN = 1,
    HAS_RULE_OF_MANIFEST = 2,
    STARTS_FUNCTION = 4,
    CALLS = 8,
    ONE_SIDED = 16,
    VARIES = 32,
    LEADS_TO_VARYING_JUMP = 64
};
/* What is to become of an instruction's side, once it has run: it is recorded as one that a tracked
 * call took, or detours.h is told that the shadow steered it, or that a detour took it unforced. */
enum { SIDE_TAKEN = 1, SIDE_STEERED = 2, SIDE_UNFORCED = 4 };
#define SHADOW_BYTES ((size_t)UINT32_MAX + 1 + sizeof(uint64_t))

/* Each has an entry for every halfword of flash. */
typedef struct {
    const sgs_rule_step **rules;
    uint8_t *kinds;
} image_notes;

static image_notes images[IMAGES], *image;
static sgs_replay replay;
static int rule_pipe;
static bool is_tracking, is_audited, reaches, met_secret_it, has_freed_a_secret;
static unsigned wanted_after; /* the instruction `here` */
static uint32_t here, here_size;
/* Of the instruction `here`. It is reported only once that has run, since a trap hides nothing. */
static const sgs_rule_step *uncovered_on_detour;
static uint64_t instructions, most_instructions;

static uintptr_t reported(uint32_t address) {
    return sgs_guest_image() * SGS_IMAGE_SPACING + address;
}

/* A pointer that was read from a 32-bit core's memory has anything in its upper half. */
static uint8_t *shadow_of(const void *bytes, size_t size) {
    uint8_t *copied = sgs_calls_shadow_of(bytes, replay.slots);
    const uint32_t address = (uint32_t)(uintptr_t)bytes;
    if (!copied && size && !sgs_guest_has(address, size)) {
        sgs_guest_fault("crash", "a rule names %zu bytes at %#" PRIx32 ", where there is no memory",
                        size, address);
    }
    return copied ? copied : replay.shadow + address;
}

void sgs_tracker_set(const void *bytes, size_t size, bool secret) {
    if (is_tracking) {
        memset(shadow_of(bytes, size), secret ? 0xff : 0, size);
    }
}

bool sgs_tracker_any_secret(const void *bytes, size_t size) {
    const uint8_t *shadow = is_tracking ? shadow_of(bytes, size) : NULL;
    return shadow && size > 0 && (shadow[0] || memcmp(shadow, shadow + 1, size - 1) != 0);
}

void sgs_tracker_forget(void) {
    madvise(replay.shadow, SHADOW_BYTES, MADV_DONTNEED);
}

static void report_uncovered(const sgs_rule_step *step) {
    char what[80];
    snprintf(what, sizeof what, "the instruction %.8s", (const char *)&step->number);
    sgs_report_uncovered(what, reported(here));
}

/* With its secrets, a call shows which sides a public condition takes: a secret one makes a secret
 * either way. In a scout, the marked conditions are those to force. */
static void on_selection(const sgs_rule_step *step) {
    met_secret_it |= replay.slots[step->a] && step->size == SGS_BY_SKIPPING;
    sgs_choice *choice = sgs_is_targets(here) ? sgs_choice_at(here) : NULL;
    if (choice && choice->selection && sgs_meet_selection(choice, replay.slots, reaches)) {
        wanted_after |= reaches ? SIDE_TAKEN : choice->marked_lanes ? SIDE_STEERED : SIDE_UNFORCED;
    }
}

static void on_marked_access(uint32_t address, size_t size) {
    replay.on_access = NULL;
    sgs_note_marked_access(here, address, size);
}

static void on_check(sgs_finding kind) {
    wanted_after |= is_audited && kind == SGS_FOUND_BRANCH ? SIDE_STEERED : 0;
    if (is_audited && kind == SGS_FOUND_ADDRESS) {
        replay.on_access = on_marked_access;
    }
    if (sgs_sights_count() &&
        (sgs_prepares_state ? sgs_shapes_state(kind, sgs_access_at(here).writes) : is_audited)) {
        sgs_report_finding(kind, reported(here));
    }
}

static void on_step(const sgs_rule_step *step) {
    if (step->code == SGS_CALL) {
        sgs_calls_push(here, here + here_size);
    } else if (step->code == SGS_UNCOVERED) {
        if (sgs_sights_count() && sgs_is_detour()) {
            uncovered_on_detour = step;
        } else if (sgs_sights_count()) {
            report_uncovered(step);
        }
    } else if (is_audited && step->code == SGS_SELECT) {
        on_selection(step);
    } else if (step->code == SGS_CHECK) {
        on_check((sgs_finding)step->number);
    }
}

static const sgs_rule_step *step_among(const sgs_rule_step *step, sgs_step_code code) {
    while (step->code != SGS_END && step->code != code) {
        step++;
    }
    return step->code == code ? step : NULL;
}

static bool may_be_steered(const sgs_rule_step *step) {
    while ((step = step_among(step, SGS_CHECK)) && step->number != SGS_FOUND_BRANCH) {
        step++;
    }
    return step != NULL;
}

static bool is_jump(const sgs_choice *choice) {
    return choice->jump && !choice->selection;
}

static uint8_t learn(size_t site) {
    if (!image->rules[site]) {
        const uint32_t left = sgs_guest_flash_end() - here;
        sgs_emit("\"event\":\"lift_at\",\"address\":%" PRIu32, here);
        sgs_emit_bytes("lift", sgs_guest_pointer(here), left < LIFTED_BYTES ? left : LIFTED_BYTES);
        sgs_replay_learn(rule_pipe, image->rules, SGS_FLASH, sgs_guest_flash_end());
    }
    bool may_jump = false;
    const bool may_be_forced = sgs_may_be_forced(here);
    if (may_be_forced) {
        sgs_sides_learn(here, step_among(image->rules[site], SGS_SELECT));
        may_jump = is_jump(sgs_choice_at(here));
        sgs_choice_at(here)->is_computed = may_be_steered(image->rules[site]);
    }
    const uintptr_t address = reported(here);
    const bool is_ruled = sgs_rules_has_hook(address) || sgs_rules_has_site(address);
    return SEEN | (is_ruled ? HAS_RULE_OF_MANIFEST : 0) |
           (sgs_starts_function(here) ? STARTS_FUNCTION : 0) |
           (step_among(image->rules[site], SGS_CALL) ? CALLS : 0) | (may_jump ? ONE_SIDED : 0) |
           (may_be_forced && sgs_compares_varying(here) ? VARIES : 0) |
           (may_be_forced && sgs_leads_to_varying_jump(here) ? LEADS_TO_VARYING_JUMP : 0);
}

/* Whether the block of straight-line code that a detour is in starts in code that never ran. */
static bool is_new_block, has_just_turned;

static bool turns_before_running(const sgs_choice *choice) {
    return choice->selection &&
           (choice->selection->size == SGS_BY_FLAGS || choice->selection->size == SGS_BY_BITS);
}

static void on_access_after_turn(uint32_t address, size_t size) {
    replay.on_access = NULL;
    sgs_agree_on_stack(address, size);
}

static void enter_detour(bool jumps) {
    has_just_turned = jumps;
    reaches = false;
    close(STDOUT_FILENO); /* No input makes the target print what it may print now. */
}

/* After a jump at `here` that has no condition. */
static void offer_cases(uint32_t next, bool is_steered) {
    if (is_steered) {
        sgs_note_switch(here, next);
    }
    const uintptr_t aim = sgs_is_stepping ? sgs_case_to_take(here) : 0;
    if (aim) {
        enter_detour(true);
        sgs_guest_jump((uint32_t)aim);
    }
}

/* Makes the turn at `here`, if this is a copy that is to. */
static void offer_turn(const sgs_choice *choice, bool has_jumped) {
    if (sgs_awaits_operands(reported(here))) {
        sgs_show_operands(here);
    }
    if (!sgs_is_stepping || !(sgs_turns_at(reported(here)) ||
                              (is_jump(choice) && sgs_holds_at(reported(here), has_jumped)))) {
        return;
    }
    enter_detour(choice->jump != 0);
    /* It may only skip code, or pick another value. */
    if (choice->selection || !(choice->sides & 1 << !has_jumped)) {
        sgs_note_new_side();
    }
    replay.on_access = on_access_after_turn;
    sgs_take_other_side(here, here + here_size, has_jumped);
}

/* The instruction `here` has run, and led to `next`. */
static void after_instruction(uint32_t next) {
    const bool has_jumped = next != here + here_size;
    sgs_choice *choice = here && sgs_is_targets(here) ? sgs_choice_at(here) : NULL;
    const bool has_chosen = choice && (choice->jump || choice->selection);
    const unsigned wanted = wanted_after;
    const bool was_new_block = is_new_block;
    wanted_after = 0;
    sgs_restore_source();
    if (has_chosen || has_jumped || (choice && choice->is_computed)) {
        is_new_block = sgs_never_ran(next);
    }
    if (has_just_turned) {
        has_just_turned = false;
        return;
    }
    if (has_jumped && sgs_is_detour() && !(choice && sgs_skips_in_it_block(choice))) {
        sgs_detour_jump(next);
    }
    if (!has_chosen) {
        if (choice && choice->is_computed) {
            offer_cases(next, wanted & SIDE_STEERED);
        }
        return;
    }
    if (wanted & SIDE_TAKEN) {
        choice->sides |= sgs_sides_of(choice, has_jumped, ~choice->marked_lanes);
    }
    if (choice->sides == SGS_BOTH_SIDES) {
        image->kinds[(here - SGS_FLASH) / 2] &= ~ONE_SIDED;
    }
    if ((wanted || is_jump(choice)) && sgs_is_detour() && choice->sides &&
        sgs_sides_of(choice, has_jumped, UINT16_MAX) & ~choice->sides) {
        sgs_note_untaken_side(reported(here));
    }
    /* A second test of a forced value is no second half of its comparison. */
    if (wanted & SIDE_STEERED && !sgs_is_arithmetic(choice) &&
        (was_new_block || !sgs_repeats_forced_comparison(here))) {
        sgs_note_side(reported(here), sgs_calls_depth(), sgs_lanes_of(choice),
                      sgs_knowledge_of(choice),
                      sgs_sides_of(choice, has_jumped, choice->marked_lanes));
    }
    if (!turns_before_running(choice)) {
        offer_turn(choice, has_jumped);
    }
}

static __attribute__((noinline)) void track_with_care(uint32_t address, uint32_t size) {
    const size_t site = (address - SGS_FLASH) / 2;
    if (uncovered_on_detour) {
        report_uncovered(uncovered_on_detour);
        uncovered_on_detour = NULL;
    }
    if (wanted_after || sgs_is_stepping) {
        after_instruction(address);
    }
    if (has_just_turned) { /* The instruction at hand will not run. */
        return;
    }
    const uint32_t previous = here;
    here = address, here_size = size;
    sgs_calls_arrive(address);
    if (!image->kinds[site]) {
        image->kinds[site] = learn(site);
    }
    const uint8_t kind = image->kinds[site];
    if (sgs_is_stepping) {
        sgs_note_recent(address, image->rules[site], replay.last_access);
    }
    if (kind & STARTS_FUNCTION && previous) {
        sgs_calls_note_entry(previous, address);
    }
    if (kind & ONE_SIDED && reaches) {
        wanted_after |= SIDE_TAKEN;
    }
    if (sgs_is_stepping && sgs_is_targets(here) && turns_before_running(sgs_choice_at(here))) {
        offer_turn(sgs_choice_at(here), false);
    }
    if (sgs_is_stepping && sgs_is_detour()) {
        sgs_detour_step(here, sgs_calls_depth(), is_new_block, 1);
    }
    if (kind & HAS_RULE_OF_MANIFEST) {
        sgs_calls_apply_rules(reported(here));
    }
    if (kind & VARIES && sgs_marks_varying()) {
        sgs_mark_varying(here, replay.slots);
    }
    if (kind & LEADS_TO_VARYING_JUMP && sgs_marks_varying()) {
        replay.on_access = on_marked_access;
        wanted_after |= sgs_switch_after(here) == here ? SIDE_STEERED : 0;
    }
    if (sgs_is_replaying || kind & CALLS) {
        sgs_replay_run(&replay, image->rules[site]);
    }
}

static inline void track(uint32_t address, uint32_t size) {
    const size_t site = (address - SGS_FLASH) / 2;
    if (image->kinds[site] != SEEN || wanted_after || sgs_is_stepping) {
        track_with_care(address, size);
        return;
    }
    here = address, here_size = size;
    sgs_calls_arrive(address);
    if (sgs_is_replaying) {
        sgs_replay_run(&replay, image->rules[site]);
    }
}

static __attribute__((noinline, noreturn)) void refuse_runaway(uint32_t address) {
    if (sgs_is_refusable()) {
        sgs_emit("\"event\":\"refused\",\"why\":\"does not return\",\"stack\":[%s]",
                 sgs_stack_text(reported(address)));
    }
    _exit(0);
}

static void before_instruction(uint32_t address, uint32_t size) {
    if (!image) { /* The first instruction of a call. */
        image = &images[sgs_guest_image()];
        replay.engine = sgs_guest_engine();
    }
    if (++instructions > most_instructions) {
        refuse_runaway(address);
    }
    if (reaches) {
        sgs_coverage_note(address, size);
    }
    if (is_tracking) {
        track(address, size);
    } else if (image == &images[0]) {
        sgs_comparisons_note(address, size, instructions == 1);
    }
}

static void on_mark(const sgs_guest_mark *mark, uint32_t site) {
    const sgs_mark same = {mark->code,   mark->bytes, mark->size,
                           mark->reason, mark->file,  mark->line};
    sgs_rules_mark(&same, sgs_guest_pointer(reported(site)));
}

static void on_request(const sgs_guest_mark *mark, const uint8_t *arguments, size_t size) {
    if (!is_tracking || !sgs_sights_count()) {
        return;
    }
    /* In any call, since the marks that it skips may be those of the set-up or of a key. */
    if (mark->code == SGS_REQUEST_IS_VALGRIND) {
        sgs_report_uncovered("RUNNING_ON_VALGRIND, which is 0 here and may skip marks",
                             reported(here));
    }
    if (!is_audited || sgs_prepares_state) {
        return;
    }
    const bool prints = mark->code == SGS_REQUEST_PRINT || mark->code == SGS_REQUEST_FORMAT;
    if (sgs_tracker_any_secret(arguments, size) ||
        (prints && sgs_tracker_any_secret(mark->bytes, mark->size))) {
        sgs_report_finding(SGS_FOUND_ARGUMENT, reported(here));
    } else if (mark->code == SGS_REQUEST_FORMAT && memchr(mark->bytes, '%', mark->size)) {
        sgs_report_uncovered("printf with values to format", reported(here));
    }
}

static void on_passed(uint8_t *copy, const uint8_t *original, size_t size) {
    if (is_tracking) {
        memcpy(shadow_of(copy, size), shadow_of(original, size), size);
    }
}

/* From the end of a block to where the next one may start. */
static size_t margin_after(size_t size) {
    return SGS_MARGIN_BYTES + -size % SGS_MARGIN_BYTES;
}

/* The emulator's blocks are fresh pages, where a device's allocator would use old ones again. */
static void on_allocated(uint8_t *block, size_t size) {
    sgs_tracker_set(block, size, has_freed_a_secret && !sgs_is_scout());
    sgs_set_margin(block + size, margin_after(size), true);
    sgs_paint_margin(block + size);
}

/* A device's allocator may give these bytes to the next secret. */
static void on_released(uint8_t *block, size_t size) {
    sgs_check_margin(block, size);
    has_freed_a_secret |= sgs_leaves_secret(block, size);
    sgs_set_margin(block, size + margin_after(size), true);
}

void sgs_tracker_open(bool tracks) {
    enum { SITES = (SGS_FLASH_END - SGS_FLASH) / 2 };
    is_tracking = sgs_is_replaying = tracks;
    sgs_detours_open(sgs_guest_core()->word_bytes < sizeof(uint64_t));
    sgs_calls_open();
    /* Also for writing, or it would wait here for the parent. */
    rule_pipe = open(sgs_option("rule_pipe", 0), O_RDWR);
    replay.address_mask = UINT32_MAX;
    replay.listener = on_step;
    replay.shadow = mmap(NULL, SHADOW_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (size_t i = 0; i < IMAGES; i++) {
        images[i] =
            (image_notes){(const sgs_rule_step **)calloc(SITES, sizeof(void *)), calloc(SITES, 1)};
        if (replay.shadow == MAP_FAILED || !images[i].rules || !images[i].kinds) {
            sgs_fail("cannot map the shadow memory. Raise `ulimit -v` if it is set");
        }
    }
    sgs_guest_observe((sgs_guest_observer){before_instruction, on_mark, on_passed, on_request,
                                           sgs_end_if_copy, on_allocated, on_released});
}

static void start_call(bool audited, uint64_t limit) {
    image = NULL;
    is_audited = audited;
    reaches = audited && !sgs_is_detour_or_scout();
    wanted_after = 0;
    has_just_turned = false;
    here = here_size = 0;
    instructions = 0;
    most_instructions = limit ? limit : UINT64_MAX;
    sgs_calls_reset();
    if (is_tracking) {
        memset(replay.slots, 0, SGS_REGISTER_SLOTS * sizeof *replay.slots);
    }
    if (is_tracking && sgs_is_scout()) {
        madvise(replay.shadow + SGS_STACK, SGS_STACK_END - SGS_STACK, MADV_DONTNEED);
    }
}

const sgs_target *sgs_tracker_load(size_t index) {
    start_call(false, 0);
    const sgs_target *target = sgs_target_open(index);
    /* The manifest's rules are not open yet, so these instructions must be looked up again. */
    memset(image->kinds, 0, (sgs_guest_flash_end() - SGS_FLASH) / 2);
    return target;
}

uint64_t sgs_tracker_set_up(const sgs_target *target) {
    start_call(false, 0);
    sgs_target_set_up(target);
    return instructions;
}

uint64_t sgs_tracker_call(sgs_round *round, bool audited, uint64_t limit) {
    start_call(audited, limit);
    sgs_round_call(round);
    sgs_note_return();
    sgs_calls_reset();
    if (is_tracking && !sgs_is_at_last_step(round)) {
        sgs_declassify_kept_outputs(round, sgs_guest_pointer(SGS_RAM),
                                    sgs_guest_ram_end() - SGS_RAM);
    }
    return instructions;
}

void sgs_tracker_close(void) {
    enum { DEEPEST_CALL = 4 << 20 }; /* To read all the stack's shadow would be slow. */
    if (sgs_tracker_any_secret(sgs_guest_pointer(SGS_STACK_END - DEEPEST_CALL), DEEPEST_CALL)) {
        sgs_emit("\"event\":\"secret_on_stack\"");
    }
    sgs_emit("\"event\":\"closed\",\"met_secret_it\":%d", met_secret_it);
}
