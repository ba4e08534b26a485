/* The target's threads. They take turns on the runner's one thread, in an order that follows from
 * their work alone, so that one shadow serves them all and a run repeats. */
#ifndef SGS_THREADS_H
#define SGS_THREADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SGS_MAX_THREADS = 1024 };

void sgs_threads_open(void);
/* What fs points to. The first thread has the number 0. */
uint64_t sgs_base_of_thread(size_t number);
/* sgs_machine_run(), with the running thread's own storage behind fs. */
void sgs_run_in_thread(const uint8_t *code);
/* Gives another thread its turn, if one is ready. */
void sgs_yield(void);
/* After a call: the threads that it left ready take turns. False if some are ready still. */
bool sgs_settle_threads(void);
bool sgs_has_other_threads(void);
/* Between calls. They vanish, with no word to the target. */
void sgs_end_other_threads(void);
/* Serves the system call in the parked registers, if it is one that starts, ends or stops a thread.
 */
bool sgs_serve_thread_call(void);

/* The mode defines these. A thread starts with the registers of the one that runs. */
void sgs_follower_start_thread(size_t number);
void sgs_follower_switch_threads(size_t from, size_t to);

#endif
