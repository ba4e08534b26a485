#include "call_stack.h"
#include "runner.h"
#include "served.h"
#include "threads.h"

#include <unwind.h>

enum { MAX_TAIL_CALLS = 4, MAX_UNWOUND = 64, KNOWN_JUMPS = 4096 };

#define FRAME(level) sgs_calls->frames[(sgs_calls->depth - 1 - (level)) % SGS_MAX_DEPTH]

sgs_call_stack *sgs_calls;
static sgs_call_stack *of_threads[SGS_MAX_THREADS];

void sgs_calls_start_thread(size_t number) {
    if (!of_threads[number]) {
        of_threads[number] = sgs_pages(sizeof *sgs_calls);
    }
    of_threads[number]->depth = 0;
    of_threads[number]->previous = NULL;
    sgs_calls = sgs_calls ? sgs_calls : of_threads[number];
}

void sgs_calls_switch_to(size_t thread) {
    sgs_calls = of_threads[thread];
}

/* It takes a return address, and so looks one byte back. */
const void *sgs_function_at(const uint8_t *address) {
    return sgs_is_loading ? NULL : _Unwind_FindEnclosingFunction((void *)(address + 1));
}

const uint8_t *sgs_call_at(size_t level) {
    return FRAME(level).call;
}

static void push(const uint8_t *call, const uint8_t *after) {
    sgs_calls->depth++;
    FRAME(0).call = call;
    FRAME(0).after = after;
}

void sgs_calls_return(void) {
    while (sgs_calls->depth && !FRAME(0).after) {
        sgs_calls->depth--;
    }
    sgs_calls->depth -= sgs_calls->depth > 0;
    sgs_calls->previous = NULL;
}

/* A switch of stacks may leave frames behind, which the next return steps over. */
static void return_to(const uint8_t *address) {
    for (size_t level = 0; level < sgs_calls->depth && level < MAX_UNWOUND; level++) {
        if (FRAME(level).after == address) {
            sgs_calls->depth -= level + 1;
            return;
        }
    }
    sgs_calls_return();
}

/* A jump to the start of another function is a call too, and its line is the one to show. */
static bool is_tail_call(const sgs_block *from, const sgs_block *to) {
    const bool is_start = to->function == to->address && to->function != from->function;
    return from->ends_in_jump && !from->is_stub && (to->is_stub || is_start);
}

size_t sgs_depth_in(const sgs_block *next) {
    return sgs_calls->depth + (sgs_calls->previous && is_tail_call(sgs_calls->previous, next));
}

/* From the part that a compiler split off as cold, which looked like a function of its own. */
static bool is_jump_back(const sgs_block *from, const sgs_block *to) {
    return to->function != from->function && to->function != to->address && sgs_calls->depth &&
           !FRAME(0).after && sgs_function_at(FRAME(0).call) == to->function;
}

void sgs_calls_note_jump(const sgs_block *from, const sgs_block *to) {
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

/* By a jump through a register, as exceptions and longjmp() make. */
static size_t calls_left(const sgs_block *from, const uint8_t *to) {
    /* Jump tables are hot, and the tables for unwinding are slow. */
    static const uint8_t *stays_in_function[KNOWN_JUMPS];
    const uint8_t **known = &stays_in_function[(uintptr_t)to % KNOWN_JUMPS];
    const void *function = *known == to ? NULL : sgs_function_at(to);
    if (!function || function == to || function == sgs_function_at(from->last)) {
        *known = to;
        return 0;
    }
    for (size_t level = 0; level < sgs_calls->depth && level < SGS_MAX_DEPTH; level++) {
        if (sgs_function_at(FRAME(level).call) == function) {
            return level + 1;
        }
    }
    return 0;
}

void sgs_calls_note_exit(const sgs_block *block, const uint8_t *next) {
    if (block->depth_change > 0) {
        push(block->last, block->end);
    } else if (block->depth_change < 0) {
        return_to(next);
    } else {
        sgs_calls->depth -= calls_left(block, next);
    }
}
