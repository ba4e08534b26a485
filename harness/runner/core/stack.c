#define _GNU_SOURCE
#include "stack.h"
#include "marks.h"
#include "runner.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

/* Wide, because one large frame steps over a narrow guard without touching it. */
#define GUARD_BYTES ((size_t)2 << 30)
/* valgrind.h: VG_USERREQ__STACK_REGISTER, which takes the lowest and the highest address. */
#define REQUEST_STACK_REGISTER 0x1501

enum { MAX_STACKS = 4, SHARES_OF_A_LIMIT = 16 };

static uintptr_t guards[MAX_STACKS];
static size_t guard_bytes;
static size_t stack_count;

static struct {
    void (*function)(void *);
    void *argument;
} pending;

size_t sgs_reservable(size_t wanted) {
    struct rlimit limit;
    while (getrlimit(RLIMIT_AS, &limit) == 0 && wanted > limit.rlim_cur / SHARES_OF_A_LIMIT) {
        wanted /= 2;
    }
    return wanted;
}

sgs_stack sgs_stack_create(void) {
    if (stack_count == MAX_STACKS) {
        sgs_fail("more than %d stacks", MAX_STACKS);
    }
    const size_t stack_bytes = sgs_reservable(SGS_STACK_BYTES);
    guard_bytes = sgs_reservable(GUARD_BYTES);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    void *hint = (void *)(SGS_STACKS_HINT + stack_count * (guard_bytes + stack_bytes));
    uint8_t *guard = mmap(hint, guard_bytes + stack_bytes, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    /* Mapped anew, as memcheck would take seconds over an mprotect() of this size. */
    if (guard == MAP_FAILED ||
        mmap(guard + guard_bytes, stack_bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED) {
        sgs_fail("cannot reserve %zu MiB for a stack: %s. Raise `ulimit -v` if it is set",
                 (guard_bytes + stack_bytes) >> 20, strerror(errno));
    }
    sgs_stack stack = {guard + guard_bytes, guard + guard_bytes + stack_bytes};
    /* An ordinary stack has small pages, and huge ones would blur how deep a call went. */
    madvise(stack.low, stack_bytes, MADV_NOHUGEPAGE);
    sigscope_mark(REQUEST_STACK_REGISTER, stack.low, (uintptr_t)stack.high - 1, "", "", 0);
    guards[stack_count++] = (uintptr_t)guard;
    return stack;
}

static void call_pending(void) {
    pending.function(pending.argument);
}

void sgs_stack_run(const sgs_stack *stack, void (*function)(void *), void *argument) {
    ucontext_t caller;
    ucontext_t callee;
    getcontext(&callee);
    callee.uc_stack.ss_sp = stack->low;
    callee.uc_stack.ss_size = (size_t)(stack->high - stack->low);
    callee.uc_link = &caller;
    pending.function = function;
    pending.argument = argument;
    makecontext(&callee, call_pending, 0);
    swapcontext(&caller, &callee);
}

bool sgs_stack_is_guard(const void *address) {
    for (size_t i = 0; i < stack_count; i++) {
        if ((uintptr_t)address - guards[i] < guard_bytes) {
            return true;
        }
    }
    return false;
}
