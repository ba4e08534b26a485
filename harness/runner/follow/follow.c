#include "follow.h"
#include "call_stack.h"
#include "machine.h"
#include "native_marks.h"
#include "random.h"
#include "rules.h"
#include "runner.h"
#include "served.h"

#include <errno.h>
#include <string.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the target's registers hold addresses. */

enum { MAX_HOOKED_CALLS = 4096, REGISTER_SLOTS = 6, STACK_HEADROOM = 4096 };

/* Return addresses that lead to no code, but back to the runner. */
static const uint8_t END_OF_CALL[1], END_OF_HOOKED_CALL[1];

typedef struct {
    sgs_call call;
    uint64_t stack_pointer, return_address;
} hooked_call;

struct sgs_hooked_calls {
    size_t count;
    hooked_call calls[MAX_HOOKED_CALLS];
};

sgs_hooked_calls *sgs_hooked;
sgs_stack sgs_followed_stack;

sgs_hooked_calls *sgs_hooked_calls_create(void) {
    return sgs_pages(sizeof(sgs_hooked_calls));
}

static bool stops_at(const uint8_t *instruction) {
    return instruction == (const uint8_t *)randombytes || sgs_is_mark(instruction) ||
           sgs_is_served(instruction) || sgs_rules_has_hook((uintptr_t)instruction) ||
           sgs_rules_has_site((uintptr_t)instruction) || sgs_follower_takes(instruction);
}

void sgs_follow_open(void) {
    sgs_followed_stack = sgs_stack_create();
    sgs_hooked = sgs_hooked_calls_create();
    sgs_calls_start_thread(0);
    sgs_blocks_open(stops_at);
}

static uint64_t *stack_top(void) {
    return (uint64_t *)SGS_TARGET(RSP);
}

static void enter_hooked_call(void) {
    const uintptr_t function = (uintptr_t)sgs_machine->next;
    hooked_call *calls = sgs_hooked->calls;
    size_t *count = &sgs_hooked->count;
    /* Calls that longjmp() has left. */
    while (*count && calls[*count - 1].stack_pointer < SGS_TARGET(RSP)) {
        --*count;
    }
    /* A loop back to the first instruction is no call, and the registers are no arguments. */
    if (*count && calls[*count - 1].call.function == function &&
        *stack_top() == (uintptr_t)END_OF_HOOKED_CALL) {
        return;
    }
    if (*count == MAX_HOOKED_CALLS) {
        sgs_refuse("nests the functions of its rules too deeply");
    }
    hooked_call *entered = &calls[(*count)++];
    *entered = (hooked_call){{function,
                              {SGS_TARGET(RDI), SGS_TARGET(RSI), SGS_TARGET(RDX), SGS_TARGET(RCX),
                               SGS_TARGET(R8), SGS_TARGET(R9)}},
                             SGS_TARGET(RSP),
                             *stack_top()};
    memcpy(entered->call.slots + REGISTER_SLOTS, stack_top() + 1,
           (SGS_ARGUMENT_SLOTS - REGISTER_SLOTS) * sizeof(uint64_t));
    *stack_top() = (uintptr_t)END_OF_HOOKED_CALL;
    sgs_rules_enter(&entered->call);
}

static void leave_hooked_call(void) {
    const hooked_call *calls = sgs_hooked->calls;
    size_t *count = &sgs_hooked->count;
    while (*count > 1 && calls[*count - 1].stack_pointer + 8 < SGS_TARGET(RSP)) {
        --*count;
    }
    const hooked_call *left = &calls[--*count];
    sgs_machine->next = (const uint8_t *)left->return_address;
    sgs_follower_interrupt(0, 0);
    sgs_rules_leave(&left->call, &SGS_TARGET(RAX));
}

