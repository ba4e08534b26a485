/* Keeps the stack of the calls in progress, tail calls too, from the blocks that ran. */
#ifndef SGS_CALL_STACK_H
#define SGS_CALL_STACK_H

#include "blocks.h"

enum { SGS_MAX_DEPTH = 1024 };

/* A deeper stack overwrites its outermost calls. Each thread has its own. */
typedef struct {
    size_t depth;
    uintptr_t sum_of_returns; /* in place of the rest, where speed matters more */
    const sgs_block *previous;
    struct {
        const uint8_t *call, *after; /* `after` is NULL for a tail call */
    } frames[SGS_MAX_DEPTH];
} sgs_call_stack;

extern sgs_call_stack *sgs_calls;

/* Empties the stack of this thread. That of thread 0 must come first. */
void sgs_calls_start_thread(size_t number);
void sgs_calls_switch_to(size_t thread);

/* The start of the function that holds the address, or NULL. */
const void *sgs_function_at(const uint8_t *address);

/* The instruction that made a call, counted from the innermost. */
const uint8_t *sgs_call_at(size_t level);
/* How many calls will be in progress when this block runs next. */
size_t sgs_depth_in(const sgs_block *next);
/* For a function that the runner ran in the target's place. */
void sgs_calls_return(void);

void sgs_calls_note_jump(const sgs_block *from, const sgs_block *to);
void sgs_calls_note_exit(const sgs_block *block, const uint8_t *next);

/* Each block that ran goes through these two. Its `function` must have been set. */
static inline void sgs_calls_enter(const sgs_block *block) {
    const sgs_block *from = sgs_calls->previous;
    if (from && !from->depth_change && (from->function != block->function || block->is_stub)) {
        sgs_calls_note_jump(from, block);
    }
}

static inline void sgs_calls_leave(const sgs_block *block, const uint8_t *next) {
    sgs_calls->previous = block;
    if (block->depth_change || block->jumps_by_register) {
        sgs_calls_note_exit(block, next);
    }
}

#endif
