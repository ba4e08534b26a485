#define _GNU_SOURCE
#include "heap.h"
#include "follow.h"
#include "library.h"
#include "machine.h"
#include "runner.h"
#include "shadow.h"
#include "tracker.h"
#include "unowned.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the target's registers hold addresses. */

/* Each block has room for its own margin, for the one before the next block, and for a hint. */
enum { MARGIN_BYTES = SGS_LEAST_MARGIN_BYTES, ADDED_BYTES = 2 * MARGIN_BYTES + sizeof(size_t) };
enum { MOST_BLOCKS = 1 << 24 };

typedef struct {
    uint8_t *bytes;
    size_t size;
    bool is_loaders, is_pinned;
} live_block;

/* Outside the heap, where no overrun reaches. */
static live_block *live;
static size_t live_count;
static live_block *pinned;
static size_t pinned_count;
/* Of the memory that sbrk() has given. Large blocks are mapped elsewhere. */
static uintptr_t start, highest_end;

void sgs_heap_open(void) {
    start = highest_end = (uintptr_t)sbrk(0);
    live = sgs_pages(MOST_BLOCKS * sizeof *live);
}

sgs_region sgs_heap_region(void) {
    return (sgs_region){(uint8_t *)start, (uintptr_t)sbrk(0) - start, true};
}

static bool is_mapped_apart(const uint8_t *block) {
    return (uintptr_t)block - start >= highest_end - start;
}

static size_t with_margin(size_t size) {
    return size < SIZE_MAX - ADDED_BYTES ? size + ADDED_BYTES : SIZE_MAX;
}

/* Where it says its place in `live`, unless an overrun has changed that. */
static size_t *hint_of(uint8_t *block) {
    return (size_t *)(block + malloc_usable_size(block)) - 1;
}

static live_block *search_for(const uint8_t *block) {
    for (live_block *each = live; each < live + live_count; each++) {
        if (each->bytes == block) {
            return each;
        }
    }
    return NULL;
}

/* NULL for a block that the runner has not given out. */
static live_block *entry_of(uint8_t *block) {
    const size_t hint = *hint_of(block);
    return hint < live_count && live[hint].bytes == block ? &live[hint] : search_for(block);
}

uint64_t sgs_serve_usable_size(uint64_t address) {
    const live_block *entry = address ? entry_of((uint8_t *)address) : NULL;
    return entry ? entry->size : malloc_usable_size((void *)address);
}

/* The loader has string functions of its own, which read past what they are given. */
static void clear_for_loader(uint8_t *block, size_t from) {
    sgs_shadow_set((uintptr_t)block + from, malloc_usable_size(block) - from, false);
}

void sgs_heap_lend_to_loader(uint64_t name) {
    const live_block *entry = search_for((uint8_t *)name);
    if (entry) {
        clear_for_loader(entry->bytes, strnlen((char *)name, entry->size));
    }
}

/* The word just before a block is the allocator's own in any program. */
static void set_margins(const uint8_t *block, size_t size, bool are_there) {
    sgs_set_margin(block + size, MARGIN_BYTES, are_there);
    if (!is_mapped_apart(block) && (uintptr_t)block - start >= MARGIN_BYTES) {
        sgs_set_margin(block - MARGIN_BYTES, MARGIN_BYTES - sizeof(size_t), are_there);
    }
}

static void add_live(live_block block) {
    *hint_of(block.bytes) = live_count;
    live[live_count++] = block;
    sgs_paint_margin(block.bytes + block.size);
}

static uint64_t handed_over(uint8_t *block, size_t size) {
    if (block) {
        if (live_count == MOST_BLOCKS) {
            sgs_refuse("holds over 16 million heap blocks");
        }
        const bool is_loaders = sgs_is_loaders(*(const void *const *)SGS_TARGET(RSP));
        add_live((live_block){block, size, is_loaders, false});
        const uintptr_t end = (uintptr_t)sbrk(0);
        highest_end = end > highest_end ? end : highest_end;
        if (is_loaders) {
            clear_for_loader(block, 0);
        } else {
            set_margins(block, size, true);
        }
    }
    return (uintptr_t)block;
}

