#define _GNU_SOURCE
#include "shadow.h"
#include "assembler.h"
#include "runner.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, WORTH_ASKING = 4 * PAGE_BYTES, WORTH_UNMAPPING = 64 * PAGE_BYTES };

sgs_register_shadow *sgs_shadow;
uint8_t **sgs_pieces;
static uint8_t **mapped;
static size_t mapped_count;

void sgs_shadow_open(void) {
    sgs_shadow = sgs_low_pages(sizeof *sgs_shadow, 0);
    sgs_shadow_forget();
}

void sgs_shadow_forget(void) {
    for (size_t i = 0; i < mapped_count; i++) {
        munmap(mapped[i], SGS_PIECE_BYTES + PAGE_BYTES);
    }
    sgs_pieces = (uint8_t **)sgs_pages(SGS_PIECES * sizeof *sgs_pieces);
    mapped = (uint8_t **)sgs_pages(SGS_PIECES * sizeof *mapped);
    mapped_count = 0;
}

uint8_t *sgs_shadow_map(size_t piece) {
    return mapped[mapped_count++] = sgs_pieces[piece] = sgs_pages(SGS_PIECE_BYTES + PAGE_BYTES);
}

static bool is_mapped(uint64_t address) {
    return sgs_pieces[(address >> SGS_PIECE_BITS) % SGS_PIECES] != NULL;
}

static size_t first_part(uint64_t address, size_t size) {
    return size < sgs_left_in_piece(address) ? size : sgs_left_in_piece(address);
}

void sgs_shadow_read(uint8_t *out, uint64_t address, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        part = first_part(address + done, size - done);
        memcpy(out + done, sgs_shadow_of(address + done), part);
    }
}

void sgs_shadow_write(uint64_t address, const uint8_t *in, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        part = first_part(address + done, size - done);
        memcpy(sgs_shadow_of(address + done), in + done, part);
    }
}

/* Whole pages go back to the kernel, so that a large and empty range costs no memory. */
static void clear(uint8_t *bytes, size_t size) {
    const size_t head = -(uintptr_t)bytes % PAGE_BYTES;
    const size_t pages = size < WORTH_UNMAPPING ? 0 : (size - head) / PAGE_BYTES * PAGE_BYTES;
    if (pages && madvise(bytes + head, pages, MADV_DONTNEED) == 0) {
        memset(bytes, 0, head);
        memset(bytes + head + pages, 0, size - head - pages);
    } else {
        memset(bytes, 0, size);
    }
}

void sgs_shadow_set(uint64_t address, size_t size, bool secret) {
    for (size_t done = 0, part; done < size; done += part) {
        part = first_part(address + done, size - done);
        if (secret) {
            memset(sgs_shadow_of(address + done), 0xff, part);
        } else if (is_mapped(address + done)) {
            clear(sgs_shadow_of(address + done), part);
        }
    }
}

static bool is_zero(const uint8_t *bytes, size_t size) {
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static size_t count_nonzero(const uint8_t *bytes, size_t size) {
    size_t count = 0;
    for (size_t i = is_zero(bytes, size) ? size : 0; i < size; i++) {
        count += bytes[i] != 0;
    }
    return count;
}

/* To read a page that was never written would map it, and make each later fork slower. */
static size_t count_in_piece(const uint8_t *bytes, size_t size, int pagemap) {
    enum { PRESENT_OR_SWAPPED_SHIFT = 62 };
    static uint64_t entries[SGS_PIECE_BYTES / PAGE_BYTES];
    const size_t skipped = (uintptr_t)bytes % PAGE_BYTES;
    const size_t pages = (skipped + size + PAGE_BYTES - 1) / PAGE_BYTES;
    const off_t first = (off_t)((uintptr_t)bytes / PAGE_BYTES * sizeof *entries);
    const size_t wanted = pages * sizeof *entries;
    const bool is_known = pagemap >= 0 && pread(pagemap, entries, wanted, first) == (ssize_t)wanted;
    size_t count = 0;
    for (size_t page = 0, done = 0, part; page < pages; page++, done += part) {
        const size_t left_in_page = PAGE_BYTES - (page ? 0 : skipped);
        part = size - done < left_in_page ? size - done : left_in_page;
        if (!is_known || entries[page] >> PRESENT_OR_SWAPPED_SHIFT) {
            count += count_nonzero(bytes + done, part);
        }
    }
    return count;
}

static int open_pagemap(void) {
    return open("/proc/self/pagemap", O_RDONLY);
}

size_t sgs_shadow_count(uint64_t address, size_t size) {
    const int pagemap = size < WORTH_ASKING ? -1 : open_pagemap();
    size_t count = 0;
    for (size_t done = 0, part; done < size; done += part) {
        part = first_part(address + done, size - done);
        if (is_mapped(address + done)) {
            count += count_in_piece(sgs_shadow_of(address + done), part, pagemap);
        }
    }
    if (pagemap >= 0) {
        close(pagemap);
    }
    return count;
}

size_t sgs_shadow_count_all(void) {
    const int pagemap = open_pagemap();
    size_t count = 0;
    for (size_t i = 0; i < mapped_count; i++) {
        count += count_in_piece(mapped[i], SGS_PIECE_BYTES, pagemap);
    }
    close(pagemap);
    return count;
}

bool sgs_shadow_any(uint64_t address, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        part = first_part(address + done, size - done);
        if (is_mapped(address + done) && !is_zero(sgs_shadow_of(address + done), part)) {
            return true;
        }
    }
    return false;
}

void sgs_shadow_copy(uint64_t to, uint64_t from, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        part = first_part(from + done, size - done);
        sgs_shadow_write(to + done, sgs_shadow_of(from + done), part);
    }
}
