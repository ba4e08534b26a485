#define _GNU_SOURCE
#include "walk.h"
#include "comparisons.h"
#include "compiled.h"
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

enum { CHUNK_WORDS = 1 << 13, MAX_TAIL_CALLS = 4, MAX_UNWOUND = 64 };
/* Compiling a block costs about as much as this many plain replays of it. */
enum { REPLAYS_BEFORE_COMPILING = 256 };

/* What the walk keeps of a block, in an array beside the cache's own. */
typedef struct {
    const sgs_block *successor; /* the last that followed it */
    const uint8_t *end, *aim;
    const void *function; /* its start, as the tables for unwinding give it */
    sgs_replayer *replayer;
    uint32_t replays; /* before it has a replayer */
    sgs_selection selection;
    bool has_left[2], is_side_judged[2]; /* by its end, and by a jump */
    bool ends_in_jump, is_stub, is_reached, is_judged, never_ran;
} memo;

sgs_call_stack *sgs_calls;
bool sgs_is_steered;
static bool is_tracking;
static memo *memos;
static const sgs_block *first_block;
static sgs_block *copied;

static inline memo *memo_of(const sgs_block *block) {
    return &memos[block - first_block];
}

const uint8_t *sgs_end_of(const sgs_block *block) {
    return memo_of(block)->end;
}

const uint8_t *sgs_aim_of(const sgs_block *block) {
    return memo_of(block)->aim;
}

const sgs_selection *sgs_selection_of(const sgs_block *block) {
    return memo_of(block)->selection.flags ? &memo_of(block)->selection : NULL;
}

