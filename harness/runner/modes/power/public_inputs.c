#include "public_inputs.h"
#include "runner.h"

#include <stdlib.h>

sgs_public_choice *sgs_receive_public_choices(uint32_t *count) {
    *count = 0;
    sgs_receive(count, sizeof *count);
    sgs_public_choice *choices = calloc((size_t)*count + 1, sizeof *choices);
    if (!choices || !sgs_receive(choices, *count * sizeof *choices)) {
        sgs_fail("cannot receive the list of public values");
    }
    return choices;
}

void sgs_fill_public_inputs(sgs_round *round, sgs_public_choice choice) {
    const sgs_buffers public = round->step->fills & ~round->target->secrets;
    sgs_round_fill(round, public, choice.seed);
    for (size_t i = 0; choice.pattern && i < round->target->buffer_count; i++) {
        const sgs_buffer_plan *plan = &round->target->buffers[i];
        for (size_t at = 0; sgs_among(public, i) && plan->stream && at < plan->capacity; at++) {
            round->buffers[i].bytes[at] = (uint8_t)((choice.pattern - 1) >> at % 4 * 8);
        }
    }
}
