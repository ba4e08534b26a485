#include "counter.h"

static size_t open_tsc(void) {
    return 1;
}

static void measure_tsc(sgs_reading *reading, void (*function)(void *), void *argument) {
    uint64_t before = sgs_ticks();
    function(argument);
    reading->counts[0] = sgs_ticks() - before;
}

const sgs_counter sgs_counter_tsc = {"tsc", open_tsc, measure_tsc};
