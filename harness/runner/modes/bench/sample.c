#define _GNU_SOURCE
#include "sample.h"
#include "runner.h"
#include "timer.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

typedef struct {
    uint64_t cpu_ns, preemptions, waits, page_faults;
} usage;

static const sgs_counter *counter;
static size_t event_count;
static bool probes_clock;
static uint64_t first_ticks, first_ns;
static uint64_t latest_ns[SGS_MAX_STEPS];

bool sgs_sampling_open(void) {
    counter = sgs_counter_chosen();
    probes_clock = sgs_option("clock", 0);
    first_ns = sgs_now_ns();
    first_ticks = probes_clock ? sgs_ticks() : 0;
    event_count = counter->open();
    return event_count > 0;
}

static uint64_t ns_of(struct timeval time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

/* The process's own CPU time is left to its clock, which is finer. */
static usage usage_so_far(void) {
    struct rusage own;
    struct rusage children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return (usage){ns_of(children.ru_utime) + ns_of(children.ru_stime), (uint64_t)own.ru_nivcsw,
                   (uint64_t)own.ru_nvcsw, (uint64_t)(own.ru_minflt + children.ru_minflt)};
}

void sgs_sample_take(sgs_sample *sample, sgs_round *round) {
    *sample =
        (sgs_sample){.step = (size_t)(round->step - round->target->steps), .seed = round->seed};
    sgs_timer_avoid(latest_ns[sample->step]);
    sample->before = probes_clock ? sgs_probe_core() : (sgs_core_state){0};
    const usage before = usage_so_far();
    const uint64_t tick = sgs_ns_on(CLOCK_MONOTONIC_COARSE);
    const uint64_t cpu_start = sgs_ns_on(CLOCK_PROCESS_CPUTIME_ID);
    const uint64_t start = sgs_now_ns();
    counter->measure(&sample->reading, sgs_round_call, round);
    sample->ns = sgs_now_ns() - start;
    const uint64_t cpu_end = sgs_ns_on(CLOCK_PROCESS_CPUTIME_ID);
    const usage after = usage_so_far();
    sample->after = probes_clock ? sgs_probe_core() : (sgs_core_state){0};

    latest_ns[sample->step] = sample->ns;
    sample->met_timer = sgs_ns_on(CLOCK_MONOTONIC_COARSE) != tick;
    sample->cpu_ns = cpu_end - cpu_start + after.cpu_ns - before.cpu_ns;
    sample->preemptions = after.preemptions - before.preemptions;
    sample->waits = after.waits - before.waits;
    sample->page_faults = after.page_faults - before.page_faults;
    if (round->step->resizes) {
        sample->output_bytes = round->buffers[__builtin_ctzll(round->step->resizes)].size;
    }
}

/* Rates go as millionths, since a target may have set a locale with a decimal comma. */
static uint64_t millionths(double rate) {
    return (uint64_t)(rate * 1e6);
}

void sgs_sample_send(const char *event, const sgs_sample *sample) {
    char counts[SGS_MAX_EVENTS * 21 + 1] = ",";
    int length = 0;
    for (size_t i = 0; i < event_count; i++) {
        length += sprintf(counts + length, ",%" PRIu64, sample->reading.counts[i]);
    }
    const uint64_t ticks = probes_clock ? sgs_ticks() - first_ticks : 0;
    sgs_emit("\"event\":\"%s\",\"step\":%zu,\"seed\":%" PRIu64 ",\"counts\":[%s],\"ns\":%" PRIu64
             ",\"cpu_ns\":%" PRIu64 ",\"preemptions\":%" PRIu64 ",\"waits\":%" PRIu64
             ",\"page_faults\":%" PRIu64 ",\"output_bytes\":%" PRIu64 ",\"multiplexed\":%d"
             ",\"met_timer\":%d,\"clocks\":[%" PRIu64 ",%" PRIu64 "],\"widths\":[%" PRIu64
             ",%" PRIu64 "],\"ticks_per_ms\":%" PRIu64,
             event, sample->step, sample->seed, counts + 1, sample->ns, sample->cpu_ns,
             sample->preemptions, sample->waits, sample->page_faults, sample->output_bytes,
             sample->reading.multiplexed, sample->met_timer,
             millionths(sample->before.cycles_per_tick), millionths(sample->after.cycles_per_tick),
             (uint64_t)sample->before.wide_cycles, (uint64_t)sample->after.wide_cycles,
             millionths((double)ticks / (double)(sgs_now_ns() - first_ns)));
}
