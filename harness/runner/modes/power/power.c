/* Simulated power traces on an emulated Thumb core. sigscope/audit/power/source.py is the parent.
 *
 * It receives the table of recording.c, makes the reference call and the pilots, and sends "points"
 * and "ready". Then each request is a count and that many `order`s. Their traces go into the file
 * `samples`, and "traced" follows. A trace is a byte for each point's Hamming weight if `weight` is
 * set, and then one for each point's Hamming distance if `distance` is.
 *
 * Every call gets the public inputs of the reference. Its secrets and its random draws follow from
 * one seed, and its masks from another: the buffers in `masks`, all shares but the first, and what
 * the target marks.
 *
 * With the argument `scout` or `sweep` it does what scout.h or sweep.h says instead.
 */
#include "marks.h"
#include "public_inputs.h"
#include "public_values.h"
#include "random.h"
#include "ruled_sites.h"
#include "rules.h"
#include "runner.h"
#include "scout.h"
#include "sweep.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PILOTS = 40, MOST_SHARES = 1 << 10 };

typedef struct {
    uint64_t slot, secret_seed, mask_seed;
    uint64_t pattern; /* if not 0, one more than the value of every byte of the secret arguments */
} order;

static sgs_round *calls;
static const sgs_recording *recording;
static sgs_buffers masks;
static sgs_public_choice public;
static bool has_weight, has_distance, result_is_public;
static uint8_t *reference_inputs, *own_inputs;

static sgs_call_role role;
static uint64_t mask_seed, mask_draws;
static uint64_t marked_masks_salt; /* changes the bytes under SIGSCOPE_MASKS, and no others */
static uint64_t results_digest;    /* of the last call's public outputs, before they were pinned */
static bool is_traced, has_met_shares, has_met_masks;

static uint64_t next_mask_seed(void) {
    return sgs_random_word(mask_seed, mask_draws++);
}

static void split_afresh(uint8_t *bytes, size_t size, size_t count) {
    const size_t share = size / count;
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = share; i < size; i++) {
            bytes[i % share] ^= bytes[i];
        }
        if (pass == 0) {
            sgs_random_fill(bytes + share, size - share, next_mask_seed());
        }
    }
}

/* Lists the mark in the report, since a wrong one could hide a leak. */
static void take_on_trust(const sgs_guest_mark *mark, const char *reason) {
    if (is_traced && role == SGS_REFERENCE_CALL) {
        sgs_note_mark(&(sgs_mark){.reason = reason, .file = mark->file, .line = mark->line}, NULL);
    }
}

static void on_mark(const sgs_guest_mark *mark, uint32_t site) {
    const bool has_words = mark->code == SIGSCOPE_REQUEST_SECRET && mark->file;
    char *rest = "";
    const size_t count = has_words ? strtoul(mark->reason, &rest, 0) : 0;
    if (strcmp(rest, "masks") == 0) {
        sgs_random_fill(mark->bytes, mark->size, next_mask_seed() ^ marked_masks_salt);
        take_on_trust(mark, "these bytes are only masks, so they are fresh in every trace");
        has_met_masks = true;
    } else if (strstr(rest, " shares")) {
        if (count == 0 || count > MOST_SHARES || mark->size % count != 0) {
            sgs_fail("the count of SIGSCOPE_SHARES at %s:%zu must be a plain number from 1 to %d",
                     mark->file, (size_t)mark->line, MOST_SHARES);
        }
        split_afresh(mark->bytes, mark->size, count);
        take_on_trust(mark, has_met_shares ? "these shares are split afresh in every trace"
                                           : "the secret is in shares from here on, and what comes "
                                             "before is not traced");
        if (is_traced && !has_met_shares) {
            has_met_shares = true;
            sgs_recording_start(role == SGS_REFERENCE_CALL, on_mark);
        }
    } else if (is_traced) {
        const sgs_mark plain = {mark->code,   mark->bytes, mark->size,
                                mark->reason, mark->file,  mark->line};
        sgs_rules_mark(&plain, sgs_guest_pointer(site));
    }
}

