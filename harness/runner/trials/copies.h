/* The copies of the process that exploring.c starts, and in which detours.c then makes its turns.
 * Each function that starts one is true in the copy, and false once that has ended. */
#ifndef SGS_COPIES_H
#define SGS_COPIES_H

#include "kept_state.h"

bool sgs_start_copy(void);
void sgs_become_scout(void);
/* In a scout, if a side awaits its try. */
bool sgs_start_tries(const sgs_state *before);
/* If a side awaits its detour with secrets. */
bool sgs_start_forcing(void);

/* Whether this is a detour that has come to new code. */
bool sgs_has_opened_code(void);
/* Whether this detour's try opened code in the next call, or sides within it are yet to be forced.
 */
bool sgs_needs_next_call(void);
/* Until its next call returns, a detour counts as cut short. */
void sgs_note_unfinished(void);

#endif