/* Blocks that start apart may end in the same branch. */
bool sgs_has_led_to(const sgs_block *block, const uint8_t *next) {
    const sgs_block *each;
    for (size_t i = 0; (each = sgs_block_number(i)) != NULL; i++) {
        if (each->last == block->last && memo_of(each)->has_left[next != sgs_end_of(block)]) {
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
    is_tracking = sgs_is_replaying = tracks;
    memos = sgs_pages(SGS_MAX_BLOCKS * sizeof *memos);
    sgs_calls = sgs_pages(sizeof *sgs_calls);
    if (tracks) {
        sgs_blocks_split(sgs_is_selection);
    }
}

void sgs_instrument_start(sgs_block *started) {
    copied = started;
    first_block = sgs_block_number(0);
    *memo_of(started) = (memo){.function = is_tracking ? sgs_function_at(started->address) : NULL};
    if (is_tracking) {
        sgs_plan_start(started);
    }
}

void sgs_instrument_before(const sgs_instruction *instruction) {
    memo *known = memo_of(copied);
    known->end = instruction->address + instruction->is.length;
    known->ends_in_jump = instruction->is.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
    if (instruction->is.meta.category == ZYDIS_CATEGORY_COND_BR) {
        known->aim = known->end + instruction->operands[0].imm.value.s;
    }
    /* An entry of the procedure linkage table, which may start with endbr64. */
    known->is_stub = known->ends_in_jump && copied->instructions <= 2 && !known->selection.flags &&
                     instruction->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                     instruction->operands[0].mem.base == ZYDIS_REGISTER_RIP;
    if (is_tracking) {
        sgs_plan_comparison(instruction);
        sgs_plan_before(instruction);
        if (sgs_is_selection(instruction)) {
            known->selection = sgs_plan_selection(instruction);
        }
    } else {
        sgs_watch_comparison(instruction);
    }
}

void sgs_instrument_after(const sgs_instruction *instruction) {
    if (is_tracking) {
        sgs_plan_after(instruction);
    }
}

#define FRAME(level) sgs_calls->frames[(sgs_calls->depth - 1 - (level)) % SGS_MAX_DEPTH]

size_t sgs_tracker_callers(uintptr_t callers[SGS_SHOWN_DEPTH]) {
    size_t count = 0;
    for (; count < sgs_calls->depth && count < SGS_SHOWN_DEPTH; count++) {
        callers[count] = (uintptr_t)FRAME(count).call;
    }
    return count;
}

static void push(const uint8_t *call, const uint8_t *after) {
    sgs_calls->depth++;
    FRAME(0).call = call;
    FRAME(0).after = after;
}

void sgs_walk_return(void) {
    while (sgs_calls->depth && !FRAME(0).after) {
        sgs_calls->depth--;
    }
    sgs_calls->depth -= sgs_calls->depth > 0;
    sgs_calls->previous = NULL;
}

static const uint8_t *call_at(size_t level) {
    return FRAME(level).call;
}

/* A switch of stacks may leave frames behind, which the next return steps over. */
static void return_to(const uint8_t *address) {
    for (size_t level = 0; level < sgs_calls->depth && level < MAX_UNWOUND; level++) {
        if (FRAME(level).after == address) {
            sgs_calls->depth -= level + 1;
            return;
        }
    }
    sgs_walk_return();
}

/* A jump to the start of another function is a call too, and its line is the one to show. */
static inline bool is_tail_call(const sgs_block *from, const sgs_block *to) {
    const memo *jumper = memo_of(from), *entered = memo_of(to);
    const bool is_start = entered->function == to->address && entered->function != jumper->function;
    return jumper->ends_in_jump && !jumper->is_stub && (entered->is_stub || is_start);
}

size_t sgs_depth_in(const sgs_block *next) {
    return sgs_calls->depth + (sgs_calls->previous && is_tail_call(sgs_calls->previous, next));
}

/* From the part that a compiler split off as cold, which looked like a function of its own. */
static inline bool is_jump_back(const sgs_block *from, const sgs_block *to) {
    const void *function = memo_of(to)->function;
    return !from->depth_change && function != memo_of(from)->function && function != to->address &&
           sgs_calls->depth && !FRAME(0).after && sgs_function_at(FRAME(0).call) == function;
}

static void note_tail_call(const sgs_block *from, const sgs_block *to) {
    if (is_tail_call(from, to)) {
        size_t tails = 0;
        while (tails < MAX_TAIL_CALLS && tails < sgs_calls->depth && !FRAME(tails).after) {
            tails++;
        }
        sgs_calls->depth -= tails == MAX_TAIL_CALLS;
        push(from->last, NULL);
    } else if (is_jump_back(from, to)) {
        sgs_calls->depth--;
    }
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
    bool *is_judged = &known->is_side_judged[next != known->end];
    if (!*is_judged && !sgs_never_ran(block) && !sgs_is_runners(block->last) &&
        !sgs_has_led_to(block, next)) {
        sgs_note_untaken_side((uintptr_t)block->last);
    }
    *is_judged = true;
}

static inline void track(const sgs_block *block, const uint64_t *record, const uint8_t *next,
                         bool reaches) {
    memo *known = memo_of(block);
    known->has_left[next != known->end] |= reaches;
    if (!known->has_left[next != known->end] && known->aim && sgs_is_detour()) {
        judge_side_of_detour(block, next);
    }
    if (known->selection.flags && reaches) {
        sgs_track_selection(&known->selection, block, record);
    } else if (known->selection.flags && sgs_is_replaying && sgs_is_detour_or_scout()) {
        sgs_scout_selection(&known->selection, block, record);
    }
    if (sgs_calls->previous) {
        note_tail_call(sgs_calls->previous, block);
    }
    if (sgs_is_replaying) {
        replay(block, record);
    }
    if (sgs_is_steered && known->aim && !sgs_is_runners(block->last)) {
        sgs_note_side((uintptr_t)block->last, sgs_calls->depth, true, next != known->end);
    } else if (sgs_is_steered && known->ends_in_jump && !sgs_is_runners(block->last)) {
        sgs_note_switch(block, record, next);
    }
    sgs_is_steered = false;
    sgs_calls->previous = block;
    if (block->depth_change > 0) {
        push(block->last, known->end);
    } else if (block->depth_change < 0) {
        return_to(next);
        if (sgs_awaits_result(sgs_calls->depth)) {
            sgs_note_result(sgs_calls->depth, &SGS_TARGET(RAX));
        }
    } else if (block->jumps_by_register) {
        sgs_calls->depth -= sgs_calls_left(block, next, sgs_calls->depth, call_at);
    }
}

static void end_crashed_detour(const sgs_block *block, const uint64_t *record) {
    if (sgs_calls->previous) {
        note_tail_call(sgs_calls->previous, block);
    }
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
        if (is_tracking) {
            track(block, record, next, reaches);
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