/* The inputs are the reference's by now. This puts the call's own secret parts back. */
static void on_secret(uint8_t *bytes, size_t size, size_t source, const void *site) {
    (void)site;
    if (source < calls->target->buffer_count) {
        const size_t start = sgs_saved_offset(calls->target, calls->step->reads, source);
        memcpy(bytes, own_inputs + start + (bytes - calls->buffers[source].bytes), size);
    }
}

/* Masks that an earlier step has seen stay, since it may have made shares of its own with them. */
static void draw_masks(sgs_buffers which) {
    sgs_round_fill(calls, calls->step->fills & masks, next_mask_seed());
    for (size_t i = 0; i < calls->target->buffer_count; i++) {
        if (sgs_among(which, i) && calls->target->buffers[i].shares > 1) {
            split_afresh(calls->buffers[i].bytes, calls->buffers[i].size,
                         calls->target->buffers[i].shares);
        }
    }
}

static void require_valid(void) {
    if (!sgs_round_check(calls)) {
        _exit(0);
    }
}

static void prepare(size_t step, const order *wanted) {
    sgs_round_prepare(calls, step, wanted->secret_seed);
    for (size_t i = 0; wanted->pattern && i < calls->target->buffer_count; i++) {
        const sgs_buffer_plan *plan = &calls->target->buffers[i];
        if (sgs_among(calls->step->fills & calls->target->secrets & ~masks, i)) {
            memset(calls->buffers[i].bytes, 0, plan->capacity);
            memset(calls->buffers[i].bytes, (int)wanted->pattern - 1,
                   plan->capacity / plan->shares);
        }
    }
}

/* A function need not take a secret such as zero, if it says so. */
static bool refuses_pattern(const order *wanted) {
    return wanted->pattern && calls->step->must_return && calls->status != calls->step->returns;
}

static bool lead_up(const order *wanted, sgs_instruction_observer *observer) {
    const sgs_target *target = calls->target;
    for (size_t step = 0; step < sgs_last_step(target); step++) {
        prepare(step, wanted);
        sgs_fill_public_inputs(calls, public);
        draw_masks(calls->step->fills);
        sgs_guest_observe((sgs_guest_observer){.instruction = observer, .mark = on_mark});
        sgs_round_call(calls);
        sgs_guest_observe((sgs_guest_observer){0});
        if (refuses_pattern(wanted)) {
            return false;
        }
        require_valid();
    }
    if (sgs_last_step(target) > 0) {
        sgs_guest_stack_used(); /* Paints over the secrets that those calls left. */
    }
    return true;
}

static void set_inputs(void) {
    const sgs_buffers reads = calls->step->reads;
    if (role == SGS_REFERENCE_CALL) {
        sgs_fill_public_inputs(calls, public);
        sgs_round_save(calls, reads, reference_inputs);
    }
    sgs_round_save(calls, reads, own_inputs);
    sgs_round_restore(calls, reads, reads, reference_inputs);
    sgs_rules_begin(calls);
    draw_masks(reads);
}

static void pin_result(uint8_t *bytes, size_t size) {
    for (size_t i = 0; role != SGS_TRACED_CALL && i < size; i++) {
        results_digest = sgs_random_word(results_digest, bytes[i]);
    }
    sgs_public_pin(bytes, size);
}

static void pin_results(void) {
    results_digest = 0;
    for (size_t i = 0; i < calls->target->buffer_count; i++) {
        if (sgs_among(calls->step->writes & ~calls->target->secrets, i)) {
            pin_result(calls->buffers[i].bytes, calls->target->buffers[i].capacity);
            /* Or the next call would find this one's, where it writes only a part. */
            memset(calls->buffers[i].bytes, 0, calls->target->buffers[i].capacity);
        }
    }
    if (result_is_public) {
        pin_result((uint8_t *)&calls->status, sizeof calls->status);
    }
}

