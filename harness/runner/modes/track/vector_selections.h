/* Comparisons of vectors, which make a mask, and loads and stores that take the signs of a vector
 * for one. A compiler turns `if` into these, and what lies under the mask then acts on no lane
 * unless the condition holds. They are selections as in selections.h, whose outcome is that some
 * lane is true, or that some lane is false. */
#ifndef SGS_VECTOR_SELECTIONS_H
#define SGS_VECTOR_SELECTIONS_H

#include "blocks.h"

typedef struct {
    int16_t mask_word, result_word; /* of the record; the first may be SGS_NO_MASK */
    uint8_t lanes; /* bits of the result, of which an element may have several; 0 for a scalar */
    uint8_t bytes, element_bytes;
    bool obeys_signs;
    uint8_t vector; /* the number of the register with those signs */
} sgs_vector_selection;

bool sgs_selects_lanes(const sgs_instruction *instruction);
/* Before and after the instruction is copied. */
sgs_vector_selection sgs_plan_vector_selection(const sgs_instruction *instruction);
void sgs_plan_vector_result(sgs_vector_selection *selection, const sgs_instruction *instruction);

/* Each gives a bit for each lane. The first takes one for each byte. */
uint64_t sgs_lanes_over(const sgs_vector_selection *selection, uint64_t bytes);
uint64_t sgs_lanes_with_marked_signs(const sgs_vector_selection *selection);
/* Bit 1 if one of these lanes was true, and bit 0 if one was false. */
unsigned sgs_outcomes_of_lanes(const sgs_vector_selection *selection, const uint64_t *record,
                               uint64_t lanes);
/* `outcomes` has a bit for each element. It runs in the place of a comparison, and before anything
 * else. */
void sgs_force_lanes(const sgs_vector_selection *selection, uint64_t outcomes);

#endif
