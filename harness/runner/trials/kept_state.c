#include "kept_state.h"
#include "runner.h"
#include "tracker.h"

#include <string.h>

/* Of a larger region only the start is copied, where a linker puts small variables. */
enum { MAX_REGIONS = 4096, MAX_COPIED_BYTES = 16 << 20, COUNTER_BYTES = 4 };

struct sgs_state {
    size_t count;
    sgs_region regions[MAX_REGIONS];
    const uint8_t *copies[MAX_REGIONS];
};

enum { MAX_RAISED = MAX_COPIED_BYTES / COUNTER_BYTES, PAGE_BYTES = 4096 };

typedef struct {
    sgs_region region;
    uint32_t at, size, before;
} raised_word;

/* All copies of the process share it. */
static struct {
    size_t count, counters; /* The first words are known to be such. */
    raised_word words[MAX_RAISED];
    uint32_t numbers[MAX_RAISED]; /* of the words, by the low bits of their addresses */
} *raised;

void sgs_kept_state_open(void) {
    raised = sgs_shared_pages(sizeof *raised);
}

const sgs_state *sgs_state_now(void) {
    sgs_state *state = sgs_pages(sizeof *state);
    state->count = sgs_tracker_regions(state->regions, MAX_REGIONS);
    for (size_t i = 0; i < state->count; i++) {
        sgs_region *each = &state->regions[i];
        each->size = each->size < MAX_COPIED_BYTES ? each->size : MAX_COPIED_BYTES;
        state->copies[i] = memcpy(sgs_pages(each->size), each->bytes, each->size);
    }
    return state;
}

static size_t size_left(const sgs_region *region) {
    const size_t left = region->is_heap ? sgs_tracker_heap_left(region->bytes) : SIZE_MAX;
    return region->size < left ? region->size : left;
}

bool sgs_state_has_changed(const sgs_state *since, bool with_heap) {
    bool changed = false;
    for (size_t i = 0; i < since->count && !changed; i++) {
        const sgs_region *each = &since->regions[i];
        changed = (with_heap || !each->is_heap) &&
                  memcmp(each->bytes, since->copies[i], size_left(each)) != 0;
    }
    return changed;
}

bool sgs_each_counter(const sgs_state *first, const sgs_state *second,
                      void (*visit)(uint8_t *bytes, size_t size)) {
    bool any = false;
    for (size_t i = 0; i < first->count; i++) {
        const sgs_region *one = &first->regions[i], *two = &second->regions[i];
        const size_t left = size_left(one), common = left < two->size ? left : two->size;
        for (size_t at = 0; one->bytes == two->bytes && at < common; at++) {
            const uint8_t step = second->copies[i][at] - first->copies[i][at];
            if (step && step == (uint8_t)(two->bytes[at] - second->copies[i][at])) {
                /* Its upper bytes have yet to move. */
                visit(two->bytes + at,
                      COUNTER_BYTES - (uintptr_t)(two->bytes + at) % COUNTER_BYTES);
                any = true;
            }
        }
    }
    return any;
}

/* A region may end within its last word. */
static uint32_t word_at(const uint8_t *bytes, size_t size) {
    uint32_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static const uint8_t *place_of(const raised_word *word) {
    return word->region.bytes + word->at;
}

static uint32_t *number_at(const uint8_t *bytes) {
    return &raised->numbers[(uintptr_t)bytes / COUNTER_BYTES % MAX_RAISED];
}

static void note_raised(const sgs_region *region, const uint8_t *copy, uint32_t at, uint32_t end) {
    for (; at < end && raised->count < MAX_RAISED; at += COUNTER_BYTES) {
        const uint32_t size = end - at < COUNTER_BYTES ? end - at : COUNTER_BYTES;
        const raised_word word = {*region, at, size, word_at(copy + at, size)};
        uint32_t *number = number_at(place_of(&word));
        if (word_at(place_of(&word), size) != word.before &&
            (*number >= raised->count || place_of(&raised->words[*number]) != place_of(&word))) {
            *number = (uint32_t)raised->count;
            raised->words[raised->count++] = word;
        }
    }
}

void sgs_note_raised_words(const sgs_state *since) {
    for (size_t i = 0; i < since->count; i++) {
        const sgs_region *region = &since->regions[i];
        const uint32_t size = (uint32_t)size_left(region);
        for (uint32_t at = 0; at < size; at += PAGE_BYTES) {
            const uint32_t end = size - at < PAGE_BYTES ? size : at + PAGE_BYTES;
            if (memcmp(region->bytes + at, since->copies[i] + at, end - at) != 0) {
                note_raised(region, since->copies[i], at, end);
            }
        }
    }
}

bool sgs_each_new_rare_counter(void (*visit)(uint8_t *bytes, size_t size)) {
    static size_t
        visited; /* by this process. A call may unmark them, but they are new only once. */
    bool any = false;
    const size_t known = raised->counters;
    for (size_t i = 0; i < raised->count; i++) {
        const raised_word word = raised->words[i];
        uint8_t *bytes = word.region.bytes + word.at;
        if (word.at + word.size > size_left(&word.region) ||
            sgs_tracker_any_secret(bytes, word.size) ||
            (i >= known && word_at(bytes, word.size) != word.before)) {
            continue;
        }
        visit(bytes, word.size);
        any |= i >= visited;
        if (i >= known) {
            *number_at(bytes) = (uint32_t)raised->counters;
            raised->words[raised->counters++] = word;
        }
    }
    visited = raised->count = raised->counters;
    return any;
}

void sgs_weigh_kept_secrets(const sgs_round *round) {
    static uint64_t calls;
    static size_t weighed;
    const char *next = sgs_option("weigh", weighed);
    if (next && ++calls == sgs_next_number(&next)) {
        weighed++;
        sgs_emit("\"event\":\"kept\",\"secret_bytes\":%zu", sgs_tracker_kept_secrets(round));
    }
}

void sgs_report_if_secret_is_kept(const sgs_round *round) {
    static bool is_reported;
    if (!is_reported && sgs_option("seeks_kept_secret", 0) && sgs_tracker_kept_secrets(round)) {
        is_reported = true;
        sgs_emit("\"event\":\"keeps_secret\"");
    }
}
