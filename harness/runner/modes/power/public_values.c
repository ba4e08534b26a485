#include "public_values.h"
#include "runner.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTHS = 3, MOST_BYTES = 1 << 26 };

/* A byte, a halfword or a word of the public bytes, and a digest of its values so far. */
typedef struct {
    uint64_t history;
    uint32_t offset, size;
} public_part;

/* A point, and the first of the sorted parts that have its history. */
typedef struct {
    uint32_t point, part;
} public_copy;

static sgs_call_role role;
static uint8_t *pinned, *seen; /* all public bytes in order: the reference's, and this call's */
static size_t pinned_bytes, position, part_count, copy_count;
static public_part *parts;
static public_copy *copies;
static uint64_t *point_histories;
static uint32_t *reference_values;

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) {
        sgs_fail("there is not enough memory for the declassified values");
    }
    return memory;
}

static void forget_reference(void) {
    if (sgs_public_exists()) {
        free(seen);
        free(parts);
        free(copies);
        free(reference_values);
    }
    pinned_bytes = copy_count = 0;
}

void sgs_public_start(sgs_call_role next) {
    if (next == SGS_REFERENCE_CALL) {
        forget_reference();
    }
    role = next;
    position = 0;
    pinned = pinned ? pinned : zeroed(MOST_BYTES, 1);
}

void sgs_public_pin(uint8_t *bytes, size_t size) {
    if (role == SGS_REFERENCE_CALL) {
        if (size > MOST_BYTES - pinned_bytes) {
            sgs_fail("one call declassifies over %d MiB", MOST_BYTES >> 20);
        }
        memcpy(pinned + pinned_bytes, bytes, size);
        pinned_bytes += size;
    } else if (role != SGS_FREE_CALL && pinned_bytes > 0 && size <= pinned_bytes - position) {
        memcpy(seen + position, bytes, size);
        /* Constants, which agree, may be in flash. */
        if (memcmp(bytes, pinned + position, size) != 0) {
            memcpy(bytes, pinned + position, size);
        }
        position += size;
    }
}

bool sgs_public_exists(void) {
    return pinned_bytes > 0;
}

static uint32_t value_of(const public_part *part) {
    uint32_t value = 0;
    memcpy(&value, seen + part->offset, part->size);
    return value;
}

static void extend(uint64_t *history, uint32_t value) {
    const uint64_t mixed = (*history ^ value) * 0x9e3779b97f4a7c15;
    *history = mixed ^ mixed >> 29;
}

static void keep_reference(const sgs_recording *recording) {
    seen = memcpy(zeroed(pinned_bytes + sizeof(uint32_t), 1), pinned, pinned_bytes);
    part_count = WIDTHS * pinned_bytes;
    parts = zeroed(part_count, sizeof *parts);
    for (uint32_t i = 0; i < part_count; i++) {
        parts[i] = (public_part){.offset = i / WIDTHS, .size = 1U << i % WIDTHS};
    }
    point_histories = zeroed(recording->count, sizeof *point_histories);
    reference_values = zeroed(recording->count, sizeof *reference_values);
    memcpy(reference_values, recording->values, recording->count * sizeof *reference_values);
}

/* The pilots cannot tell a copy from a value that differs from it for a few secrets only. */
static bool is_still_a_copy(const public_part *first, uint32_t value) {
    for (const public_part *each = first;
         each < parts + part_count && each->history == first->history; each++) {
        if (value_of(each) == value) {
            return true;
        }
    }
    return false;
}

void sgs_public_stop(const sgs_recording *recording) {
    if (!sgs_public_exists()) {
        return;
    }
    if (role == SGS_REFERENCE_CALL) {
        keep_reference(recording);
    }
    if (role == SGS_REFERENCE_CALL || role == SGS_PILOT_CALL) {
        for (size_t i = 0; i < recording->count; i++) {
            extend(&point_histories[i], recording->values[i]);
        }
        for (public_part *each = parts; each < parts + part_count; each++) {
            extend(&each->history, value_of(each));
        }
    }
    for (size_t i = 0; i < copy_count; i++) {
        uint32_t *const value = &recording->values[copies[i].point];
        const uint32_t reference = reference_values[copies[i].point];
        if (*value != reference && is_still_a_copy(&parts[copies[i].part], *value)) {
            *value = reference;
        }
    }
}

static int by_history(const void *first, const void *second) {
    const uint64_t a = ((const public_part *)first)->history;
    const uint64_t b = ((const public_part *)second)->history;
    return (a > b) - (a < b);
}

/* bsearch() would give any of the parts that share a history. */
static uint32_t first_part_from(uint64_t history) {
    size_t low = 0;
    for (size_t high = part_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (parts[middle].history < history) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (uint32_t)low;
}

void sgs_public_settle(const sgs_recording *recording) {
    if (!sgs_public_exists()) {
        return;
    }
    qsort(parts, part_count, sizeof *parts, by_history);
    copies = zeroed(recording->count, sizeof *copies);
    for (uint32_t i = 0; i < recording->count; i++) {
        const uint32_t part = first_part_from(point_histories[i]);
        if (part < part_count && parts[part].history == point_histories[i]) {
            copies[copy_count++] = (public_copy){i, part};
        }
    }
    free(point_histories);
}
