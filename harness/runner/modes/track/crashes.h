/* A block is replayed once it has run, so a crash would take the findings before it along. On a
 * forced side, where a crash is no fault of the target's, the block is run out instead. */
#ifndef SGS_CRASHES_H
#define SGS_CRASHES_H

#include "blocks.h"

/* Runs the block alone. After a crash, its record is whole, but the detour must end. */
bool sgs_run_crashes(const sgs_block *block);
/* How many of its effects belong to the instruction that crashed, or to those before. */
size_t sgs_effects_until_crash(const sgs_block *block);

#endif
