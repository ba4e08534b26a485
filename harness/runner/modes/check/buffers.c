#define _GNU_SOURCE
#include "check.h"
#include "runner.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_BUFFERS = 32 };

static sgs_buffer mappings[MAX_BUFFERS];
static size_t mapping_count, kept_count;

sgs_buffer sgs_buffer_new(size_t size, int placement) {
    if (mapping_count == MAX_BUFFERS) {
        sgs_fail("a check made more than %d buffers", MAX_BUFFERS);
    }
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    /* Other placements get a page to spare, so that only the checks of bounds fail on a small
     * overrun, whatever the size happens to be. */
    size_t usable = (size + page - 1) / page * page + (placement == SGS_AT_GUARD ? 0 : page);
    uint8_t *pages = sgs_pages(page + usable);
    mprotect(pages, page, PROT_NONE);
    mappings[mapping_count++] = (sgs_buffer){pages, page + usable};
    size_t offset = placement == SGS_AT_GUARD ? usable - size : (size_t)placement;
    return (sgs_buffer){pages + page + offset, size};
}

sgs_buffer sgs_buffer_copy(sgs_buffer original, int placement) {
    sgs_buffer copy = sgs_buffer_new(original.size, placement);
    memcpy(copy.bytes, original.bytes, original.size);
    return copy;
}

bool sgs_buffer_equal(sgs_buffer a, sgs_buffer b) {
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

void sgs_keep_buffers(void) {
    kept_count = mapping_count;
}

void sgs_release_buffers(void) {
    while (mapping_count > kept_count) {
        sgs_buffer mapping = mappings[--mapping_count];
        sgs_release_pages(mapping.bytes, mapping.size);
    }
}
