/* A whole copy of what a target keeps, with its secrets: static and thread-local data, and its live
 * heap blocks. Unlike a state of kept_state.h, it can be put back. */
#ifndef SGS_SNAPSHOT_H
#define SGS_SNAPSHOT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct sgs_snapshot sgs_snapshot;

/* It is never freed. */
const sgs_snapshot *sgs_snapshot_take(void);
bool sgs_snapshot_differs(const sgs_snapshot *snapshot);
/* Of what has been written over it since, newer blocks aside. 0 if nothing has. */
uint64_t sgs_snapshot_digest(const sgs_snapshot *snapshot);
/* Newer blocks stay allocated. False, with nothing done, if one of its own has been freed. */
bool sgs_snapshot_put_back(const sgs_snapshot *snapshot);

#endif
