/* Calls a target so that a breach of the calling convention harms nobody, and is named.
 * The emulator has a convention.c of its own. */
#ifndef SGS_CONVENTION_H
#define SGS_CONVENTION_H

#include "entry.h"
#include "runner.h"

#include <unistd.h>

/* Calls entry(operation, buffers) with a marker in each callee-saved register, and puts the
 * caller's registers, stack pointer and direction flag back whatever the target left. It runs the
 * same instructions round every call, so an empty call takes all of its cost off a figure. */
int sgs_guarded_call(unsigned operation, sigscope_buffer *buffers, sigscope_entry *entry);

/* Takes the present floating-point mode as the one to keep. A library may set it as it loads. */
void sgs_convention_start(void);
/* That mode. On x86-64 it is MXCSR, with the x87 control word from bit 32. */
uint64_t sgs_kept_float_mode(void);

/* What the calls since the last one of these did not preserve, in words, or NULL. It restores the
 * floating-point mode. Not for a timed region. */
const char *sgs_convention_breach(void);

/* Ends the runner with a fault of the target, if there was a breach. */
static inline void sgs_convention_require(void) {
    const char *breach = sgs_convention_breach();
    if (breach) {
        sgs_emit("\"event\":\"fault\",\"kind\":\"convention\",\"detail\":\"%s\"", breach);
        _exit(0);
    }
}

#endif
