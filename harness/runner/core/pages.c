#define _GNU_SOURCE
#include "runner.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t size) {
    return (size + page_bytes() - 1) & ~(page_bytes() - 1);
}

void *sgs_pages(size_t size) {
    static atomic_uintptr_t next = SGS_PAGES_HINT;
    size_t usable = whole_pages(size);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    void *hint = (void *)atomic_fetch_add(&next, usable + page_bytes());
    /* The guard is closed, not the rest opened: memcheck opens memory one byte at a time. */
    char *pages = mmap(hint, usable + page_bytes(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + usable, page_bytes(), PROT_NONE) != 0) {
        sgs_fail("cannot map %zu bytes: %s", size, strerror(errno));
    }
    return pages;
}

void sgs_release_pages(void *pages, size_t size) {
    munmap(pages, whole_pages(size) + page_bytes());
}
