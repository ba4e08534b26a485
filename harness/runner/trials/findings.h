/* Sends what a tracker finds, once for each instruction, kind and chain of callers. */
#ifndef SGS_FINDINGS_H
#define SGS_FINDINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Mirrored in sigscope/audit/taint/sights.py. */
typedef enum {
    SGS_FOUND_NOTHING,
    SGS_FOUND_BRANCH,
    SGS_FOUND_COUNT, /* of a repeated instruction */
    SGS_FOUND_ADDRESS,
    SGS_FOUND_INDEX, /* of a gather or scatter */
    SGS_FOUND_MASK,  /* of a memory access */
    SGS_FOUND_DIVISION,
    SGS_FOUND_FLOAT,
    SGS_FOUND_ARGUMENT, /* of the allocator, the generator or a system call */
    SGS_FOUND_OPERAND,  /* of another instruction whose time depends on it */
    SGS_FOUND_OVERFLOW, /* of a heap block */
    SGS_FOUND_TAIL,     /* of an output, past its length */
} sgs_finding;

/* Within its trial. A finding carries it. */
extern uint64_t sgs_call_number;
/* Whether this call prepares a state for the audited one, as set-up may. */
extern bool sgs_prepares_state;
/* Whether it is an earlier operation of a scheme, whose findings are for its own audit to report.
 */
extern bool sgs_has_own_audit;

/* Counts the findings, and the times that a secret was declassified. */
extern uint64_t sgs_decisions;

/* Whether this is a finding in such a call: a secret decides what is written, or where, and what
 * is left as it was is then secret and not marked. */
static inline bool sgs_shapes_state(sgs_finding kind, bool stores) {
    return kind == SGS_FOUND_BRANCH || stores;
}

/* The event "finding". It asks sgs_tracker_callers() for the stack. */
void sgs_report_finding(sgs_finding kind, uintptr_t instruction);
/* The same, for what no one instruction shows. On a detour it is at the place that was last noted,
 * which is the forced branch. Otherwise its stack is the one address 0. */
void sgs_note_turn(uintptr_t instruction);
void sgs_report_outcome(sgs_finding kind);
/* The event "uncovered": the run goes on, but is no pass. `what` is the mnemonic. */
void sgs_report_uncovered(const char *what, uintptr_t instruction);
/* A digest of the instruction and its callers. */
uint64_t sgs_key_of_stack(uintptr_t instruction);
/* The instruction and its callers, as a JSON list without its brackets. */
const char *sgs_stack_text(uintptr_t instruction);

#endif
