/* The system calls whose effect on memory the tracker knows. Any other one ends the audit. */
#define _GNU_SOURCE
#include "detours.h"
#include "follow.h"
#include "machine.h"
#include "private_calls.h"
#include "served.h"
#include "shadow.h"
#include "threads.h"
#include "track.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { AS_RETURNED = -1, LOWEST_ERROR = -4095 };

static const struct {
    int number, arguments;
    int output, output_bytes; /* the argument, from 1, that points to what the kernel writes */
    bool is_private;          /* whatever its arguments, as private_calls.h means it */
} KNOWN[] = {
    {SYS_read, 3, 2, AS_RETURNED},
    {SYS_pread64, 4, 2, AS_RETURNED, .is_private = true},
    {SYS_readlink, 3, 2, AS_RETURNED, .is_private = true},
    {SYS_getcwd, 2, 1, AS_RETURNED, .is_private = true},
    {SYS_getdents64, 3, 2, AS_RETURNED},
    {SYS_sched_getaffinity, 3, 3, AS_RETURNED, .is_private = true},
    {SYS_stat, 2, 2, 144, .is_private = true},
    {SYS_fstat, 2, 2, 144, .is_private = true},
    {SYS_newfstatat, 4, 3, 144, .is_private = true},
    {SYS_statx, 5, 5, 256, .is_private = true},
    {SYS_clock_gettime, 2, 2, 16, .is_private = true},
    {SYS_clock_getres, 2, 2, 16, .is_private = true},
    {SYS_gettimeofday, 2, 1, 16, .is_private = true},
    {SYS_getrusage, 2, 2, 144, .is_private = true},
    {SYS_times, 1, 1, 32, .is_private = true},
    {SYS_sysinfo, 1, 1, 112, .is_private = true},
    {SYS_uname, 1, 1, 390, .is_private = true},
    {SYS_prlimit64, 4, 4, 16},
    {SYS_rt_sigprocmask, 4, 3, 8, .is_private = true},
    {SYS_rt_sigaction, 4, 3, 32},
    {SYS_poll, 3},
    {SYS_ioctl, 2},
    {SYS_fcntl, 2},
    {SYS_write, 3},
    {SYS_writev, 3},
    {SYS_open, 2},
    {SYS_openat, 3},
    {SYS_access, 2, .is_private = true},
    {SYS_chdir, 1},
    {SYS_close, 1, .is_private = true},
    {SYS_lseek, 3},
    {SYS_mmap, 6},
    {SYS_munmap, 2, .is_private = true},
    {SYS_mprotect, 3, .is_private = true},
    {SYS_madvise, 3, .is_private = true},
    {SYS_mlock, 2, .is_private = true},
    {SYS_munlock, 2, .is_private = true},
    {SYS_getpid, .is_private = true},
    {SYS_gettid, .is_private = true},
    {SYS_getuid, .is_private = true},
    {SYS_geteuid, .is_private = true},
    {SYS_getgid, .is_private = true},
    {SYS_getegid, .is_private = true},
    {SYS_tgkill, 3},
    {SYS_exit_group, 1},
};

static bool writes_a_secret(uint64_t number) {
    const struct iovec *parts =
        (const struct iovec *)SGS_TARGET(RSI); /* NOLINT(performance-no-int-to-ptr) */
    bool any = number == SYS_write && sgs_shadow_any(SGS_TARGET(RSI), SGS_TARGET(RDX));
    for (size_t i = 0; number == SYS_writev && i < SGS_TARGET(RDX); i++) {
        any |= sgs_shadow_any((uintptr_t)parts[i].iov_base, parts[i].iov_len);
    }
    return any;
}

static __attribute__((noreturn)) void refuse_unknown(uint64_t number) {
    static char why[128];
    snprintf(why, sizeof why, "makes system call %d, whose effect the tracker does not know",
             (int)number);
    const bool forks = number == SYS_fork || number == SYS_vfork || number == SYS_clone;
    sgs_refuse(forks ? "starts a process" : why);
}

void sgs_follower_system_call(void) {
    const uint64_t number = SGS_TARGET(RAX);
    if (sgs_serve_thread_call()) {
        return;
    }
    size_t i = 0;
    while (i < sizeof KNOWN / sizeof *KNOWN && (uint64_t)KNOWN[i].number != number) {
        i++;
    }
    const bool is_known = i < sizeof KNOWN / sizeof *KNOWN;
    if (sgs_is_detour() && !(is_known && (KNOWN[i].is_private || sgs_keep_call_private()))) {
        sgs_end_if_detour();
    }
    if (!is_known) {
        refuse_unknown(number);
    }
    sgs_require_public_arguments(KNOWN[i].arguments);
    /* It could come back from a pipe or a file, and seem public. */
    if (writes_a_secret(number)) {
        sgs_refuse("writes a secret to a file");
    }
    sgs_make_system_call();
    const uint64_t result = SGS_TARGET(RAX);
    const uint64_t output = KNOWN[i].output ? *sgs_system_argument(KNOWN[i].output - 1) : 0;
    if (result >= (uint64_t)LOWEST_ERROR) {
        return;
    }
    if (output) {
        sgs_shadow_set(
            output, KNOWN[i].output_bytes == AS_RETURNED ? result : (size_t)KNOWN[i].output_bytes,
            false);
    } else if (number == SYS_mmap) {
        /* Two views of one page would need one shadow. */
        if (SGS_TARGET(R10) & MAP_SHARED && SGS_TARGET(RDX) & PROT_WRITE &&
            !(SGS_TARGET(R10) & MAP_ANONYMOUS)) {
            sgs_refuse("maps a file that it can write");
        }
        sgs_shadow_set(result, SGS_TARGET(RSI), false);
    }
}
