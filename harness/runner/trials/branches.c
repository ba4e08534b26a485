#include "branches.h"
#include "findings.h"
#include "random.h"
#include "runner.h"

enum {
    MAX_BRANCHES = 1 << 16,
    SLOTS = 2 * MAX_BRANCHES,
    WATCH_SLOTS = 1 << 16,
    CODE_SLOTS = 1 << 24
};

static struct {
    size_t count;
    sgs_branch in_order[MAX_BRANCHES], *slots[SLOTS];
    /* By the low bits of an address. */
    bool is_watched[WATCH_SLOTS], is_visited[CODE_SLOTS];
} *known;

unsigned sgs_counter_round;
bool sgs_is_restarted;
static uint32_t calls;

void sgs_branches_open(void) {
    known = sgs_shared_pages(sizeof *known);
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

static sgs_branch *note(sgs_branch fresh) {
    fresh.needs_counters = sgs_counter_round > 0;
    fresh.needs_restart = sgs_is_restarted;
    sgs_branch **slot = slot_of(fresh.key);
    if (!*slot && known->count < MAX_BRANCHES) {
        *slot = &known->in_order[known->count++];
        **slot = fresh;
        known->is_watched[fresh.instruction % WATCH_SLOTS] = true;
    } else if (*slot && (*slot)->within && !fresh.within) { /* A call meets it after all. */
        **slot = fresh;
    }
    return *slot;
}

sgs_branch *sgs_note_branch(uintptr_t instruction, sgs_way way, const sgs_branch *within) {
    return note((sgs_branch){
        .key = key_of(instruction, way), .within = within, .instruction = instruction, .way = way});
}

static uint64_t key_of_variant(const sgs_branch *of, sgs_way way, uint32_t number) {
    return sgs_random_word(of->key, (uint64_t)number * SGS_WAYS + way);
}

sgs_branch *sgs_note_variant(const sgs_branch *of, sgs_way way, uint32_t number) {
    return note((sgs_branch){.key = key_of_variant(of, way, number),
                             .within = of->within,
                             .instruction = of->instruction,
                             .way = way,
                             .lanes = of->lanes,
                             .number = number,
                             .is_known_choice = of->is_known_choice});
}

sgs_branch *sgs_variant_of(const sgs_branch *of, sgs_way way, uint32_t number) {
    return *slot_of(key_of_variant(of, way, number));
}

sgs_branch *sgs_branch_at(uintptr_t instruction, sgs_way way) {
    return known->is_watched[instruction % WATCH_SLOTS] ? *slot_of(key_of(instruction, way)) : NULL;
}

sgs_branch *sgs_branch_number(size_t number) {
    return number < known->count ? &known->in_order[number] : NULL;
}

size_t sgs_count_branches(bool (*is_wanted)(const sgs_branch *each)) {
    size_t count = 0;
    for (size_t i = 0; i < known->count; i++) {
        count += is_wanted(&known->in_order[i]);
    }
    return count;
}

bool sgs_any_branch(bool (*is_wanted)(const sgs_branch *each)) {
    size_t i = 0;
    while (i < known->count && !is_wanted(&known->in_order[i])) {
        i++;
    }
    return i < known->count;
}

uint32_t sgs_meet_branch(const sgs_branch *met) {
    static struct {
        uint32_t call, count;
    } meetings[MAX_BRANCHES];
    const ptrdiff_t i = met - known->in_order;
    meetings[i].count = meetings[i].call == calls ? meetings[i].count : 0;
    meetings[i].call = calls;
    return meetings[i].count++;
}

void sgs_forget_meetings(void) {
    calls++;
}

bool sgs_is_first_at(uintptr_t address) {
    const bool is_first = !known->is_visited[address % CODE_SLOTS];
    known->is_visited[address % CODE_SLOTS] = true;
    return is_first;
}
