/* Reads the records that the code cache leaves: replays their effects, keeps the stack of calls,
 * and notes the blocks that ran. */
#ifndef SGS_WALK_H
#define SGS_WALK_H

#include "blocks.h"
#include "selections.h"

enum { SGS_MAX_DEPTH = 1024 };

/* The calls in progress. A deeper stack overwrites its outermost ones. Each thread has its own. */
typedef struct {
    size_t depth;
    const sgs_block *previous;
    struct {
        const uint8_t *call, *after; /* `after` is NULL for a tail call */
    } frames[SGS_MAX_DEPTH];
} sgs_call_stack;

extern sgs_call_stack *sgs_calls;
/* Set during a replay, if the shadow steers the branch that ends the block. */
extern bool sgs_is_steered;

void sgs_walk_open(bool tracks);
/* Runs from this block until the runner is needed, and reads all that was recorded. While
 * stepping, that is after one block. Returns the number of instructions. Its code counts as reached
 * if it `reaches`. */
uint64_t sgs_walk(const sgs_block *block, bool reaches);
/* For a function that the runner ran in the target's place. */
void sgs_walk_return(void);
/* How many calls will be in progress when this block runs next. */
size_t sgs_depth_in(const sgs_block *next);
/* The address after the block's last instruction. */
const uint8_t *sgs_end_of(const sgs_block *block);
/* Where its conditional branch leads when taken, or NULL if it has none. */
const uint8_t *sgs_aim_of(const sgs_block *block);
/* The selection that it starts with, or NULL. */
const sgs_selection *sgs_selection_of(const sgs_block *block);
/* Whether its conditional branch has led to `next` in any tracked call, whoever the callers. */
bool sgs_has_led_to(const sgs_block *block, const uint8_t *next);
/* Whether it starts in code of the target that no audited call has reached. */
bool sgs_never_ran(const sgs_block *block);

#endif
