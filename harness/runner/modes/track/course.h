/* A digest of the course of a call: its blocks, its addresses and the outcomes of its selections.
 * Secrets flow alike in two calls with one course, so only one of them needs tracking.
 *
 * With the option `course`, the tracker takes this in place of replaying. */
#ifndef SGS_COURSE_H
#define SGS_COURSE_H

#include "selections.h"

extern bool sgs_takes_course;

void sgs_add_to_course(const sgs_block *block, const sgs_selection *selection,
                       const uint64_t *record);
/* Sends the event "course", and starts the next. */
void sgs_report_course(void);

#endif
