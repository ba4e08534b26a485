/* What the parts of the native tracker share. tracker.c implements trials/tracker.h with them. */
#ifndef SGS_TRACK_H
#define SGS_TRACK_H

#include "blocks.h"
#include "round.h"

/* Before any target is loaded. */
void sgs_kept_memory_open(void);
/* The program and its libraries. */
size_t sgs_count_objects(void);
/* The second gives the targets' thread-local data its first values, as it may have had no memory at
 * their load. Each key of POSIX threads gets the value that the first noted. */
void sgs_note_thread_locals(void);
void sgs_reset_thread_locals(void);

/* A finding, if one of the first `count` arguments of a system call is secret. The first three are
 * those of a function too. */
void sgs_require_public_arguments(int count);

/* Applies outputs.h to the static data of each. */
void sgs_declassify_outputs_in_libraries(const sgs_round *round);

#endif
