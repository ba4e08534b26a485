/* Counts the operations of every `library`, interleaved in a random order.
 *
 * Round r has the seed `seed` + r for every target. The i-th `runs` argument gives target i its
 * number of rounds, and a target also stops once it has used `budget_ns`.
 */
#include "counter.h"
#include "random.h"
#include "runner.h"
#include "target.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EMPTY_CALLS = 31,
    /* Other targets' rounds leave caches and predictors cold. That shows in a call this short... */
    SHORT_CALL_NS = 1000000,
    /* ...so it is rehearsed, and for fairness so are its rivals up to this length. */
    REHEARSED_CALL_NS = 20000000,
};

typedef struct {
    sgs_target target;
    sgs_round round;
    uint64_t runs, spent_ns, fastest_ns[SGS_OP_COUNT];
    bool failed;
} contestant;

static const sgs_counter *counter;
static size_t event_count;
static uint64_t fastest_ns[SGS_OP_COUNT] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};

/* Measures the prepared call and sends the sample. Returns its length in nanoseconds. */
static uint64_t sample(const char *event, sgs_round *round) {
    sgs_reading reading = {0};
    uint64_t start = sgs_now_ns();
    counter->measure(&reading, sgs_round_call, round);
    uint64_t ns = sgs_now_ns() - start;

    char counts[SGS_MAX_EVENTS * 21 + 1] = ",";
    int length = 0;
    for (size_t i = 0; i < event_count; i++) {
        length += sprintf(counts + length, ",%" PRIu64, reading.counts[i]);
    }
    sgs_emit("\"event\":\"%s\",\"target\":%zu,\"op\":\"%s\",\"counts\":[%s],\"ns\":%" PRIu64
             ",\"multiplexed\":%d",
             event, round->target->index, sgs_op_names[round->op], counts + 1, ns,
             reading.multiplexed);
    return ns;
}

static void sample_empty_calls(void) {
    sgs_round empty = sgs_round_create(&sgs_empty_target, 0);
    for (sgs_op op = SGS_KEYGEN; op < SGS_OP_COUNT; op++) {
        for (int i = 0; i < EMPTY_CALLS; i++) {
            sgs_round_prepare(&empty, op, 0);
            sample("empty", &empty);
        }
    }
}

/* Verification has no fresh input to rehearse on, and a rehearsal on the very signature would
 * teach the branch predictor its answers. It follows signing, which warms the code that they share.
 */
static bool needs_rehearsal(const contestant *player, sgs_op op) {
    return op != SGS_VERIFY && fastest_ns[op] < SHORT_CALL_NS &&
           player->fastest_ns[op] < REHEARSED_CALL_NS && counter != &sgs_counter_callgrind;
}

static void play_round(contestant *player, const char *event, uint64_t seed) {
    uint64_t start = sgs_now_ns();
    for (sgs_op op = SGS_KEYGEN; op < SGS_OP_COUNT && !player->failed; op++) {
        if (needs_rehearsal(player, op)) {
            sgs_round_prepare(&player->round, op, ~seed);
            sgs_round_call(&player->round);
        }
        sgs_round_prepare(&player->round, op, seed);
        uint64_t ns = sample(event, &player->round);
        player->failed = !sgs_round_check(&player->round);
        if (player->fastest_ns[op] == 0 || ns < player->fastest_ns[op]) {
            player->fastest_ns[op] = ns;
        }
        if (ns < fastest_ns[op]) {
            fastest_ns[op] = ns;
        }
    }
    player->spent_ns += sgs_now_ns() - start;
}

static void shuffle(size_t *order, size_t count, uint64_t seed) {
    for (size_t i = 0; i < count; i++) {
        size_t j = sgs_random_word(seed, i) % (i + 1);
        order[i] = order[j];
        order[j] = i;
    }
}

void sgs_run_mode(void) {
    counter = sgs_counter_chosen();
    event_count = counter->open();
    if (event_count == 0) {
        return;
    }
    uint64_t seed = sgs_option_u64("seed", 0);
    uint64_t budget_ns = sgs_option_u64("budget_ns", UINT64_MAX);
    uint64_t most_runs = 0;
    size_t count = 0;
    while (sgs_option("library", count)) {
        count++;
    }
    contestant *players = sgs_pages(count * sizeof *players);
    size_t *order = sgs_pages(count * sizeof *order);
    for (size_t i = 0; i < count; i++) {
        contestant *player = &players[i];
        player->target = sgs_target_load(i);
        player->round = sgs_round_create(&player->target, sgs_option_u64("message_bytes", 32));
        player->runs = strtoull(sgs_option("runs", i), NULL, 10);
        most_runs = player->runs > most_runs ? player->runs : most_runs;
        if (strtoull(sgs_option("warm_up", i), NULL, 10)) {
            play_round(player, "warm-up", seed - 1);
            player->spent_ns = 0;
        }
    }
    sample_empty_calls();
    for (uint64_t run = 0; run < most_runs; run++) {
        shuffle(order, count, sgs_random_word(~seed, run));
        for (size_t i = 0; i < count; i++) {
            contestant *player = &players[order[i]];
            if (run < player->runs && (run == 0 || player->spent_ns < budget_ns)) {
                play_round(player, "sample", seed + run);
            }
        }
    }
}
