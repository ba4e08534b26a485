/* Instructions that choose and do not branch: cmov, setcc, the adc and sbb that add only a carry,
 * and the shifts and `and` that leave one bit of a value, as in `x < 0`. A public condition may
 * pick a secret so, or a pointer to one. Each starts a block, so that a detour can give it the
 * outcome that no input did. So do those on vectors. */
#ifndef SGS_SELECTIONS_H
#define SGS_SELECTIONS_H

#include "vector_selections.h"

typedef struct {
    uint16_t flags;    /* that it reads; none if it leaves a bit of its operand */
    uint16_t word;     /* of the record, which has the outcome */
    uint16_t offset;   /* of that operand, as in an sgs_place */
    uint8_t bit;       /* of that word */
    uint8_t condition; /* numbered as in the opcodes of jcc */
    uint8_t outcomes;  /* that tracked calls gave it with a public condition, as bits */
    sgs_vector_selection of_vectors; /* in place of the first five */
    bool is_present, has_run;
} sgs_selection;

bool sgs_is_selection(const sgs_instruction *instruction);
/* After sgs_plan_before(). */
sgs_selection sgs_plan_selection(const sgs_instruction *instruction);
/* Before its block is replayed, in a call that is tracked with its secrets; or else in a scout. */
void sgs_track_selection(sgs_selection *selection, const sgs_block *block, const uint64_t *record);
void sgs_scout_selection(const sgs_selection *selection, const sgs_block *block,
                         const uint64_t *record);
/* Bit 1 if it was true in some lane, and bit 0 if it was false in some. */
unsigned sgs_outcomes_of(const sgs_selection *selection, const uint64_t *record);
/* Before its block runs. It changes the target's flags, a bit or a mask, or runs in the place of
 * the first instruction. The code since `start` has run in a line. */
void sgs_reverse_selection(const sgs_selection *selection, const uint8_t *start);

#endif
