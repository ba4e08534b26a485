/* Runs each `check` in order, until its first failure or the end of its share of `budget_ns`.
 * Each makes one case at least, but none starts after `deadline_ns`. */
#include "check.h"
#include "runner.h"

#include <string.h>

/* The last check has thousands of cases, and gets all the time that the others leave. */
enum { SHARES_OF_BUDGET = 20 };

static const sgs_check *const checks[] = {
    &sgs_check_round_trip,    &sgs_check_repeatable,  &sgs_check_unchanged_inputs,
    &sgs_check_unaligned,     &sgs_check_guard_pages, &sgs_check_sign_in_place,
    &sgs_check_open_in_place, &sgs_check_wrong_key,   &sgs_check_empty_input,
    &sgs_check_truncated,     &sgs_check_lengthened,  &sgs_check_bit_flips};

static const sgs_check *check_named(const char *name) {
    for (size_t i = 0; i < sizeof checks / sizeof checks[0]; i++) {
        if (strcmp(checks[i]->name, name) == 0) {
            return checks[i];
        }
    }
    sgs_fail("there is no check called %s", name);
}

static void report(const char *event, size_t cases, size_t planned, const char *fault) {
    sgs_emit("\"event\":\"%s\",\"cases\":%zu,\"planned\":%zu,\"case\":\"%s\",\"fault\":\"%s\"",
             event, cases, planned, sgs_case_description(), fault ? fault : "");
}

static void run_check(const sgs_fixture *fixture, const sgs_check *check, uint64_t until_ns) {
    size_t planned = check->case_count(fixture);
    size_t cases = 0;
    const char *fault = NULL;
    uint64_t now = sgs_now_ns();
    uint64_t case_ns = 0;
    while (!fault && cases < planned && (cases == 0 || now + case_ns < until_ns)) {
        fault = check->run_case(fixture, cases++);
        sgs_release_buffers();
        case_ns = sgs_now_ns() - now;
        now += case_ns;
    }
    report("check", cases, planned, fault);
}

void sgs_run_mode(void) {
    uint64_t start = sgs_now_ns();
    uint64_t budget_ns = sgs_option_u64("budget_ns", UINT64_MAX / 2);
    size_t message_bytes = sgs_option_u64("message_bytes", 32);
    sgs_fixture fixture = {.target = sgs_target_load(0),
                           .seed = sgs_option_u64("seed", 0),
                           .round_trips = sgs_option_u64("runs", 1)};
    sgs_describe_case("a message of %zu bytes", message_bytes);
    fixture.good = sgs_signed_new(&fixture.target, message_bytes, SGS_ALIGNED, fixture.seed);
    sgs_signed scratch = fixture.good;
    const char *fault = sgs_make_keys(&fixture.target, &scratch, fixture.seed);
    /* The fixture keeps the originals, in case the target changes its inputs. */
    scratch.pk = sgs_buffer_copy(scratch.pk, SGS_ALIGNED);
    scratch.sk = sgs_buffer_copy(scratch.sk, SGS_ALIGNED);
    scratch.message = sgs_buffer_copy(scratch.message, SGS_ALIGNED);
    fault = fault ? fault : sgs_sign(&fixture.target, &scratch, fixture.seed);
    fixture.good.signed_message = sgs_buffer_copy(scratch.signed_message, SGS_ALIGNED);
    scratch.message = fixture.good.message;
    sgs_buffer opened = sgs_buffer_new(scratch.signed_message.size, SGS_ALIGNED);
    fault = fault ? fault : sgs_must_open(&fixture.target, &scratch, opened);
    if (!fault && fixture.good.signed_message.size <= message_bytes) {
        fault = "the signed message is no longer than the message";
    }
    report("fixture", 1, 1, fault);
    sgs_keep_buffers();

    for (size_t i = 0; !fault && sgs_option("check", i); i++) {
        uint64_t now = sgs_now_ns();
        if (now - start > sgs_option_u64("deadline_ns", UINT64_MAX)) {
            return;
        }
        bool is_last = !sgs_option("check", i + 1);
        uint64_t until_ns = is_last ? start + budget_ns : now + budget_ns / SHARES_OF_BUDGET;
        run_check(&fixture, check_named(sgs_option("check", i)), until_ns);
    }
}
