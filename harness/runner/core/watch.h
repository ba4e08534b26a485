/* Tells the parent, through shared memory, whose code is running. The parent can then name the
 * target, operation and seed of a crash or a hang, however the runner ends. */
#ifndef SGS_WATCH_H
#define SGS_WATCH_H

#include <stddef.h>
#include <stdint.h>

/* Maps the descriptor `watch_fd`, if given, and starts to tell stack overflows from other faults.
 */
void sgs_watch_open(void);

/* Call before running a target's code, outside any timed region. It restarts the hang timer.
 * `activity` is an operation's name, or a mode's own short name for what it is about to try. */
void sgs_watch(size_t target, const char *activity, uint64_t seed);

#endif
