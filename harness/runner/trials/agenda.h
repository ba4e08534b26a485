/* Which of the noted sides await a try or a detour, and how much work each may have. */
#ifndef SGS_AGENDA_H
#define SGS_AGENDA_H

#include "branches.h"

/* In instructions: what any detour may spend in known code at a stretch, and in new code. */
enum { SGS_LEAST_PATIENCE = 200000, SGS_LONGEST_DETOUR = 20000000 };

/* Before any process is copied. */
void sgs_agenda_open(void);

bool sgs_is_hold(const sgs_branch *each);
bool sgs_is_clamp(const sgs_branch *each);

/* A try is a detour of a scout, which shows whether a side opens code. */
bool sgs_awaits_try(const sgs_branch *each);
bool sgs_any_try_is_left(void);
/* The turn or release after so many meetings, if it is to be tried or has been. Else NULL. */
sgs_branch *sgs_later_round(sgs_branch *first, uint32_t round, bool may_add);
void sgs_charge_try(sgs_branch *tried);
/* When a scout meets a branch that awaits no try. */
void sgs_note_missed_try(sgs_branch *met);

bool sgs_awaits_forcing(const sgs_branch *each);
/* Such a side is forced only as far as it was tried, and outside the allowance. */
bool sgs_repeats_known_code(const sgs_branch *each);
/* In another state, they may meet other secrets. */
void sgs_force_rare_sides_again(void);
/* The forced sides of a call share an allowance. This starts the next. */
void sgs_renew_allowance(void);
/* The instructions of known code that this side may follow at a stretch. */
uint64_t sgs_patience_for(const sgs_branch *forced);

/* A side that has left a new state, of this digest, may go on to the end of the audited call.
 * Returns the instructions that it gets for that, outside the allowance. */
uint64_t sgs_grant_for_state(uint64_t digest);

void sgs_charge_instructions(sgs_branch *detour, bool is_try, uint64_t instructions);

/* Sends "untaken" for each branch with a side or a round that is unexamined. */
void sgs_report_untaken(void);

#endif
