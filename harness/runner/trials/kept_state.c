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
    for (size_t i = 0; i < since->count; i++) {
        const sgs_region *each = &since->regions[i];
        changed |= (with_heap || !each->is_heap) &&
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

void sgs_weigh_kept_secrets(const sgs_round *round) {
    static uint64_t calls;
    static size_t weighed;
    const char *next = sgs_option("weigh", weighed);
    if (next && ++calls == sgs_next_number(&next)) {
        weighed++;
        sgs_emit("\"event\":\"kept\",\"secret_bytes\":%zu", sgs_tracker_kept_secrets(round));
    }
}
