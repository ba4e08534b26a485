#define _GNU_SOURCE
#include "walk.h"
#include "compared.h"
#include "comparisons.h"
#include "compiled.h"
#include "course.h"
#include "coverage.h"
#include "crashes.h"
#include "detours.h"
#include "follow.h"
#include "machine.h"
#include "plan.h"
#include "runner.h"
#include "switches.h"
#include "threads.h"
#include "tracker.h"

enum { CHUNK_WORDS = 1 << 13 };
/* Compiling a block costs about as much as this many plain replays of it. */
enum { REPLAYS_BEFORE_COMPILING = 256 };

/* What the walk keeps of a block, in an array beside the cache's own. */
typedef struct {
    const sgs_block *successor; /* the last that followed it */
    const uint8_t *aim;
    uint64_t *callers; /* of its last comparison, in the search */
    sgs_replayer *replayer;
    uint32_t replays; /* before it has a replayer */
    sgs_selection selection;
    bool has_left[2], is_side_judged[2]; /* by its end, and by a jump */
    bool is_reached, is_judged, never_ran;
} memo;

bool sgs_is_steered;
static bool is_tracking;
static memo *memos;
static const sgs_block *first_block;
static sgs_block *copied;

static inline memo *memo_of(const sgs_block *block) {
    return &memos[block - first_block];
}

const uint8_t *sgs_aim_of(const sgs_block *block) {
    return memo_of(block)->aim;
}

const sgs_selection *sgs_selection_of(const sgs_block *block) {
    return memo_of(block)->selection.is_present ? &memo_of(block)->selection : NULL;
}

/* Blocks that start apart may end in the same branch. */
bool sgs_has_led_to(const sgs_block *block, const uint8_t *next) {
    const sgs_block *each;
    for (size_t i = 0; (each = sgs_block_number(i)) != NULL; i++) {
        if (each->last == block->last && memo_of(each)->has_left[next != block->end]) {
            return true;
        }
    }
    return false;
}

/* Only a detour asks, and it reaches nothing, so the answer holds. */
bool sgs_never_ran(const sgs_block *block) {
    memo *known = memo_of(block);
    if (!known->is_judged) {
        known->is_judged = true;
        known->never_ran = !known->is_reached && sgs_is_unreached(block->address);
    }
    return known->never_ran;
}

void sgs_walk_open(bool tracks) {
    sgs_takes_course = sgs_option_u64("course", 0);
    is_tracking = tracks;
    sgs_is_replaying = tracks && !sgs_takes_course;
    memos = sgs_pages(SGS_MAX_BLOCKS * sizeof *memos);
    if (tracks) {
        sgs_blocks_split(sgs_is_selection);
    }
}

void sgs_instrument_start(sgs_block *started) {
    copied = started;
    first_block = sgs_block_number(0);
    *memo_of(started) = (memo){0};
    if (is_tracking) {
        started->function = sgs_function_at(started->address);
        sgs_plan_start(started);
    }
}

void sgs_instrument_before(const sgs_instruction *instruction) {
    memo *known = memo_of(copied);
    if (instruction->is.meta.category == ZYDIS_CATEGORY_COND_BR) {
        known->aim = copied->end + instruction->operands[0].imm.value.s;
    }
    if (is_tracking) {
        sgs_plan_comparison(instruction);
        sgs_plan_before(instruction);
        if (sgs_is_selection(instruction)) {
            known->selection = sgs_plan_selection(instruction);
        }
    } else {
        uint64_t *callers = sgs_watch_comparison(instruction);
        known->callers = callers ? callers : known->callers;
    }
}

void sgs_instrument_after(const sgs_instruction *instruction) {
    if (is_tracking) {
        sgs_plan_after(instruction);
        sgs_vector_selection *selection = &memo_of(copied)->selection.of_vectors;
        if (selection->lanes && instruction->address == copied->address) {
            sgs_plan_vector_result(selection, instruction);
        }
    }
}

size_t sgs_tracker_callers(uintptr_t callers[SGS_SHOWN_DEPTH]) {
    size_t count = 0;
    for (; count < sgs_calls->depth && count < SGS_SHOWN_DEPTH; count++) {
        callers[count] = (uintptr_t)sgs_call_at(count);
    }
    return count;
}

