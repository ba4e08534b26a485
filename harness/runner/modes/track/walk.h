/* Reads the records that the code cache leaves: replays their effects, keeps the stack of calls,
 * and notes the blocks that ran. */
#ifndef SGS_WALK_H
#define SGS_WALK_H

#include "call_stack.h"
#include "selections.h"

/* Set during a replay, if the shadow steers the branch that ends the block. */
extern bool sgs_is_steered;

void sgs_walk_open(bool tracks);
/* Runs from this block until the runner is needed, and reads all that was recorded. While
 * stepping, that is after one block. Returns the number of instructions. Its code counts as reached
 * if it `reaches`. */
uint64_t sgs_walk(const sgs_block *block, bool reaches);
/* Where its conditional branch leads when taken, or NULL if it has none. */
const uint8_t *sgs_aim_of(const sgs_block *block);
/* The selection that it starts with, or NULL. */
const sgs_selection *sgs_selection_of(const sgs_block *block);
/* Whether its conditional branch has led to `next` in any tracked call, whoever the callers. */
bool sgs_has_led_to(const sgs_block *block, const uint8_t *next);
/* Whether it starts in code of the target that no audited call has reached. */
bool sgs_never_ran(const sgs_block *block);

#endif
