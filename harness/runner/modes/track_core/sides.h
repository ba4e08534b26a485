/* The instructions that choose between two sides, and how a detour takes the other one.
 *
 * These are the conditional branches, in Thumb an IT, and the selections of replay.h. An
 * instruction within an IT block may choose anew for the rest of it, by setting the flags. All
 * addresses are in the target's own code. */
#ifndef SGS_CORE_SIDES_H
#define SGS_CORE_SIDES_H

#include "detours.h"
#include "replay.h"

/* What is known of an instruction. */
typedef struct {
    const sgs_rule_step *selection; /* or NULL */
    uint8_t jump;                   /* not 0 if one of its sides passes over the next instruction */
    uint8_t sides; /* that tracked calls took, as bits; for a selection, with a public condition */
    bool is_computed;             /* where it leads, from registers or memory */
    bool has_run;                 /* a selection, in a tracked call */
    bool has_met_secret;          /* among the values that it offers */
    bool has_left_number;         /* and no truth value */
    bool offers_marked, has_held; /* when it was last met */
    uint64_t bit;                 /* then; that holds the outcome */
    uint16_t marked_lanes;        /* then; a bit for each byte of a vector, and all for a scalar */
} sgs_choice;

/* Of an Arm core: N, Z, C and V, from bit 3 down. */
unsigned sgs_flags_now(void);

/* Before an instruction first runs. `selection` is that step of its rule, or NULL. */
void sgs_sides_learn(uint32_t address, const sgs_rule_step *selection);
sgs_choice *sgs_choice_at(uint32_t address);

/* Just before a selection runs, with secrets or else in a scout. Returns whether its sides are of
 * interest. If so, the next two may be asked once it has run. */
bool sgs_meet_selection(sgs_choice *choice, const uint64_t *slots, bool with_secrets);
unsigned sgs_lanes_of(const sgs_choice *choice);
/* As bits, like `sides`. Of a vector, only these lanes count. */
unsigned sgs_sides_of(const sgs_choice *choice, bool has_jumped, uint16_t lanes);
/* A carry into a sum of marked values. To force it would only overrun a buffer. */
bool sgs_is_arithmetic(const sgs_choice *choice);
sgs_knowledge sgs_knowledge_of(const sgs_choice *choice);
/* Whether its jump only passes over an instruction of an IT block. */
bool sgs_skips_in_it_block(const sgs_choice *choice);

/* After the instruction from `address` to `end` has run, or just before it for SGS_BY_FLAGS and
 * SGS_BY_BITS. For an IT block this does not return, as sgs_guest_divert() does not. */
void sgs_take_other_side(uint32_t address, uint32_t end, bool has_jumped);
/* After any instruction, while stepping. It undoes a change to the source of an SGS_BY_BITS. */
void sgs_restore_source(void);

#endif
