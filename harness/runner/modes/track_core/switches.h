/* The jump tables of the emulated cores, for trials/jump_tables.h. */
#ifndef SGS_CORE_SWITCHES_H
#define SGS_CORE_SWITCHES_H

#include <stddef.h>
#include <stdint.h>

/* The jump through a table that lies here or soon follows, with no branch before it; or 0. */
uint32_t sgs_switch_after(uint32_t address);

/* Before an instruction that accesses memory at an address that the shadow marks, or that
 * leads to a jump whose aim the search saw vary. */
void sgs_note_marked_access(uint32_t instruction, uint32_t address, size_t size);
/* After a jump that is no conditional branch, and that the shadow has steered to `aim`. */
void sgs_note_switch(uint32_t jump, uint32_t aim);

#endif
