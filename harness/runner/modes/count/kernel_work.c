#define _GNU_SOURCE
#include "kernel_work.h"

#include "runner.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the target's registers hold addresses. */

uint64_t sgs_bytes_asked(long number, const uint64_t arguments[6]) {
    switch (number) {
    case SYS_getrandom:
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_mlock:
    case SYS_munlock:
    case SYS_msync:
        return arguments[1];
    case SYS_read:
    case SYS_write:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_sendto:
    case SYS_recvfrom:
    case SYS_mremap:
        return arguments[2];
    default:
        return 0;
    }
}

static uint64_t ns_in_timespec(uint64_t address) {
    const struct timespec *time = (const void *)address;
    return time ? (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_nsec : 0;
}

static uint64_t ns_in_timeval(uint64_t address) {
    const struct timeval *time = (const void *)address;
    return time ? (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_usec * 1000 : 0;
}

static uint64_t ns_in_milliseconds(uint64_t argument) {
    return (int)argument < 0 ? 0 : (uint32_t)argument * 1000000ULL;
}

static uint64_t ns_until(clockid_t clock, uint64_t address) {
    const uint64_t now = sgs_ns_on(clock);
    const uint64_t deadline = ns_in_timespec(address);
    return deadline > now ? deadline - now : 0;
}

static uint64_t ns_of_futex(int operation, uint64_t timeout) {
    switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return ns_in_timespec(timeout);
    case FUTEX_WAIT_BITSET:
        return ns_until(operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                        timeout);
    default:
        return 0;
    }
}

uint64_t sgs_timeout_ns(long number, const uint64_t arguments[6]) {
    switch (number) {
    case SYS_nanosleep:
        return ns_in_timespec(arguments[0]);
    case SYS_clock_nanosleep:
        return arguments[1] & TIMER_ABSTIME ? ns_until((clockid_t)arguments[0], arguments[2])
                                            : ns_in_timespec(arguments[2]);
    case SYS_futex:
        return ns_of_futex((int)arguments[1], arguments[3]);
    case SYS_select:
        return ns_in_timeval(arguments[4]);
    case SYS_pselect6:
        return ns_in_timespec(arguments[4]);
    case SYS_poll:
        return ns_in_milliseconds(arguments[2]);
    case SYS_ppoll:
        return ns_in_timespec(arguments[2]);
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return ns_in_milliseconds(arguments[3]);
    default:
        return 0;
    }
}

bool sgs_timed_out(long number, long result) {
    return result == (number == SYS_futex ? -ETIMEDOUT : 0);
}

/* NOLINTEND(performance-no-int-to-ptr) */
