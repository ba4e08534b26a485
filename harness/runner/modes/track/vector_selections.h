/* Comparisons of vectors, which make a mask. A compiler turns `if` into one, and what lies under
 * the mask then acts on no lane unless the condition holds. They are selections as in selections.h,
 * whose outcome is that some lane is true, or that some lane is false. */
#ifndef SGS_VECTOR_SELECTIONS_H
#define SGS_VECTOR_SELECTIONS_H

#include "blocks.h"

typedef struct {
    int16_t mask_word, result_word; /* of the record; the first may be SGS_NO_MASK */
    uint8_t lanes;                  /* 0 if there is no comparison */
} sgs_vector_comparison;

bool sgs_compares_vectors(const sgs_instruction *instruction);
/* Before and after the instruction is copied. */
sgs_vector_comparison sgs_plan_vector_comparison(const sgs_instruction *instruction);
void sgs_plan_vector_result(sgs_vector_comparison *comparison, const sgs_instruction *instruction);

/* Bit 1 for a lane that was true, and bit 0 for one that was false. */
unsigned sgs_outcomes_of_lanes(const sgs_vector_comparison *comparison, const uint64_t *record);
/* Runs in the place of the target's next instruction, and gives each lane this outcome. */
void sgs_force_lanes(const sgs_vector_comparison *comparison, bool outcome);

#endif