/* Only the reference must succeed: the others mix their secrets with its public values. Returns
 * false if the target refused the pattern. */
static bool run_call(sgs_call_role next, const order *wanted) {
    role = next;
    mask_seed = wanted->mask_seed;
    mask_draws = 0;
    if (!lead_up(wanted, NULL)) {
        return false;
    }
    prepare(sgs_last_step(calls->target), wanted);
    set_inputs();
    sgs_public_start(role);
    is_traced = true, has_met_shares = false;
    sgs_recording_start(role == SGS_REFERENCE_CALL, on_mark);
    sgs_round_call(calls);
    sgs_recording_stop();
    is_traced = false;
    sgs_rules_end();
    if (role == SGS_REFERENCE_CALL) {
        require_valid();
    }
    const bool is_refused = refuses_pattern(wanted);
    pin_results();
    sgs_public_stop(recording);
    return !is_refused;
}

static order reference_order(void) {
    return (order){.secret_seed = public.seed, .mask_seed = ~public.seed};
}

/* If either of the two calls takes another path when it is made again, then what the target keeps
 * between calls may have parted them, and no secret. */
static __attribute__((noreturn)) void report_parting(const order *wanted) {
    const uint32_t address = recording->parted;
    const uint64_t after = recording->parted_after;
    const order reference = reference_order();
    run_call(SGS_TRACED_CALL, wanted);
    bool repeats = recording->parted == address && recording->parted_after == after;
    run_call(SGS_TRACED_CALL, &reference);
    repeats &= !recording->parted || recording->parted_after > after;
    sgs_emit("\"event\":\"parted\",\"address\":%" PRIu32 ",\"after\":%" PRIu64 ",\"repeats\":%d",
             address, after, repeats);
    _exit(0);
}

/* Ends the run if the call leaves the reference's path. */
static bool make_call(sgs_call_role next, const order *wanted) {
    const bool is_taken = run_call(next, wanted);
    if (is_taken && recording->parted) {
        report_parting(wanted);
    }
    return is_taken;
}

#if defined(__x86_64__)
__attribute__((target("popcnt")))
#endif
static void
write_samples(uint8_t *restrict out) {
    const uint32_t *values = recording->values;
    const int32_t *earlier = recording->earlier;
    const size_t count = recording->count;
    if (has_weight) {
        for (size_t i = 0; i < count; i++) {
            *out++ = (uint8_t)__builtin_popcount(values[i]);
        }
    }
    if (has_distance) {
        for (size_t i = 0; i < count; i++) {
            *out++ = (uint8_t)__builtin_popcount(values[i] ^ values[earlier[i]]);
        }
    }
}

/* Then they are coins, and being fresh in both classes, they and all that follows would leak
 * unseen. The first call rules out a target whose output changes of itself. */
static bool marked_masks_reach_output(const order *reference) {
    const uint64_t expected = results_digest;
    run_call(SGS_FREE_CALL, reference);
    const bool repeats = results_digest == expected;
    marked_masks_salt = 1;
    run_call(SGS_FREE_CALL, reference);
    marked_masks_salt = 0;
    return repeats && results_digest != expected;
}

/* It is the reference call of these public values. */
static void make_scouting_call(sgs_public_choice choice, uint64_t mask_salt,
                               sgs_instruction_observer *earlier, sgs_instruction_observer *last) {
    public = choice;
    const order wanted = reference_order();
    mask_seed = wanted.mask_seed ^ mask_salt << 32;
    mask_draws = 0;
    lead_up(&wanted, earlier);
    prepare(sgs_last_step(calls->target), &wanted);
    sgs_fill_public_inputs(calls, public);
    draw_masks(calls->step->reads);
    sgs_guest_observe((sgs_guest_observer){.instruction = last, .mark = on_mark});
    sgs_round_call(calls);
    sgs_guest_observe((sgs_guest_observer){0});
    require_valid();
}

