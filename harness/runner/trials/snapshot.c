#include "snapshot.h"
#include "random.h"
#include "runner.h"
#include "tracker.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STATIC_REGIONS = 4096, CHUNK_BYTES = 4096 };

typedef struct {
    sgs_region region;
    uint8_t *copy;
    bool *is_secret; /* NULL if no byte is */
} part;

/* Its blocks come first, by address. */
struct sgs_snapshot {
    size_t count, blocks;
    part parts[];
};

/* For the visitors of blocks. */
static sgs_snapshot *growing;
static const sgs_snapshot *sought;
static size_t counted;

static void count_block(const uint8_t *block, size_t size) {
    (void)size;
    counted += sgs_tracker_is_targets(block);
}

static void add_block(const uint8_t *block, size_t size) {
    if (sgs_tracker_is_targets(block)) {
        growing->parts[growing->count++].region = (sgs_region){(uint8_t *)block, size, true};
    }
}

static int by_address(const void *one, const void *other) {
    const uint8_t *a = ((const part *)one)->region.bytes, *b = ((const part *)other)->region.bytes;
    return (a > b) - (a < b);
}

/* Some static data is read-only by now, and much may be pages of zeros that nothing has touched. */
static void copy_differences(uint8_t *to, const uint8_t *from, size_t size) {
    for (size_t start = 0; start < size; start += CHUNK_BYTES) {
        const size_t end = size - start < CHUNK_BYTES ? size : start + CHUNK_BYTES;
        const bool differs = memcmp(to + start, from + start, end - start) != 0;
        for (size_t i = start; differs && i < end; i++) {
            if (to[i] != from[i]) {
                ((volatile uint8_t *)to)[i] = from[i];
            }
        }
    }
}

static void fill(sgs_snapshot *snapshot) {
    size_t total = 0;
    for (size_t i = 0; i < snapshot->count; i++) {
        total += snapshot->parts[i].region.size;
    }
    uint8_t *room = sgs_pages(2 * total + 1);
    for (part *each = snapshot->parts; each < snapshot->parts + snapshot->count; each++) {
        const sgs_region *region = &each->region;
        each->copy = room;
        copy_differences(each->copy, region->bytes, region->size);
        if (sgs_tracker_any_secret(region->bytes, region->size)) {
            each->is_secret = (bool *)(room + total);
            for (size_t i = 0; i < region->size; i++) {
                each->is_secret[i] = sgs_tracker_any_secret(region->bytes + i, 1);
            }
        }
        room += region->size;
    }
}

const sgs_snapshot *sgs_snapshot_take(void) {
    static sgs_region regions[MAX_STATIC_REGIONS];
    const size_t region_count = sgs_tracker_regions(regions, MAX_STATIC_REGIONS);
    counted = 0;
    sgs_tracker_each_block(count_block);
    growing = sgs_pages(sizeof *growing + (counted + region_count) * sizeof(part));
    sgs_tracker_each_block(add_block);
    growing->blocks = growing->count;
    qsort(growing->parts, growing->blocks, sizeof(part), by_address);
    for (size_t i = 0; i < region_count; i++) {
        if (!regions[i].is_heap) {
            growing->parts[growing->count++].region = regions[i];
        }
    }
    fill(growing);
    return growing;
}

static void count_if_sought(const uint8_t *block, size_t size) {
    const part key = {.region.bytes = (uint8_t *)block};
    const part *found = bsearch(&key, sought->parts, sought->blocks, sizeof key, by_address);
    counted += found && found->region.size == size;
}

static bool has_its_blocks(const sgs_snapshot *snapshot) {
    sought = snapshot;
    counted = 0;
    sgs_tracker_each_block(count_if_sought);
    return counted == snapshot->blocks;
}

static uint64_t with_differences(uint64_t digest, const part *of) {
    const uint8_t *now = of->region.bytes;
    for (size_t start = 0, size = of->region.size; start < size; start += CHUNK_BYTES) {
        const size_t end = size - start < CHUNK_BYTES ? size : start + CHUNK_BYTES;
        const bool differs = memcmp(now + start, of->copy + start, end - start) != 0;
        for (size_t i = start; differs && i < end; i++) {
            if (now[i] != of->copy[i]) {
                digest = sgs_random_word(digest, (uintptr_t)(now + i) << 8 | now[i]) | 1;
            }
        }
    }
    return digest;
}

uint64_t sgs_snapshot_digest(const sgs_snapshot *snapshot) {
    if (!has_its_blocks(snapshot)) {
        return 1 + counted;
    }
    uint64_t digest = 0;
    for (size_t i = 0; i < snapshot->count; i++) {
        digest = with_differences(digest, &snapshot->parts[i]);
    }
    return digest;
}

bool sgs_snapshot_differs(const sgs_snapshot *snapshot) {
    counted = 0;
    sgs_tracker_each_block(count_block);
    return counted != snapshot->blocks || sgs_snapshot_digest(snapshot);
}

bool sgs_snapshot_put_back(const sgs_snapshot *snapshot) {
    if (!has_its_blocks(snapshot)) {
        return false;
    }
    for (const part *each = snapshot->parts; each < snapshot->parts + snapshot->count; each++) {
        copy_differences(each->region.bytes, each->copy, each->region.size);
        sgs_tracker_set(each->region.bytes, each->region.size, false);
        for (size_t i = 0; each->is_secret && i < each->region.size; i++) {
            if (each->is_secret[i]) {
                sgs_tracker_set(each->region.bytes + i, 1, true);
            }
        }
    }
    return true;
}
