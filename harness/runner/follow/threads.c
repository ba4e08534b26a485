#define _GNU_SOURCE
#include "threads.h"
#include "follow.h"
#include "machine.h"
#include "runner.h"

#include <asm/prctl.h>
#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the target's registers hold addresses. */

/* Above any number that the kernel gives a thread. */
enum { FIRST_ID = 1 << 23, CLONE3 = 435, RSEQ = 334 };
/* A pool's idle threads may spin for ever. */
enum { MAX_LATE_TURNS = 64 };
#define MACHINE_BYTES offsetof(sgs_machine_state, cursor)

typedef struct {
    _Alignas(64) uint8_t machine[MACHINE_BYTES];
    sgs_hooked_calls *hooked;
    uint64_t base;
    uint32_t *id_to_clear;
    const uint32_t *awaited; /* a futex */
    bool is_alive, may_time_out;
} thread;

static thread *threads;
static size_t count = 1, running;

void sgs_threads_open(void) {
    threads = sgs_pages(SGS_MAX_THREADS * sizeof *threads);
    threads[0].is_alive = true;
    syscall(SYS_arch_prctl, ARCH_GET_FS, &threads[0].base);
}

uint64_t sgs_base_of_thread(size_t number) {
    return threads[number].base;
}

/* Not through the C library, which would reach its own storage through the wrong fs. */
static inline void set_base(uint64_t base) {
    long result = SYS_arch_prctl;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(ARCH_SET_FS), "S"(base)
                     : "rcx", "r11", "memory");
}

void sgs_run_in_thread(const uint8_t *code) {
    if (running) {
        set_base(threads[running].base);
    }
    sgs_machine_run(code);
    if (running) {
        set_base(threads[0].base);
    }
}

static void save(thread *into) {
    memcpy(into->machine, sgs_machine, MACHINE_BYTES);
}

static void switch_to(size_t number) {
    thread *from = &threads[running];
    const thread *to = &threads[number];
    save(from);
    from->hooked = sgs_hooked;
    memcpy(sgs_machine, to->machine, MACHINE_BYTES);
    sgs_hooked = to->hooked;
    sgs_follower_switch_threads(running, number);
    running = number;
}

static bool switch_to_next(bool even_if_waiting) {
    for (size_t step = 1; step <= count; step++) {
        const size_t number = (running + step) % count;
        const thread *next = &threads[number];
        if (next->is_alive && (!next->awaited || (even_if_waiting && next->may_time_out))) {
            if (number != running) {
                switch_to(number);
            }
            return true;
        }
    }
    return false;
}

void sgs_yield(void) {
    if (switch_to_next(false)) {
        return;
    }
    if (!switch_to_next(true)) {
        sgs_refuse("has threads that all wait for each other");
    }
    threads[running].awaited = NULL;
    SGS_TARGET(RAX) = (uint64_t)-ETIMEDOUT;
}

static bool is_another_ready(void) {
    for (size_t i = 1; i < count; i++) {
        if (threads[i].is_alive && !threads[i].awaited) {
            return true;
        }
    }
    return false;
}

/* It runs in the code cache, as the first thread. */
static void pass_turn(void *unused) {
    (void)unused;
    long result = SYS_sched_yield;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
}

bool sgs_settle_threads(void) {
    for (int turn = 0; turn < MAX_LATE_TURNS && is_another_ready(); turn++) {
        sgs_follower_interrupt(0, 0);
        sgs_follow(pass_turn, NULL);
    }
    return !is_another_ready();
}

bool sgs_has_other_threads(void) {
    bool any = false;
    for (size_t i = 1; i < count; i++) {
        any |= threads[i].is_alive;
    }
    return any;
}

void sgs_end_other_threads(void) {
    for (size_t i = 1; i < count; i++) {
        threads[i].is_alive = false;
        threads[i].awaited = NULL;
    }
}

/* clone(flags, stack, parent's id, child's id, storage). */
static void start_thread(void) {
    size_t number = 1;
    while (number < count && threads[number].is_alive) {
        number++;
    }
    if (number == SGS_MAX_THREADS) {
        sgs_refuse("has over 1,024 threads at once");
    }
    count += number == count;
    thread *child = &threads[number];
    const uint64_t flags = SGS_TARGET(RDI), own_stack = SGS_TARGET(RSP);
    sgs_follower_start_thread(number);
    child->hooked = child->hooked ? child->hooked : sgs_hooked_calls_create();
    child->base = flags & CLONE_SETTLS ? SGS_TARGET(R8) : threads[running].base;
    child->id_to_clear = flags & CLONE_CHILD_CLEARTID ? (uint32_t *)SGS_TARGET(R10) : NULL;
    child->is_alive = true;
    if (flags & CLONE_PARENT_SETTID) {
        *(uint32_t *)SGS_TARGET(RDX) = FIRST_ID + number;
    }
    SGS_TARGET(RAX) = 0;
    SGS_TARGET(RSP) = SGS_TARGET(RSI);
    save(child);
    SGS_TARGET(RAX) = FIRST_ID + number;
    SGS_TARGET(RSP) = own_stack;
}

static uint64_t wake(const uint32_t *futex, uint64_t most) {
    uint64_t woken = 0;
    for (size_t i = 0; i < count && woken < most; i++) {
        if (threads[i].awaited == futex) {
            threads[i].awaited = NULL;
            woken++;
        }
    }
    return woken;
}

static bool serve_futex(void) {
    const uint32_t *futex = (const uint32_t *)SGS_TARGET(RDI), value = (uint32_t)SGS_TARGET(RDX);
    const int command = (int)SGS_TARGET(RSI) & FUTEX_CMD_MASK;
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
        SGS_TARGET(RAX) = wake(futex, value);
    } else if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) {
        return false;
    } else if (*futex != value) {
        SGS_TARGET(RAX) = (uint64_t)-EAGAIN;
    } else {
        SGS_TARGET(RAX) = 0;
        threads[running].awaited = futex;
        threads[running].may_time_out = SGS_TARGET(R10);
        sgs_yield();
    }
    return true;
}

static void end_thread(void) {
    thread *ended = &threads[running];
    ended->is_alive = false;
    if (ended->id_to_clear) {
        *ended->id_to_clear = 0;
        wake(ended->id_to_clear, 1);
    }
    sgs_yield();
}

bool sgs_serve_thread_call(void) {
    switch (SGS_TARGET(RAX)) {
    case CLONE3: /* The C library then turns to clone. */
        SGS_TARGET(RAX) = (uint64_t)-ENOSYS;
        return true;
    case SYS_clone:
        if (!(SGS_TARGET(RDI) & CLONE_THREAD)) {
            return false;
        }
        start_thread();
        return true;
    case SYS_futex:
        return serve_futex();
    case SYS_exit:
        end_thread();
        return true;
    case SYS_set_robust_list:
    case RSEQ:
    case SYS_sched_setaffinity:
    case SYS_sched_yield:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        SGS_TARGET(RAX) = 0;
        sgs_yield();
        return true;
    default:
        return false;
    }
}

/* NOLINTEND(performance-no-int-to-ptr) */
