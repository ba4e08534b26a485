/* Which instructions the audited calls of the target have reached. */
#ifndef SGS_CORE_COVERAGE_H
#define SGS_CORE_COVERAGE_H

#include "guest.h"

#include <stdbool.h>
#include <stdint.h>

/* For each halfword of flash: 0 until it is reached. */
extern uint8_t sgs_coverage[];

void sgs_coverage_add(uint32_t address, uint32_t size);

/* Whether it is the target's own code: not sigscope's entry, nor the control. */
bool sgs_is_targets(uint32_t address);
/* And not in memcpy or its kin, where a forced side would only overrun a buffer. */
bool sgs_may_be_forced(uint32_t address);

static inline bool sgs_never_ran(uint32_t address) {
    return !sgs_coverage[(address - SGS_FLASH) / 2] && sgs_may_be_forced(address);
}

static inline void sgs_coverage_note(uint32_t address, uint32_t size) {
    if (!sgs_coverage[(address - SGS_FLASH) / 2]) {
        sgs_coverage_add(address, size);
    }
}

#endif
