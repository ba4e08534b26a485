#define _GNU_SOURCE
#include "runner.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

void *sgs_shared_pages(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        sgs_fail("cannot map shared memory: %s", strerror(errno));
    }
    return pages;
}
