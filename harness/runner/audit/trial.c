#include "trial.h"
#include "runner.h"

#include <string.h>

enum { LARGEST_SHIFT = 7 };

static uint8_t *given[SGS_MAX_BUFFERS];
static struct {
    uint8_t *aligned, *shifted[2]; /* by whether they are staggered */
} places[SGS_MAX_BUFFERS];

sgs_round *sgs_trial_round(const sgs_target *target) {
    sgs_round *round = sgs_round_create(target);
    for (size_t i = 0; i < target->buffer_count; i++) {
        const size_t capacity = target->buffers[i].capacity;
        given[i] = sgs_pages(capacity);
        places[i].aligned = round->buffers[i].bytes;
        places[i].shifted[false] = sgs_place_buffer(i, capacity, 1);
        places[i].shifted[true] = sgs_place_buffer(i, capacity, 1 + i % LARGEST_SHIFT);
    }
    return round;
}

const sgs_trial *sgs_trial_receive(const sgs_round *round) {
    static sgs_trial trial;
    bool is_whole = sgs_receive(&trial, sizeof trial) && trial.calls;
    for (size_t i = 0; is_whole && i < round->target->buffer_count; i++) {
        const size_t size =
            sgs_among(trial.stretched, i) ? trial.length : round->target->buffers[i].capacity;
        is_whole = !sgs_among(trial.given, i) || sgs_receive(given[i], size);
    }
    return is_whole ? &trial : NULL;
}

void sgs_trial_start(sgs_round *round, const sgs_trial *trial) {
    /* sgs_target_load() made it in memory that can be written. */
    sgs_buffer_plan *plans = (sgs_buffer_plan *)round->target->buffers;
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        round->buffers[i].bytes = sgs_among(trial->shifted, i)
                                      ? places[i].shifted[trial->is_staggered]
                                      : places[i].aligned;
        if (sgs_among(trial->stretched, i)) {
            round->buffers[i].size = plans[i].capacity = trial->length;
        }
    }
}

void sgs_trial_prepare(sgs_round *round, const sgs_trial *trial, uint64_t call) {
    sgs_round_prepare(round, sgs_last_step(round->target), trial->seed + call);
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        if (sgs_among(trial->given, i)) {
            round->buffers[i].size = round->target->buffers[i].capacity;
            memcpy(round->buffers[i].bytes, given[i], round->buffers[i].size);
        }
    }
}
