/* How a detour takes the other side of the conditional branch that ends a block, and makes the
 * values that a branch or a cmov has compared agree with the side. */
#ifndef SGS_TURNING_H
#define SGS_TURNING_H

#include "blocks.h"

/* After the block has run. It makes what was compared agree, if it can: see sgs_turning_value(). */
void sgs_turn_branch(const sgs_block *block);

/* Before the next instruction is reversed, if it is a cmov. The code since `start` has run in a
 * line. */
void sgs_agree_with_move(const uint8_t *start);

/* Of the next instruction, in a parked register or in memory. */
uint8_t *sgs_destination_of(const sgs_instruction *next);

/* Tells detours.h what the branch has just compared, if that is plain to see. */
void sgs_show_operands(const sgs_block *block);

#endif
