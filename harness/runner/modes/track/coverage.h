/* The code that the audited calls reached, and the code that they could have. */
#ifndef SGS_COVERAGE_H
#define SGS_COVERAGE_H

#include "blocks.h"

/* Before any target is loaded: what is in memory by then is the runner's, and not counted. */
void sgs_coverage_open(void);
bool sgs_is_runners(const void *address);
/* Before the set-up, since later the loader would free a message that is on the target's heap. */
void sgs_locate_glue(void);
/* It is neither the runner's, nor in the entry that sigscope has linked to the target. */
bool sgs_may_be_forced(const void *address);

void sgs_note_reached(const sgs_block *block);
/* Of the target, and in no block that was noted. */
bool sgs_is_unreached(const uint8_t *address);
/* Sends "unreached". It follows jumps, direct calls, and calls into other libraries. */
void sgs_report_unreached(void);

#endif
