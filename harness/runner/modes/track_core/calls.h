/* The calls in progress on the emulated core, and the manifest's rules that turn on them. */
#ifndef SGS_CORE_CALLS_H
#define SGS_CORE_CALLS_H

#include "guest.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void sgs_calls_open(void);
void sgs_calls_reset(void);
/* The instruction at `site` is about to make a call. */
void sgs_calls_push(uint32_t site, uint32_t back);
/* How many are in progress. */
size_t sgs_calls_depth(void);

bool sgs_starts_function(uint32_t address);
/* The start of the one that holds this address in flash. */
uint32_t sgs_function_around(uint32_t address);
/* The instruction at `site` has led to the start of a function. If it is in another function,
 * that is a call too, and its line is the one to show. */
void sgs_calls_note_entry(uint32_t site, uint32_t function);

/* For each halfword of flash, whether some call has been due to return there. */
extern bool sgs_is_return_site[];
void sgs_calls_return_to(uint32_t address);

/* Before each instruction. */
static inline void sgs_calls_arrive(uint32_t address) {
    if (sgs_is_return_site[(address - SGS_FLASH) / 2]) {
        sgs_calls_return_to(address);
    }
}

/* Before an instruction that starts a rule's function, or is the site of a rule's variable. */
void sgs_calls_apply_rules(uintptr_t instruction);

/* Of the shadow of a general register, by its name in Unicorn. */
size_t sgs_slot_of_register(int name);
/* The rules are given copies of registers. For such a copy, its shadow among the slots; else NULL.
 */
uint8_t *sgs_calls_shadow_of(const void *bytes, uint64_t *slots);

#endif
