#include "trial.h"
#include "runner.h"

#include <string.h>

enum { LARGEST_SHIFT = 32, LARGEST_STAGGER = 7 };

static uint8_t *given[SGS_MAX_BUFFERS], *aligned[SGS_MAX_BUFFERS];
static sgs_buffer_place movable[SGS_MAX_BUFFERS];

sgs_round *sgs_trial_round(const sgs_target *target) {
    sgs_round *round = sgs_round_create(target);
    for (size_t i = 0; i < target->buffer_count; i++) {
        given[i] = sgs_pages(target->buffers[i].capacity);
        aligned[i] = round->buffers[i].bytes;
        movable[i] = sgs_place_buffer(i, target->buffers[i].capacity, LARGEST_SHIFT);
    }
    return round;
}

size_t sgs_trial_count_in_buffers(const sgs_round *round, size_t margin,
                                  size_t (*count)(uintptr_t start, size_t size)) {
    size_t sum = 0;
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        const size_t size = round->target->buffers[i].capacity + margin;
        sum += count((uintptr_t)aligned[i], size);
        sum += count((uintptr_t)movable[i].bytes, size + LARGEST_SHIFT);
    }
    return sum;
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
        const ptrdiff_t shift = (ptrdiff_t)(trial->shift ? trial->shift : 1 + i % LARGEST_STAGGER);
        round->buffers[i].bytes = sgs_among(trial->shifted, i)
                                      ? movable[i].bytes + movable[i].direction * shift
                                      : aligned[i];
        if (sgs_among(trial->stretched, i)) {
            round->buffers[i].size = plans[i].capacity = trial->length;
        }
        if (sgs_among(trial->null, i)) {
            round->buffers[i].bytes = NULL;
        }
        if (sgs_among(trial->cut, i)) {
            round->buffers[i].size = plans[i].capacity - trial->cut_bytes;
        }
    }
}

void sgs_trial_prepare_step(sgs_round *round, const sgs_trial *trial, size_t step,
                            uint64_t offset) {
    const bool is_last = step == sgs_last_step(round->target);
    sgs_round_prepare(round, step, (is_last ? trial->seed : trial->key_seed) + offset);
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        const bool is_made_now =
            sgs_among(round->step->fills, i) || (round->step->damage && round->step->damaged == i);
        if (is_made_now && sgs_among(trial->given, i)) {
            round->buffers[i].size = round->target->buffers[i].capacity;
            memcpy(round->buffers[i].bytes, given[i], round->buffers[i].size);
        }
    }
}

void sgs_trial_prepare(sgs_round *round, const sgs_trial *trial, uint64_t call) {
    sgs_trial_prepare_step(round, trial, sgs_last_step(round->target), call);
}
