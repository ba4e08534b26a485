/* How a detour takes the other side of the conditional branch that ends a block. */
#ifndef SGS_TURNING_H
#define SGS_TURNING_H

#include "blocks.h"

/* After the block has run. It makes what was compared agree, if it can: see sgs_turning_value(). */
void sgs_turn_branch(const sgs_block *block);

/* Tells detours.h what the branch has just compared, if that is plain to see. */
void sgs_show_operands(const sgs_block *block);

#endif
