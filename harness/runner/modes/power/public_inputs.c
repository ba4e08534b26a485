#include "public_inputs.h"
#include "runner.h"

#include <stdlib.h>

sgs_public_choice sgs_given_public_choice(void) {
    sgs_public_choice choice = {.seed = sgs_option_u64("seed", 0)};
    const char *text = sgs_option("pattern", 0);
    while (text && *text && choice.pattern_words < SGS_MOST_PATTERN_WORDS) {
        choice.pattern[choice.pattern_words++] = sgs_next_number(&text);
    }
    return choice;
}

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
    const sgs_target *target = round->target;
    const sgs_buffers public = round->step->fills & ~target->secrets;
    sgs_round_fill(round, public, choice.seed);
    /* Every buffer starts a word, and those of other steps count too. */
    size_t first_word = 0;
    for (size_t i = 0; choice.pattern_words && i < target->buffer_count; i++) {
        const sgs_buffer_plan *plan = &target->buffers[i];
        const size_t size = plan->stream && !sgs_among(target->secrets, i) ? plan->capacity : 0;
        for (size_t at = 0; sgs_among(public, i) && at < size; at++) {
            const uint64_t word = choice.pattern[(first_word + at / 4) % choice.pattern_words];
            if (word) {
                round->buffers[i].bytes[at] = (uint8_t)((word - 1) >> at % 4 * 8);
            }
        }
        first_word += (size + 3) / 4;
    }
}
