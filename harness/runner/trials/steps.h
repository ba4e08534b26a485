/* Makes the calls of a trial under the tracker, and marks the secrets that they get.
 *
 * With the option `track` 0 nothing is secret. With `only`, the secrets are those of that one
 * origin. The event "origin" describes each. With `watches_state`, the event "changed" says that
 * the last step has changed what the target keeps, if only on a forced side. */
#ifndef SGS_STEPS_H
#define SGS_STEPS_H

#include "rules.h"
#include "trial.h"

typedef struct {
    uint64_t instructions, unfed; /* the steps that got no secret, as bits */
} sgs_tally;

/* Whether the steps before the last are audited too, for the paths on which they may leave another
 * state; and whether a scout leaves the branches of the last to others. */
extern bool sgs_audits_leading_steps, sgs_scouts_leave_last_step;

/* Returns the observer for the rules. */
sgs_observer sgs_steps_open(void);
/* Of the steps before the last: those that it needs, and those made for what they may leave. */
typedef enum { SGS_NEEDED_STEPS = 1, SGS_PRELUDE = 2, SGS_LEADING_STEPS = 3 } sgs_leading;
/* False if one has failed. */
bool sgs_lead_up(sgs_round *round, const sgs_trial *trial, sgs_leading which, sgs_tally *sum);
/* The last step, for one of the trial's calls. */
void sgs_make_last_step(sgs_round *round, const sgs_trial *trial, uint64_t number, sgs_tally *sum);
/* The event "news" and then "reached", for what the last call has reached. Unless that is
 * `counted`, the `call` of the first is null. */
void sgs_report_news(bool counted);
/* The target's set-up once more, audited. A copy ends if it fails. Returns its instructions. */
uint64_t sgs_set_up_again(sgs_round *round, uint64_t limit);

#endif
