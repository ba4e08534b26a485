#include "compare.h"
#include "call_stack.h"
#include "random.h"
#include "runner.h"
#include "threads.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_DEPTH = 32, MAX_REPORTS = 256, MAX_DIGITS = 20 };

static uint64_t instructions;

static uint64_t reported[MAX_REPORTS];
static size_t report_count;

void sgs_compare_start(void) {
    instructions = report_count = 0;
}

void sgs_follower_start_thread(size_t number) {
    sgs_calls_start_thread(number);
}

/* The runs meet before each switch, so no record is waiting. */
void sgs_follower_switch_threads(size_t from, size_t to) {
    (void)from;
    sgs_calls_switch_to(to);
}

uint64_t sgs_instructions_compared(void) {
    return instructions;
}

static bool is_new(uint64_t key) {
    for (size_t i = 0; i < report_count; i++) {
        if (reported[i] == key) {
            return false;
        }
    }
    reported[report_count++] = key;
    return true;
}

void sgs_report_difference(sgs_sight sight, const uint8_t *instruction, uint64_t secret) {
    if (report_count == MAX_REPORTS) {
        return;
    }
    const size_t shown = sgs_calls->depth < SHOWN_DEPTH ? sgs_calls->depth : SHOWN_DEPTH;
    /* Secret 0 is the first run's own. What differs for it is no leak, so it is reported apart. */
    uint64_t key = sgs_random_word((uintptr_t)instruction, 2 * sight + (secret == 0));
    for (size_t level = 0; level < shown; level++) {
        key = sgs_random_word(key, (uintptr_t)sgs_call_at(level));
    }
    if (!is_new(key)) {
        return;
    }
    char callers[SHOWN_DEPTH * (MAX_DIGITS + 1) + 1] = "";
    for (size_t level = 0, length = 0; level < shown; level++) {
        length += (size_t)sprintf(callers + length, ",%" PRIuPTR, (uintptr_t)sgs_call_at(level));
    }
    sgs_emit("\"event\":\"difference\",\"sight\":%d,\"secret\":%" PRIu64 ",\"stack\":[%" PRIuPTR
             "%s]",
             (int)sight, secret, (uintptr_t)instruction, callers);
}

static void compare_record(const sgs_block *block, const uint64_t *ours, const uint64_t *theirs,
                           sgs_rival *rival) {
    if (theirs[block->words] == 0) {
        sgs_report_difference(SGS_SAW_DEATH, block->address, rival->secret);
        rival->in_step = false;
        return;
    }
    const sgs_probe *probes = block->notes;
    for (const sgs_probe *probe = probes; probe < probes + block->note_count; probe++) {
        if ((ours[probe->word] ^ theirs[probe->word]) & probe->bits &&
            (!probe->lane || ours[probe->mask_word] & theirs[probe->mask_word] & probe->lane)) {
            sgs_report_difference(probe->sight, probe->instruction, rival->secret);
        }
    }
    if (ours[block->words] != theirs[block->words]) {
        sgs_report_difference(SGS_SAW_BRANCH, block->last, rival->secret);
        rival->in_step = false;
    }
}

void sgs_compare(const uint8_t *address, const uint64_t *words, size_t count, sgs_rival *rivals,
                 size_t rival_count) {
    bool all_equal = true;
    for (const sgs_rival *rival = rivals; all_equal && rival < rivals + rival_count; rival++) {
        all_equal = !rival->in_step || memcmp(rival->words, words, count * sizeof *words) == 0;
    }
    for (size_t at = 0; at < count;) {
        const sgs_block *block = sgs_block_at(address);
        sgs_calls_enter(block);
        for (sgs_rival *rival = rivals; !all_equal && rival < rivals + rival_count; rival++) {
            if (rival->in_step) {
                compare_record(block, words + at, rival->words + at, rival);
            }
        }
        instructions += block->instructions;
        at += block->words;
        address = (const uint8_t *)words[at++]; /* NOLINT(performance-no-int-to-ptr) */
        sgs_calls_leave(block, address);
    }
}