uint64_t sgs_serve_malloc(uint64_t size) {
    return handed_over(malloc(with_margin(size)), size);
}

uint64_t sgs_serve_calloc(uint64_t count, uint64_t size) {
    size_t total;
    total = __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
    uint8_t *block = calloc(1, with_margin(total));
    sgs_shadow_set((uintptr_t)block, block ? total : 0, false);
    return handed_over(block, total);
}

uint64_t sgs_serve_memalign(uint64_t alignment, uint64_t size) {
    return handed_over(memalign(alignment, with_margin(size)), size);
}

uint64_t sgs_serve_posix_memalign(uint64_t out, uint64_t alignment, uint64_t size) {
    const int error = posix_memalign((void **)out, alignment, with_margin(size));
    if (!error) {
        handed_over(*(uint8_t **)out, size);
        sgs_shadow_set(out, sizeof(void *), false);
    }
    return (uint64_t)error;
}

uint64_t sgs_serve_free(uint64_t address) {
    uint8_t *block = (uint8_t *)address;
    const size_t size = sgs_serve_usable_size(address);
    live_block *entry = block ? entry_of(block) : NULL;
    const bool is_pinned = entry && entry->is_pinned;
    if (entry) {
        sgs_check_margin(block, size);
        set_margins(block, size, false);
        *entry = live[--live_count];
        *hint_of(entry->bytes) = (size_t)(entry - live);
    }
    if (is_mapped_apart(block) || !sgs_leaves_secret(block, size)) {
        sgs_shadow_set(address, size, false);
    }
    free(is_pinned ? NULL : block);
    return 0;
}

/* It always moves the block, as any allocator may. */
uint64_t sgs_serve_realloc(uint64_t address, uint64_t size) {
    uint8_t *block = (uint8_t *)address;
    const uint64_t moved = size || !block ? sgs_serve_malloc(size) : 0;
    if (moved && block) {
        const size_t old_size = sgs_serve_usable_size(address);
        memcpy((void *)moved, block, size < old_size ? size : old_size);
        sgs_shadow_copy(moved, address, size < old_size ? size : old_size);
    }
    if (moved || !size) {
        sgs_serve_free(address);
    }
    return moved;
}

void sgs_heap_pin(void) {
    pinned = sgs_pages((live_count + 1) * sizeof *pinned);
    pinned_count = 0;
    for (live_block *each = live; each < live + live_count; each++) {
        each->is_pinned = !each->is_loaders;
        pinned[pinned_count] = *each;
        pinned_count += each->is_pinned;
    }
}

void sgs_heap_revive_pinned(void) {
    for (const live_block *each = pinned; each < pinned + pinned_count; each++) {
        if (!entry_of(each->bytes)) {
            add_live(*each);
            set_margins(each->bytes, each->size, true);
        }
    }
}

void sgs_tracker_each_block(sgs_block_visitor *visit) {
    for (const live_block *each = live; each < live + live_count; each++) {
        visit(each->bytes, each->size);
    }
}

bool sgs_tracker_is_targets(const uint8_t *block) {
    return !entry_of((uint8_t *)block)->is_loaders;
}

static size_t unowned_secrets;

static void leave_out_owned(const uint8_t *block, size_t size) {
    if (is_mapped_apart(block)) {
        unowned_secrets += sgs_shadow_count((uintptr_t)block + size, MARGIN_BYTES);
    } else {
        unowned_secrets -= sgs_shadow_count((uintptr_t)block, size);
    }
}

size_t sgs_heap_unowned_secrets(void) {
    unowned_secrets = sgs_shadow_count(start, highest_end - start);
    sgs_tracker_each_block(leave_out_owned);
    return unowned_secrets;
}

/* NOLINTEND(performance-no-int-to-ptr) */
