#include "dead_stack.h"
#include "emulator.h"
#include "tracker.h"

#include <string.h>

/* For a frame that comes and goes between two jumps. */
enum { UNSEEN_BYTES = 4096 };

static uint32_t lowest = SGS_STACK_END;

void sgs_note_stack_depth(void) {
    const uint32_t sp = (uint32_t)sgs_guest_register(sgs_guest_engine(), sgs_guest_core()->sp);
    lowest = sp >= SGS_STACK && sp < lowest ? sp : lowest;
}

void sgs_wipe_stack_below(uint32_t top) {
    const uint32_t start = lowest > SGS_STACK + UNSEEN_BYTES ? lowest - UNSEEN_BYTES : SGS_STACK;
    if (top > start && top <= SGS_STACK_END) {
        memset(sgs_guest_pointer(start), 0, top - start);
        sgs_tracker_set(sgs_guest_pointer(start), top - start, false);
        lowest = top;
    }
}
