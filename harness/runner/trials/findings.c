#include "findings.h"
#include "detours.h"
#include "random.h"
#include "runner.h"
#include "tracker.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_REPORTS = 1 << 14, SLOTS = 4 * MAX_REPORTS, MAX_DIGITS = 20 };
enum { STACK_TEXT_BYTES = (SGS_SHOWN_DEPTH + 1) * (MAX_DIGITS + 1) + 1 };

static char stack_of_turn[STACK_TEXT_BYTES];

uint64_t sgs_call_number, sgs_decisions;
bool sgs_prepares_state, sgs_has_own_audit;

uint64_t sgs_key_of_stack(uintptr_t instruction) {
    uintptr_t callers[SGS_SHOWN_DEPTH];
    uint64_t key = instruction;
    for (size_t i = sgs_tracker_callers(callers); i-- > 0;) {
        key = (key ^ key >> 32) * 0x9e3779b97f4a7c15 + callers[i];
    }
    return sgs_random_word(key, 0);
}

static bool is_new(sgs_finding kind, uintptr_t instruction) {
    static uint64_t reported[SLOTS];
    static size_t count;
    const uint64_t key = sgs_random_word(sgs_key_of_stack(instruction), kind);
    size_t slot = key % SLOTS;
    while (reported[slot] && reported[slot] != key) {
        slot = (slot + 1) % SLOTS;
    }
    if (reported[slot] || count > MAX_REPORTS) {
        return false;
    }
    if (count++ == MAX_REPORTS) {
        sgs_emit("\"event\":\"too_many\",\"limit\":%d", MAX_REPORTS);
        return false;
    }
    reported[slot] = key;
    return true;
}

const char *sgs_stack_text(uintptr_t instruction) {
    static char text[STACK_TEXT_BYTES];
    uintptr_t callers[SGS_SHOWN_DEPTH];
    const size_t depth = sgs_tracker_callers(callers);
    int length = sprintf(text, "%" PRIuPTR, instruction);
    for (size_t i = 0; i < depth; i++) {
        length += sprintf(text + length, ",%" PRIuPTR, callers[i]);
    }
    return text;
}

static void emit_finding(sgs_finding kind, const char *stack) {
    sgs_emit("\"event\":\"finding\",\"kind\":%d,\"call\":%" PRIu64
             ",\"prepares\":%d,\"stack\":[%s]",
             (int)kind, sgs_call_number, sgs_prepares_state, stack);
}

void sgs_note_turn(uintptr_t instruction) {
    memcpy(stack_of_turn, sgs_stack_text(instruction), STACK_TEXT_BYTES);
}

void sgs_report_outcome(sgs_finding kind) {
    emit_finding(kind, sgs_is_detour() ? stack_of_turn : "0");
}

void sgs_report_finding(sgs_finding kind, uintptr_t instruction) {
    sgs_decisions++;
    if (!sgs_has_own_audit && is_new(kind, instruction)) {
        sgs_restart_if_overrun(instruction);
        emit_finding(kind, sgs_stack_text(instruction));
    }
}

void sgs_report_uncovered(const char *what, uintptr_t instruction) {
    if (is_new(SGS_FOUND_NOTHING, instruction)) {
        sgs_emit("\"event\":\"uncovered\",\"what\":\"%s\",\"stack\":[%s]", what,
                 sgs_stack_text(instruction));
    }
}
