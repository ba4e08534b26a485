/* The comparisons in the target's code, for trials/compared.h. */
#ifndef SGS_CORE_COMPARISONS_H
#define SGS_CORE_COMPARISONS_H

#include "replay.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the search, before each instruction. */
void sgs_comparisons_note(uint32_t address, uint32_t size, bool starts_call);

/* In tracking: whether the search saw an operand of this instruction vary. */
bool sgs_compares_varying(uint32_t address);
/* The same for the aim of a jump through a table, here or soon after. */
bool sgs_leads_to_varying_jump(uint32_t address);
/* In a scout, before a varying comparison: marks those operands among the slots. */
void sgs_mark_varying(uint32_t address, uint64_t *slots);

/* While stepping, before each instruction. */
void sgs_note_recent(uint32_t address, const sgs_rule_step *rule, uint32_t last_access);
/* When the branch, IT or csel at `address` is forced: see sgs_turning_value(). */
void sgs_make_operands_agree(uint32_t address, bool guards_table);
/* Before the first access after that. Unoptimised code loads the variable afresh. */
void sgs_agree_on_stack(uint32_t address, size_t size);
/* Whether a later branch compares the two values that were left then. */
bool sgs_repeats_forced_comparison(uint32_t address);

/* Tells detours.h what the branch has just compared, if that is plain to see. */
void sgs_show_operands(uint32_t address);

#endif
