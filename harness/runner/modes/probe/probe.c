/* Counts a short loop, to show that a counter opens, fits on the PMU and advances. */
#include "counter.h"
#include "runner.h"

#include <inttypes.h>

enum { TURNS = 1000000 };

static void spin(void *unused) {
    (void)unused;
    for (volatile uint32_t turn = 0; turn < TURNS; turn++) {
    }
}

void sgs_run_mode(void) {
    const sgs_counter *counter = sgs_counter_chosen();
    if (counter->open() > 0) {
        sgs_reading reading = {0};
        counter->measure(&reading, spin, NULL);
        sgs_emit("\"event\":\"probe\",\"count\":%" PRIu64 ",\"multiplexed\":%d", reading.counts[0],
                 reading.multiplexed);
    }
}
