/* A forced side may be one that no input can take, and then read a local array past the part that
 * was filled. What earlier functions left there would count as a secret, or as a wild index.
 * Both are for a copy that is stepping. */
#ifndef SGS_CORE_DEAD_STACK_H
#define SGS_CORE_DEAD_STACK_H

#include <stdint.h>

/* After each jump. */
void sgs_note_stack_depth(void);
/* A call has returned, with the stack pointer that it started with. */
void sgs_wipe_stack_below(uint32_t top);

#endif
