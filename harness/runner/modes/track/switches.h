/* The jump tables of x86-64, for trials/jump_tables.h. */
#ifndef SGS_SWITCHES_H
#define SGS_SWITCHES_H

#include "blocks.h"

/* After a block whose last jump the shadow has steered to `next`. */
void sgs_note_switch(const sgs_block *block, const uint64_t *record, const uint8_t *next);

#endif
