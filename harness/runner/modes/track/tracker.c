/* The tracker for x86-64: it runs the target in the code cache, and replays each block's effects on
 * the shadow. */
#include "tracker.h"
#include "course.h"
#include "coverage.h"
#include "detours.h"
#include "disguise.h"
#include "effect.h"
#include "follow.h"
#include "heap.h"
#include "machine.h"
#include "runner.h"
#include "served.h"
#include "stand_ins.h"
#include "threads.h"
#include "track.h"
#include "turning.h"
#include "walk.h"

#include <string.h>
#include <unistd.h>

enum { STEPS_IN_A_TURN = 1024, RETURN_OPCODE = 0xc3 };

static bool is_tracking, is_audited, has_busy_threads, had_threads_when_loaded;
static size_t loaded_objects;
static uint64_t instructions, instruction_limit;

void sgs_tracker_open(bool tracks) {
    is_tracking = tracks;
    sgs_coverage_open();
    sgs_kept_memory_open();
    sgs_detours_open(false);
    sgs_shadow_open();
    sgs_stand_ins_open();
    sgs_threads_open();
    sgs_thread_base = sgs_base_of_thread(0);
    sgs_walk_open(tracks);
    sgs_follow_open();
}

const sgs_target *sgs_tracker_load(size_t index) {
    const sgs_target *target = sgs_follow_opening(index);
    if (index == 0) {
        sgs_locate_glue();
    }
    had_threads_when_loaded = sgs_has_other_threads();
    loaded_objects = sgs_count_objects();
    sgs_heap_pin();
    sgs_note_thread_locals();
    return target;
}

bool sgs_tracker_rewind(void) {
    if (had_threads_when_loaded || sgs_count_objects() != loaded_objects) {
        return false;
    }
    sgs_end_other_threads();
    sgs_reset_thread_locals();
    sgs_heap_revive_pinned();
    return true;
}

static void clear_for_call(void) {
    const sgs_stack *stack = &sgs_followed_stack;
    memset(sgs_shadow, 0, sizeof *sgs_shadow);
    if (sgs_is_scout()) {
        sgs_shadow_set((uintptr_t)stack->low, (size_t)(stack->high - stack->low), false);
    }
}

uint64_t sgs_tracker_set_up(const sgs_target *target) {
    clear_for_call();
    instructions = 0;
    sgs_follow_set_up(target);
    return instructions;
}

uint64_t sgs_tracker_call(sgs_round *round, bool audited, uint64_t limit) {
    clear_for_call();
    instructions = 0;
    is_audited = audited;
    instruction_limit = limit;
    sgs_follow(sgs_round_call, round);
    sgs_note_return();
    has_busy_threads |= !sgs_settle_threads();
    is_audited = false;
    if (sgs_takes_course) {
        sgs_report_course();
    }
    if (is_tracking && !sgs_is_at_last_step(round)) {
        sgs_declassify_outputs_in_libraries(round);
    }
    return instructions;
}

void sgs_tracker_close(void) {
    if (sgs_has_asked_cpu) {
        sgs_emit("\"event\":\"asked_cpu\"");
    }
    if (has_busy_threads) {
        static const char LIMIT[] = "what its threads do long after a call has returned";
        sgs_emit_bytes("limit", LIMIT, sizeof LIMIT - 1);
    }
    const sgs_stack *stack = &sgs_followed_stack;
    if (is_tracking &&
        sgs_shadow_count((uintptr_t)stack->low, (size_t)(stack->high - stack->low))) {
        sgs_emit("\"event\":\"secret_on_stack\"");
    }
    if (is_tracking) {
        sgs_report_unreached();
    }
}

/* Of a parked register, and otherwise NULL. */
static uint8_t *register_shadow(const void *bytes) {
    const uintptr_t offset = (uintptr_t)bytes - (uintptr_t)sgs_machine->registers;
    return offset < sizeof sgs_machine->registers ? (uint8_t *)sgs_shadow->general + offset
           : bytes == &sgs_machine->flags         ? (uint8_t *)&sgs_shadow->flags
                                                  : NULL;
}

void sgs_tracker_set(const void *bytes, size_t size, bool secret) {
    uint8_t *of_register = register_shadow(bytes);
    if (of_register) {
        memset(of_register, secret ? 0xff : 0, size);
    } else {
        sgs_shadow_set((uintptr_t)bytes, size, secret);
    }
}

