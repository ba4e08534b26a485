/* The comparisons in the target's code, for trials/compared.h. Arithmetic is one too, if a
 * condition tests its flags. */
#ifndef SGS_COMPARISONS_H
#define SGS_COMPARISONS_H

#include "assembler.h"

/* In the search: if the instruction is one, writes the code that stores its operands, and
 * returns its place in sgs_callers_of_row. Else NULL. */
uint64_t *sgs_watch_comparison(const sgs_instruction *instruction);
/* In tracking, before its own effects: lets a scout mark those of its operands that vary. */
void sgs_plan_comparison(const sgs_instruction *instruction);

#endif