void sgs_follow_return(uint64_t result) {
    SGS_TARGET(RAX) = result;
    sgs_follower_wrote(&SGS_TARGET(RAX), sizeof result);
    sgs_machine->next = (const uint8_t *)*stack_top();
    SGS_TARGET(RSP) += 8;
    sgs_calls->sum_of_returns -= (uintptr_t)sgs_machine->next;
    sgs_calls_return();
}

/* By their numbers in the x86-64 psABI's table for DWARF. */
static uint64_t *register_of_number(uint64_t number) {
    static const uint8_t FIRST_EIGHT[] = {0, 2, 1, 3, 6, 7, 5, 4};
    return &sgs_machine->registers[number < 8 ? FIRST_EIGHT[number] : number % 16];
}

/* False if the target is yet to run the instruction. */
static bool serve_stop(const uint8_t *instruction, uint64_t *system_calls) {
    if (sgs_rules_has_hook((uintptr_t)instruction)) {
        enter_hooked_call();
    }
    sgs_rules_pass_site((uintptr_t)instruction, register_of_number);
    if (instruction == (const uint8_t *)randombytes) {
        sgs_follower_interrupt(SGS_TARGET(RDI), SGS_TARGET(RSI));
        sgs_follow_return((uint64_t)randombytes((uint8_t *)SGS_TARGET(RDI), SGS_TARGET(RSI)));
    } else if (sgs_follower_takes(instruction)) {
        return sgs_follower_take(instruction);
    } else if (sgs_is_served(instruction)) {
        sgs_follower_interrupt(0, 0);
        *system_calls += sgs_serve(instruction);
    } else {
        if (sgs_is_mark(instruction)) {
            sgs_rules_mark((const sgs_mark *)SGS_TARGET(RAX), instruction);
        }
        return false;
    }
    return true;
}

uint64_t sgs_follow(void (*function)(void *), void *argument) {
    uint64_t system_calls = 0;
    int target_errno = errno; /* What the last call left. */
    sgs_hooked->count = sgs_calls->depth = sgs_calls->sum_of_returns = 0;
    sgs_machine_reset();
    SGS_TARGET(RDI) = (uintptr_t)argument;
    SGS_TARGET(RSP) = (uintptr_t)(sgs_followed_stack.high - STACK_HEADROOM - 8);
    *stack_top() = (uintptr_t)END_OF_CALL;
    sgs_machine->next = (const uint8_t *)function;
    while (sgs_machine->next != END_OF_CALL) {
        if (sgs_machine->next == END_OF_HOOKED_CALL) {
            leave_hooked_call();
            continue;
        }
        const sgs_block *block = sgs_block_at(sgs_machine->next);
        if (!block) {
            sgs_refuse("has an instruction that Zydis does not know, or a far jump");
        }
        if (!block->stops || !serve_stop(block->address, &system_calls)) {
            errno = target_errno;
            sgs_follower_run(block);
            target_errno = errno;
        }
    }
    errno = target_errno;
    return system_calls;
}

typedef struct {
    size_t index;
    const sgs_target *target;
} loading;

static void open_target(void *argument) {
    loading *job = argument;
    job->target = sgs_target_open(job->index);
}

static void set_up_target(void *argument) {
    sgs_target_set_up(((loading *)argument)->target);
}

static const sgs_target *follow_loading(void (*step)(void *), loading job) {
    sgs_is_loading = true;
    sgs_follow(step, &job);
    sgs_is_loading = false;
    /* They may have been copied before anyone knew where the rules would stop them. */
    sgs_blocks_forget();
    sgs_calls->previous = NULL;
    return job.target;
}

const sgs_target *sgs_follow_opening(size_t index) {
    const sgs_target *target = follow_loading(open_target, (loading){.index = index});
    errno = 0; /* As a program starts. */
    return target;
}

const sgs_target *sgs_follow_set_up(const sgs_target *target) {
    return follow_loading(set_up_target, (loading){.target = target});
}

/* NOLINTEND(performance-no-int-to-ptr) */