static void make_reference_call(void) {
    const order reference = reference_order();
    make_call(SGS_REFERENCE_CALL, &reference);
    sgs_emit_bytes("points", recording->points, recording->count * sizeof *recording->points);
}

static void make_pilot_calls(void) {
    for (uint64_t i = 0; sgs_public_exists() && i < PILOTS; i++) {
        const uint64_t seed = sgs_random_word(~public.seed, i);
        make_call(SGS_PILOT_CALL, &(order){.secret_seed = seed, .mask_seed = ~seed});
    }
    sgs_public_settle(recording);
}

static void make_traced_call(order wanted) {
    while (!make_call(SGS_TRACED_CALL, &wanted)) {
        wanted.pattern = 0;
    }
}

static void lay_out_for_sweep(sgs_public_choice choice) {
    public = choice;
    make_reference_call();
    make_pilot_calls();
}

static void trace_for_sweep(uint64_t secret_seed, bool is_zero, uint64_t masks_seed) {
    make_traced_call(
        (order){.secret_seed = secret_seed, .mask_seed = masks_seed, .pattern = is_zero});
}

static void lay_out(void) {
    make_reference_call();
    sgs_report_marks();
    sgs_rules_report();
    sgs_report_objects();
    const order reference = reference_order();
    const uint64_t end = recording->end;
    const bool masks_are_coins = has_met_masks && marked_masks_reach_output(&reference);
    make_pilot_calls();
    sgs_emit("\"event\":\"ready\",\"end\":%" PRIu64 ",\"total\":%" PRIu64 ",\"masks_are_coins\":%d",
             end, recording->total, masks_are_coins);
}

static void serve(void) {
    const int file = open(sgs_option("samples", 0), O_RDWR);
    if (file < 0) {
        sgs_fail("cannot open %s", sgs_option("samples", 0));
    }
    const size_t size = (size_t)lseek(file, 0, SEEK_END);
    uint8_t *samples = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (samples == MAP_FAILED) {
        sgs_fail("cannot map %s", sgs_option("samples", 0));
    }
    for (uint64_t count; sgs_receive(&count, sizeof count) && count > 0;) {
        order *orders = calloc(count, sizeof *orders);
        sgs_receive(orders, count * sizeof *orders);
        for (order *each = orders; each < orders + count; each++) {
            make_traced_call(*each);
            write_samples(samples + each->slot * recording->count * (has_weight + has_distance));
        }
        free(orders);
        sgs_emit("\"event\":\"traced\"");
    }
}

void sgs_run_mode(void) {
    const sgs_target *target = sgs_target_load(0);
    const size_t input_bytes = sgs_saved_bytes(target, target->steps[sgs_last_step(target)].reads);
    calls = sgs_round_create(target);
    masks = sgs_option_u64("masks", 0);
    public = sgs_given_public_choice();
    has_weight = sgs_option_u64("weight", 0);
    has_distance = sgs_option_u64("distance", 0);
    result_is_public = sgs_option_u64("public_result", 0);
    reference_inputs = calloc(input_bytes + 1, 1);
    own_inputs = calloc(input_bytes + 1, 1);
    sgs_rules_open(target, (sgs_observer){.secret = on_secret, .declassify = sgs_public_pin});
    recording = sgs_recording_open(sgs_option_u64("first", 0), sgs_option_u64("points", 0));
    if (sgs_option("scout", 0)) {
        sgs_scout(make_scouting_call);
        return;
    }
    sgs_ruled_sites_open();
    if (sgs_option("sweep", 0)) {
        sgs_sweep(&(sgs_sweep_calls){recording, has_weight, has_distance, lay_out_for_sweep,
                                     trace_for_sweep});
        return;
    }
    lay_out();
    serve();
}
