/* Tells whether a forced clamp is still on the path of the call.
 *
 * The lesser of two public numbers may be an index, which picks a secret in a round that no input
 * gave it. Or it is a length, and the other number would only overrun a buffer. A length shows in
 * the jumps that follow. So a first copy of the process leaves the clamp alone and records them,
 * and the detour ends where its own jumps differ. */
#ifndef SGS_CLAMPS_H
#define SGS_CLAMPS_H

#include <stdbool.h>
#include <stdint.h>

void sgs_clamps_open(void);
/* In the first copy. It ends when the record is full. */
void sgs_record_path(void);
bool sgs_is_recording_path(void);
/* At the start of any detour. */
void sgs_compare_path(bool is_clamp);
/* After each jump. True if it is not the one in the record. */
bool sgs_leaves_path(uintptr_t aim);

#endif
