#include "counter.h"
#include "marks.h"

/* callgrind.h: VG_USERREQ__DUMP_STATS and VG_USERREQ__ZERO_STATS. */
#define REQUEST_DUMP_STATS 0x43540000
#define REQUEST_ZERO_STATS 0x43540001

static size_t open_callgrind(void) {
    return 1;
}

static void measure_callgrind(sgs_reading *reading, void (*function)(void *), void *argument) {
    sigscope_mark(REQUEST_ZERO_STATS, NULL, 0, "", "", 0);
    function(argument);
    sigscope_mark(REQUEST_DUMP_STATS, NULL, 0, "", "", 0);
    reading->counts[0] = 0;
}

const sgs_counter sgs_counter_callgrind = {"callgrind", open_callgrind, measure_callgrind};
