/* Where a target keeps its state on an emulated core: in static data, and in each live block. */
#include "emulator.h"
#include "tracker.h"

static sgs_region static_data(void) {
    return (sgs_region){sgs_guest_pointer(SGS_RAM), sgs_guest_ram_end() - SGS_RAM, false};
}

/* Its bytes are NULL after the last. */
static sgs_region region_after(sgs_region last) {
    sgs_region next = {.is_heap = true};
    next.bytes = sgs_guest_block_from((uintptr_t)last.bytes + 1, &next.size);
    return next;
}

size_t sgs_tracker_regions(sgs_region *regions, size_t most) {
    size_t count = 0;
    for (sgs_region each = static_data(); each.bytes && count < most; each = region_after(each)) {
        regions[count++] = each;
    }
    return count;
}

size_t sgs_tracker_heap_left(const uint8_t *start) {
    size_t size = 0;
    return sgs_guest_block_from((uintptr_t)start, &size) == start ? size : 0;
}

void sgs_tracker_each_block(sgs_block_visitor *visit) {
    for (sgs_region each = region_after(static_data()); each.bytes; each = region_after(each)) {
        visit(each.bytes, each.size);
    }
}

bool sgs_tracker_is_targets(const uint8_t *block) {
    (void)block;
    return true;
}

bool sgs_tracker_rewind(void) {
    return true;
}

size_t sgs_tracker_kept_secrets(const sgs_round *round) {
    (void)round;
    size_t count = 0;
    for (sgs_region each = static_data(); each.bytes; each = region_after(each)) {
        const bool has_any = sgs_tracker_any_secret(each.bytes, each.size);
        for (size_t i = 0; has_any && i < each.size; i++) {
            count += sgs_tracker_any_secret(each.bytes + i, 1);
        }
    }
    return count;
}
