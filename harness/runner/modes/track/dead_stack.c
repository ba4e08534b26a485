/* A forced side may be one that no input can take, and then read a local array past the part that
 * was filled. What earlier functions left there would count as a secret, or as a wild index. */
#include "follow.h"
#include "machine.h"
#include "shadow.h"
#include "track.h"
#include "walk.h"

#include <string.h>

/* For the red zone, and for a frame that comes and goes within one block. */
enum { UNSEEN_BYTES = 4096 };

void sgs_wipe_dead_stack(const sgs_block *block) {
    static uintptr_t at_call[SGS_MAX_DEPTH], lowest;
    const uintptr_t top = SGS_TARGET(RSP), floor = (uintptr_t)sgs_followed_stack.low;
    if (top < floor || top > (uintptr_t)sgs_followed_stack.high) {
        return;
    }
    if (block->depth_change > 0) {
        at_call[(sgs_calls->depth - 1) % SGS_MAX_DEPTH] = top + sizeof(void *);
    }
    /* A return to anywhere else is a switch of stacks, and what lies below may be alive. */
    if (block->depth_change < 0 && top == at_call[sgs_calls->depth % SGS_MAX_DEPTH]) {
        const uintptr_t start = lowest > floor + UNSEEN_BYTES ? lowest - UNSEEN_BYTES : floor;
        const size_t size = top > start ? top - start : 0;
        memset(sgs_followed_stack.low + (start - floor), 0, size);
        sgs_shadow_set(start, size, false);
    }
    lowest = block->depth_change || top < lowest ? top : lowest;
}
