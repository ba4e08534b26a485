/* Instructions that choose by the flags and do not branch: cmov, setcc, and sbb of a register from
 * itself. A public condition may pick a secret so, or a pointer to one. Each starts a block, so
 * that a detour can give it the outcome that no input did. So do those on vectors. */
#ifndef SGS_SELECTIONS_H
#define SGS_SELECTIONS_H

#include "vector_selections.h"

typedef struct {
    uint16_t flags;    /* that it reads */
    uint16_t word;     /* of the record, which has the outcome */
    uint16_t offers;   /* the first of its two words with the values of a cmov of 64 bits */
    uint8_t condition; /* numbered as in the opcodes of jcc */
    uint8_t outcomes;  /* that tracked calls gave it with a public condition, as bits */
    sgs_vector_selection of_vectors; /* in place of the first three */
    bool is_present, is_move, may_pick_pointer, has_run, has_met_secret;
} sgs_selection;

bool sgs_is_selection(const sgs_instruction *instruction);
/* After sgs_plan_before(). */
sgs_selection sgs_plan_selection(const sgs_instruction *instruction);
/* Before its block is replayed, in a call that is tracked with its secrets; or else in a scout. */
void sgs_track_selection(sgs_selection *selection, const sgs_block *block, const uint64_t *record);
void sgs_scout_selection(const sgs_selection *selection, const sgs_block *block,
                         const uint64_t *record);
/* Before its block runs. It changes the target's flags or a mask, or runs in the place of the first
 * instruction. */
void sgs_reverse_selection(const sgs_selection *selection);

#endif
