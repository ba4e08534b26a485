#include "target.h"
#include "convention.h"
#include "random.h"
#include "runner.h"
#include "watch.h"

#include <string.h>
#include <unistd.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 +-._"

enum { MAX_BACKEND_NAME = 64 };
/* A set-up function that returns nothing leaves any number behind, but hardly one this small. */
enum { LOWEST_ERROR_CODE = -65535 };

static void read_buffer(sgs_buffer_plan *plan, const char **text) {
    plan->capacity = sgs_next_number(text);
    plan->stream = sgs_next_number(text);
    plan->shares = sgs_next_number(text);
    plan->content_bytes = sgs_next_number(text);
    uint8_t *content = plan->content_bytes ? sgs_pages(plan->content_bytes) : NULL;
    for (size_t i = 0; content && i < plan->content_bytes; i++) {
        content[i] = (uint8_t)sgs_next_number(text);
    }
    plan->content = content;
}

static void read_step(sgs_step *step, const char **text) {
    step->operation = (unsigned)sgs_next_number(text);
    step->is_measured = sgs_next_number(text);
    step->may_fail = sgs_next_number(text);
    step->fills = sgs_next_number(text);
    step->reads = sgs_next_number(text);
    step->borrows = sgs_next_number(text);
    step->writes = sgs_next_number(text);
    step->resizes = sgs_next_number(text);
    step->must_return = sgs_next_number(text);
    step->returns = (int)sgs_next_number(text);
    step->must_agree = sgs_next_number(text);
    step->output = sgs_next_number(text);
    step->original = sgs_next_number(text);
    step->damage = (sgs_damage)sgs_next_number(text);
    step->damaged = sgs_next_number(text);
}

static void read_case(sgs_target *target, const char *text) {
    target->secrets = sgs_next_number(&text);
    target->contexts = sgs_next_number(&text);
    target->buffer_count = sgs_next_number(&text);
    target->step_count = sgs_next_number(&text);
    if (target->buffer_count > SGS_MAX_BUFFERS || target->step_count > SGS_MAX_STEPS) {
        sgs_fail("a case has over %d buffers or %d calls", SGS_MAX_BUFFERS, SGS_MAX_STEPS);
    }
    for (size_t i = 0; i < target->buffer_count; i++) {
        read_buffer(&target->buffers[i], &text);
    }
    for (size_t i = 0; i < target->step_count; i++) {
        read_step(&target->steps[i], &text);
    }
}

static void report_backend(const sgs_target *target) {
    const char *(*backend)(void) = sgs_library_symbol(target->handle, "sigscope_backend");
    if (backend) {
        const char *name = backend();
        int length = (int)strspn(name, PLAIN_CHARACTERS);
        sgs_emit("\"event\":\"backend\",\"target\":%zu,\"name\":\"%.*s\"", target->index,
                 length < MAX_BACKEND_NAME ? length : MAX_BACKEND_NAME, name);
    }
}

const sgs_target *sgs_target_open(size_t index) {
    sgs_target *target = sgs_pages(sizeof *target);
    const uint64_t seed = sgs_option_u64("seed", 0);
    target->index = index;
    read_case(target, sgs_option("case", index));
    sgs_random_start(~seed);
    sgs_watch(index, SGS_LOADING, seed);
    target->handle = sgs_library_open(sgs_option("library", index));
    target->call = sgs_library_symbol(target->handle, "sigscope_call");
    if (!target->call) {
        sgs_fail("%s has no entry point", sgs_option("library", index));
    }
    return target;
}

bool sgs_is_failed_set_up(int status) {
    return status < 0 && status >= LOWEST_ERROR_CODE;
}

void sgs_target_set_up(const sgs_target *target) {
    sgs_watch(target->index, SGS_SETTING_UP, sgs_option_u64("seed", 0));
    const int status = sgs_guarded_call(SIGSCOPE_SET_UP, NULL, target->call);
    sgs_convention_start();
    sgs_convention_require();
    if (sgs_is_failed_set_up(status)) {
        sgs_emit("\"event\":\"not_set_up\",\"status\":%d", status);
        _exit(0);
    }
    report_backend(target);
}

const sgs_target *sgs_target_load(size_t index) {
    const sgs_target *target = sgs_target_open(index);
    sgs_target_set_up(target);
    return target;
}
