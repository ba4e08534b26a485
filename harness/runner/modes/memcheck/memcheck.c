/* Runs the last step on `runs` seeds with its secrets undefined, so that memcheck reports whatever
 * they steer. The second library is the control, which goes last: its reports show that memcheck
 * could still see at the end. */
#include "marks.h"
#include "rules.h"
#include "runner.h"
#include "wrapper.h"

/* valgrind.h: VG_USERREQ__CHANGE_ERR_DISABLEMENT, which adds its argument to a count. */
#define REQUEST_MUTE 0x1801
/* valgrind.h: VG_USERREQ__CLO_CHANGE. */
#define REQUEST_OPTION 0x1203

/* NULL while only marks make secrets. */
static const sgs_target *called;

static void mute(intptr_t change) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    sigscope_mark(REQUEST_MUTE, (void *)change, 0, "", "", 0);
}

static void taint(uint8_t *bytes, size_t size, size_t source, const void *caller) {
    (void)caller;
    if (called && !sgs_is_context(called, source)) {
        SIGSCOPE_SECRET(bytes, size);
    }
}

static void untaint(uint8_t *bytes, size_t size) {
    SIGSCOPE_DECLASSIFY(bytes, size, "a rule says so, or the call has returned");
}

static bool call(sgs_round *round, size_t step, uint64_t seed) {
    const sgs_target *target = round->target;
    const bool audited = step == sgs_last_step(target);
    called = audited || target->contexts ? target : NULL;
    sgs_round_prepare(round, step, seed);
    sgs_rules_begin(round);
    if (audited) {
        mute(-1);
    }
    sgs_round_call(round);
    if (audited) {
        mute(1);
    }
    sgs_rules_end();
    untaint((uint8_t *)round, sizeof *round);
    for (size_t i = 0; i < target->buffer_count; i++) {
        if (audited || !sgs_is_context(target, i)) {
            untaint(round->buffers[i].bytes, target->buffers[i].capacity);
        }
    }
    return sgs_round_check(round);
}

static bool audit(const sgs_target *target, uint64_t runs) {
    sgs_round *round = sgs_round_create(target);
    for (uint64_t run = 0; run < runs; run++) {
        for (size_t step = 0; step < target->step_count; step++) {
            if (!call(round, step, sgs_option_u64("seed", 0) + run)) {
                return false;
            }
        }
    }
    return true;
}

void sgs_run_mode(void) {
    mute(1);
    /* --xml turns the search for heap leaks on, and it would read all of the large stack. */
    sigscope_mark(REQUEST_OPTION, "--leak-check=no", 0, "", "", 0);
    const sgs_observer observer = {taint, untaint};
    const sgs_target *target = sgs_target_open(0);
    sgs_rules_open(target, observer);
    if (sgs_option("stubs", 0)) {
        sgs_wrapper_open(sgs_option("stubs", 0));
    }
    sgs_rules_begin_set_up();
    sgs_target_set_up(target);
    sgs_rules_end();
    const sgs_target *control = sgs_target_load(1);
    sgs_report_objects();
    if (audit(target, sgs_option_u64("runs", 1))) {
        audit(control, 1);
    }
}
