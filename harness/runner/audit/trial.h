/* One choice of inputs for a target's case. sigscope/audit/trials.py sends them. */
#ifndef SGS_TRIAL_H
#define SGS_TRIAL_H

#include "round.h"

typedef struct {
    uint64_t calls;    /* of the last step, each with the next seed. 0 ends the requests */
    uint64_t key_seed; /* of the steps that lead up to it, which run once */
    uint64_t seed;
    uint64_t length; /* of the buffers in `stretched` */
    uint64_t shift;  /* of those in `shifted` from a page, up to 32. With 0, each has another */
    sgs_buffers shifted;
    sgs_buffers stretched;
    sgs_buffers null; /* They are empty. */
    sgs_buffers cut;  /* by `cut_bytes` */
    uint64_t cut_bytes;
    sgs_buffers given; /* inputs whose bytes follow the request */
    uint64_t is_checked, wants_comparisons;
    uint64_t explores;   /* its one call is made only to look behind the branches on its path */
    uint64_t restarts;   /* its calls are the first after a new set-up, in a copy */
    uint64_t loads_keys; /* and the steps that lead up to them ran before that set-up */
    uint64_t limit;      /* on the instructions of one call, unless 0 */
} sgs_trial;

/* A round whose buffers may shrink from their planned capacity. */
sgs_round *sgs_trial_round(const sgs_target *target);
/* The sum of `count` over the places where trials put a buffer, each with `margin` more bytes. */
size_t sgs_trial_count_in_buffers(const sgs_round *round, size_t margin,
                                  size_t (*count)(uintptr_t start, size_t size));
/* NULL after the last. It is good until the next is received. */
const sgs_trial *sgs_trial_receive(const sgs_round *round);
/* Before the first step. */
void sgs_trial_start(sgs_round *round, const sgs_trial *trial);
/* sgs_round_prepare(), with `offset` added to the trial's seed. */
void sgs_trial_prepare_step(sgs_round *round, const sgs_trial *trial, size_t step, uint64_t offset);
/* That of the last step, for one of the trial's calls. */
void sgs_trial_prepare(sgs_round *round, const sgs_trial *trial, uint64_t call);

#endif
