/* A detour may make only those system calls that no other process would notice. */
#ifndef SGS_PRIVATE_CALLS_H
#define SGS_PRIVATE_CALLS_H

#include <stdbool.h>

/* Whether the call in the parked registers is one by its arguments, or has now been made one. */
bool sgs_keep_call_private(void);

#endif
