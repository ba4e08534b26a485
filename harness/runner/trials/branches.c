#include "branches.h"
#include "findings.h"
#include "runner.h"

enum {
    MAX_BRANCHES = 1 << 16,
    SLOTS = 2 * MAX_BRANCHES,
    WATCH_SLOTS = 1 << 16,
    CODE_SLOTS = 1 << 24
};

static struct {
    sgs_work_done work;
    size_t count;
    sgs_branch in_order[MAX_BRANCHES], *slots[SLOTS];
    /* By the low bits of an address. */
    bool is_watched[WATCH_SLOTS], is_visited[CODE_SLOTS];
} *known;

sgs_work_done *sgs_work;
uint8_t sgs_counter_round;

void sgs_branches_open(void) {
    known = sgs_shared_pages(sizeof *known);
    sgs_work = &known->work;
}

static sgs_branch **slot_of(uint64_t key) {
    size_t slot = key % SLOTS;
    while (known->slots[slot] && known->slots[slot]->key != key) {
        slot = (slot + 1) % SLOTS;
    }
    return &known->slots[slot];
}

static uint64_t key_of(uintptr_t instruction, sgs_way way) {
    return sgs_key_of_stack(instruction) ^ (uint64_t)way << 56;
}

sgs_branch *sgs_note_branch(uintptr_t instruction, sgs_way way, const sgs_branch *within) {
    const uint64_t key = key_of(instruction, way);
    const sgs_branch fresh = {.key = key,
                              .within = within,
                              .instruction = instruction,
                              .way = way,
                              .needs_counters = sgs_counter_round > 0};
    sgs_branch **slot = slot_of(key);
    if (!*slot && known->count < MAX_BRANCHES) {
        *slot = &known->in_order[known->count++];
        **slot = fresh;
        known->is_watched[instruction % WATCH_SLOTS] = true;
    } else if (*slot && (*slot)->within && !within) { /* A call meets it after all. */
        **slot = fresh;
    }
    return *slot;
}

sgs_branch *sgs_branch_at(uintptr_t instruction, sgs_way way) {
    return known->is_watched[instruction % WATCH_SLOTS] ? *slot_of(key_of(instruction, way)) : NULL;
}

const sgs_branch *sgs_branch_number(size_t number) {
    return number < known->count ? &known->in_order[number] : NULL;
}

size_t sgs_count_branches(bool (*is_wanted)(const sgs_branch *each)) {
    size_t count = 0;
    for (size_t i = 0; i < known->count; i++) {
        count += is_wanted(&known->in_order[i]);
    }
    return count;
}

unsigned sgs_meet_branch(const sgs_branch *met, sgs_meeting purpose) {
    static uint8_t meetings[MAX_BRANCHES][2];
    uint8_t *count = &meetings[met - known->in_order][purpose];
    return *count < UINT8_MAX ? (*count)++ : *count;
}

bool sgs_is_first_at(uintptr_t address) {
    const bool is_first = !known->is_visited[address % CODE_SLOTS];
    known->is_visited[address % CODE_SLOTS] = true;
    return is_first;
}
