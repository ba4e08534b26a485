#define _GNU_SOURCE
#include "private_calls.h"
#include "machine.h"
#include "served.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool only_reads(uint64_t flags) {
    return (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY;
}

/* A copy of a process shares the position in each file, unless it opens that again. */
static bool unshare_position(int descriptor) {
    struct stat file;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode)) {
        return false;
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    const int own = open(path, O_RDONLY);
    const bool has_own = own >= 0 && lseek(own, lseek(descriptor, 0, SEEK_CUR), SEEK_SET) >= 0 &&
                         dup2(own, descriptor) >= 0;
    if (own >= 0) {
        close(own);
    }
    return has_own;
}

bool sgs_keep_call_private(void) {
    switch (SGS_TARGET(RAX)) {
    case SYS_mmap:
        return *sgs_system_argument(3) & (MAP_ANONYMOUS | MAP_PRIVATE);
    case SYS_open:
        return only_reads(*sgs_system_argument(1));
    case SYS_openat:
        return only_reads(*sgs_system_argument(2));
    case SYS_ioctl: /* The C library asks whether a device is a terminal. */
        return *sgs_system_argument(1) == TCGETS;
    case SYS_read:
    case SYS_lseek:
        return unshare_position((int)*sgs_system_argument(0));
    default:
        return false;
    }
}
