/* Instructions that choose and do not branch: cmov, setcc, the adc and sbb that add only a carry,
 * and those of truth_bits.h. A public condition may pick a secret so, or a pointer to one. Each
 * starts a block, so that a detour can give it the outcome that no input did. So do those on
 * vectors. */
#ifndef SGS_SELECTIONS_H
#define SGS_SELECTIONS_H

#include "vector_selections.h"

typedef struct {
    uint64_t bits;     /* that it leaves of its operand, as they lie in the word; or else 0 */
    uint16_t offset;   /* of that operand, as in an sgs_place */
    uint16_t flags;    /* that any other reads */
    uint16_t word;     /* of the record, which has the outcome or that operand */
    uint16_t offers;   /* the first of its two words with the values of a cmov of 64 bits */
    uint8_t condition; /* numbered as in the opcodes of jcc */
    uint8_t outcomes;  /* that tracked calls gave it with a public condition, as bits */
    sgs_vector_selection of_vectors; /* in place of those before the last */
    bool is_present, makes_mask, may_clamp, may_pick_pointer;
    bool has_run, has_met_secret, has_left_number; /* in tracked calls */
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