static inline void replay(const sgs_block *block, const uint64_t *record) {
    memo *known = memo_of(block);
    if (known->replayer) {
        known->replayer(record);
        return;
    }
    sgs_replay(block->notes, block->note_count, record);
    if (++known->replays == REPLAYS_BEFORE_COMPILING) {
        known->replayer = sgs_compile_replay(block->notes, block->note_count);
    }
}

/* Known code may only skip a line, such as the one that takes a secret out of a variable. */
static void judge_side_of_detour(const sgs_block *block, const uint8_t *next) {
    memo *known = memo_of(block);
    bool *is_judged = &known->is_side_judged[next != block->end];
    if (!*is_judged && !sgs_never_ran(block) && sgs_may_be_forced(block->last) &&
        !sgs_has_led_to(block, next)) {
        sgs_note_untaken_side((uintptr_t)block->last);
    }
    *is_judged = true;
}

static inline void track(const sgs_block *block, const uint64_t *record, const uint8_t *next,
                         bool reaches) {
    memo *known = memo_of(block);
    known->has_left[next != block->end] |= reaches;
    if (!known->has_left[next != block->end] && known->aim && sgs_is_detour()) {
        judge_side_of_detour(block, next);
    }
    if (known->selection.is_present && reaches) {
        sgs_track_selection(&known->selection, block, record);
    } else if (known->selection.is_present && sgs_is_replaying && sgs_is_detour_or_scout()) {
        sgs_scout_selection(&known->selection, block, record);
    }
    sgs_calls_enter(block);
    if (sgs_is_replaying) {
        replay(block, record);
    }
    if (sgs_is_steered && known->aim && sgs_may_be_forced(block->last)) {
        sgs_note_side((uintptr_t)block->last, sgs_calls->depth, SGS_JUMP, SGS_NOT_KNOWN,
                      1U << (next != block->end));
    } else if (sgs_is_steered && block->ends_in_jump && sgs_may_be_forced(block->last)) {
        sgs_note_switch(block, record, next);
    }
    sgs_is_steered = false;
    sgs_calls_leave(block, next);
    if (block->depth_change < 0 && sgs_awaits_result(sgs_calls->depth)) {
        sgs_note_result(sgs_calls->depth, &SGS_TARGET(RAX));
    }
}

static inline void note_callers(const sgs_block *block, const uint8_t *next) {
    if (memo_of(block)->callers) {
        *memo_of(block)->callers = sgs_calls->sum_of_returns;
    }
    if (block->depth_change > 0) {
        sgs_calls->sum_of_returns += (uintptr_t)block->end;
    } else if (block->depth_change < 0) {
        sgs_calls->sum_of_returns -= (uintptr_t)next;
    }
}

static void end_crashed_detour(const sgs_block *block, const uint64_t *record) {
    sgs_calls_enter(block);
    sgs_replay(block->notes, sgs_effects_until_crash(block), record);
    sgs_end_if_detour();
}

uint64_t sgs_walk(const sgs_block *block, bool reaches) {
    static uint64_t chunk[CHUNK_WORDS + SGS_MAX_RECORD_WORDS];
    uint64_t instructions = 0;
    sgs_machine->cursor = chunk;
    sgs_machine->excess = sgs_is_stepping ? -1 : -CHUNK_WORDS;
    if (!sgs_is_detour()) {
        sgs_run_in_thread(block->code);
    } else if (sgs_run_crashes(block)) {
        end_crashed_detour(block, chunk);
    }
    for (const uint64_t *record = chunk;;) {
        memo *known = memo_of(block);
        const uint8_t *next =
            (const uint8_t *)record[block->words]; /* NOLINT(performance-no-int-to-ptr) */
        if (sgs_takes_course) {
            sgs_add_to_course(block, &known->selection, record);
        } else if (is_tracking) {
            track(block, record, next, reaches);
        } else {
            note_callers(block, next);
        }
        if (reaches && !known->is_reached) {
            known->is_reached = true;
            sgs_note_reached(block);
        }
        instructions += block->instructions;
        record += block->words + 1;
        if (record == sgs_machine->cursor) {
            return instructions;
        }
        if (!known->successor || known->successor->address != next) {
            known->successor = sgs_block_at(next);
        }
        block = known->successor;
    }
}