bool sgs_tracker_any_secret(const void *bytes, size_t size) {
    return sgs_shadow_any((uintptr_t)bytes, size);
}

void sgs_tracker_forget(void) {
    sgs_shadow_forget();
}

static bool stores(const sgs_effect *effect) {
    sgs_instruction decoded;
    sgs_decode(&decoded, effect->instruction);
    bool any = false;
    for (size_t i = 0; i < decoded.is.operand_count; i++) {
        any |= decoded.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
               decoded.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    }
    return any;
}

void sgs_effect_found(sgs_finding kind, const sgs_effect *effect) {
    sgs_is_steered |= is_audited && kind == SGS_FOUND_BRANCH;
    if (!sgs_sights_count()) {
        return;
    }
    if (*effect->instruction == RETURN_OPCODE) { /* A forced overrun has smashed the stack. */
        sgs_end_if_detour();
    }
    if (kind == SGS_FOUND_NOTHING) {
        sgs_report_uncovered(effect->name, (uintptr_t)effect->instruction);
    } else if (sgs_prepares_state ? sgs_shapes_state(kind, stores(effect)) : is_audited) {
        sgs_report_finding(kind, (uintptr_t)effect->instruction);
    }
}

void sgs_require_public_arguments(int count) {
    for (int i = 0; is_audited && !sgs_prepares_state && sgs_sights_count() && i < count; i++) {
        if (*(const uint64_t *)register_shadow(sgs_system_argument(i))) {
            sgs_report_finding(SGS_FOUND_ARGUMENT, (uintptr_t)sgs_machine->next);
        }
    }
}

void sgs_follower_run(const sgs_block *block) {
    static unsigned steps;
    static const uint8_t *start_of_line, *end_of_line; /* of blocks that have run in a row */
    start_of_line = block->address == end_of_line ? start_of_line : block->address;
    end_of_line = sgs_is_stepping ? block->end : NULL;
    if (sgs_is_stepping && sgs_selection_of(block) && sgs_turns_at((uintptr_t)block->address)) {
        sgs_reverse_selection(sgs_selection_of(block), start_of_line);
        sgs_note_new_side();
        if (sgs_machine->next != block->address) {
            return;
        }
    }
    if (sgs_is_detour()) {
        sgs_detour_jump((uintptr_t)block->address);
        sgs_detour_step((uintptr_t)block->address, sgs_depth_in(block), sgs_never_ran(block),
                        block->instructions);
    }
    instructions += sgs_walk(block, is_audited && !sgs_is_detour_or_scout());
    if (sgs_is_stepping && sgs_awaits_operands((uintptr_t)block->last)) {
        sgs_show_operands(block);
    }
    if (sgs_is_stepping && sgs_aim_of(block) &&
        (sgs_turns_at((uintptr_t)block->last) ||
         sgs_holds_at((uintptr_t)block->last, sgs_machine->next != block->end))) {
        sgs_turn_branch(block);
        /* It may only skip code, such as the line that takes a secret out of a variable. */
        if (!sgs_has_led_to(block, sgs_machine->next)) {
            sgs_note_new_side();
        }
    }
    const uintptr_t aim =
        sgs_is_stepping && !sgs_aim_of(block) ? sgs_case_to_take((uintptr_t)block->last) : 0;
    if (aim) {
        sgs_machine->next = (const uint8_t *)aim; /* NOLINT(performance-no-int-to-ptr) */
    }
    if (instruction_limit && instructions > instruction_limit) {
        sgs_refuse("does not return");
    }
    /* A thread that spins, waiting for another, fills the chunk. */
    if (sgs_is_stepping ? ++steps % STEPS_IN_A_TURN == 0 : sgs_machine->excess >= 0) {
        sgs_yield();
    }
}

void sgs_follower_interrupt(uint64_t address, uint64_t size) {
    sgs_require_public_arguments(address || size ? 2 : 0);
}

void sgs_follower_wrote(const void *bytes, size_t size) {
    sgs_tracker_set(bytes, size, false);
}

void sgs_refuse(const char *why) {
    if (sgs_is_refusable()) {
        sgs_report_objects();
        sgs_emit("\"event\":\"refused\",\"why\":\"%s\",\"stack\":[%s]", why,
                 sgs_stack_text((uintptr_t)sgs_machine->next));
    }
    _exit(0);
}
