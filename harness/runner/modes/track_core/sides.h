/* The instructions that choose between two ways, and how a detour takes the other one.
 *
 * These are the conditional branches, and in Thumb an IT. An instruction within an IT block may
 * choose anew for the rest of it, by setting the flags. One way always leads to the very next
 * instruction. */
#ifndef SGS_CORE_SIDES_H
#define SGS_CORE_SIDES_H

#include "guest.h"

#include <stdbool.h>
#include <stdint.h>

/* Before an instruction of the target first runs. */
void sgs_sides_learn(uint32_t address);

/* For each halfword of flash: not 0 if the instruction there may choose. */
extern uint8_t sgs_choices[];

static inline bool sgs_may_choose(uint32_t address) {
    return sgs_choices[(address - SGS_FLASH) / 2] != 0;
}

/* Before the first instruction on the way that the one from `address` to `end` chose. Runs the rest
 * of the call on the other way, as sgs_guest_divert() does. */
bool sgs_take_other_side(uint32_t address, uint32_t end, bool has_jumped);

#endif
