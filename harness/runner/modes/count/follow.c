/* The counter `recorder`, for the bench mode: it runs each call in the code cache, on the real CPU,
 * so the path that is counted is the one that runs. A reading holds the instructions, the system
 * calls, the bytes that repeated string instructions went through, and then the bytes, the sleep
 * and the CPU time of the system calls.
 *
 * The cache holds the registers of one thread, so the target's threads take turns in it. */
#define _GNU_SOURCE
#include "counter.h"
#include "kernel_work.h"
#include "machine.h"
#include "random.h"
#include "round.h"
#include "runner.h"
#include "stack.h"
#include "tally.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the target's registers hold addresses. */

enum { STACK_HEADROOM = 4096, THREAD_STACK_BYTES = 256 << 20, CLONE3 = 435 };
enum { REGISTER_BYTES = offsetof(sgs_machine_state, cursor) };

typedef void *thread_function(void *);

typedef struct {
    thread_function *function;
    void *argument;
} thread_start;

/* A return address that leads to no code, but back to the runner. */
static const uint8_t END_OF_CALL[1];

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_size_t other_threads;
static sgs_stack main_stack;
static struct kernel_work {
    uint64_t calls, bytes, sleep_ns, cpu_ns;
} kernel;

__attribute__((noreturn)) static void refuse(const char *why) {
    sgs_emit("\"event\":\"uncountable\",\"why\":\"%s\"", why);
    _exit(0);
}

static bool is_system_call(const uint8_t *instruction) {
    return instruction[0] == 0x0f && instruction[1] == 0x05;
}

/* Other threads use the cache meanwhile, since the call may wait for them. */
static long call_kernel(long number, const uint64_t arguments[6]) {
    uint8_t registers[REGISTER_BYTES];
    memcpy(registers, sgs_machine, sizeof registers);
    pthread_mutex_unlock(&cache_lock);
    register uint64_t r10 __asm__("r10") = arguments[3];
    register uint64_t r8 __asm__("r8") = arguments[4];
    register uint64_t r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    pthread_mutex_lock(&cache_lock);
    memcpy(sgs_machine, registers, sizeof registers);
    return number;
}

static uint64_t thread_cpu_ns(void) {
    return sgs_ns_on(CLOCK_THREAD_CPUTIME_ID);
}

static void serve_system_call(void) {
    const long number = (long)SGS_TARGET(RAX);
    if (number == SYS_clone || number == CLONE3 || number == SYS_fork || number == SYS_vfork) {
        refuse("forks, or starts a thread other than by pthread_create");
    }
    const uint64_t arguments[] = {SGS_TARGET(RDI), SGS_TARGET(RSI), SGS_TARGET(RDX),
                                  SGS_TARGET(R10), SGS_TARGET(R8),  SGS_TARGET(R9)};
    kernel.bytes += sgs_bytes_asked(number, arguments);
    const uint64_t timeout_ns = sgs_timeout_ns(number, arguments);
    const uint64_t start = thread_cpu_ns();
    const long result = call_kernel(number, arguments);
    /* What it costs threads to meet depends on the scheduler. */
    kernel.cpu_ns += number == SYS_futex || number == SYS_sched_yield ? 0 : thread_cpu_ns() - start;
    kernel.sleep_ns += sgs_timed_out(number, result) ? timeout_ns : 0;
    SGS_TARGET(RAX) = (uint64_t)result;
    sgs_machine->next += 2;
    kernel.calls++;
}

/* Ends a call that the runner made in the target's place. */
static void give_back(sgs_call_stack *calls, int result) {
    SGS_TARGET(RAX) = (uint64_t)result;
    sgs_machine->next = *(const uint8_t **)SGS_TARGET(RSP);
    SGS_TARGET(RSP) += 8;
    sgs_tally_return(calls, sgs_machine->next);
}

static void run_blocks(sgs_call_stack *calls) {
    const sgs_block *block = sgs_block_at(sgs_machine->next);
    if (!block) {
        refuse("has an instruction that Zydis does not know, or a far jump");
    }
    sgs_tally_run(calls, block);
    if (other_threads && sgs_machine->excess >= 0) { /* It may be spinning until they are done. */
        call_kernel(SYS_sched_yield, (const uint64_t[6]){0});
    }
}

/* Runs function(argument) in the cache, whose lock the caller holds. */
static void *follow(const void *function, void *argument, uint8_t *stack_end) {
    sgs_call_stack calls = {0};
    sgs_machine_reset();
    SGS_TARGET(RDI) = (uintptr_t)argument;
    SGS_TARGET(RSP) = (uintptr_t)(stack_end - STACK_HEADROOM - 8);
    *(const uint8_t **)SGS_TARGET(RSP) = END_OF_CALL;
    sgs_machine->next = function;
    while (sgs_machine->next != END_OF_CALL) {
        const void *next = sgs_machine->next;
        if (next == (const void *)randombytes) {
            give_back(&calls, randombytes((uint8_t *)SGS_TARGET(RDI), SGS_TARGET(RSI)));
        } else if (next == (const void *)pthread_create) {
            kernel.calls++;
            give_back(&calls,
                      pthread_create((pthread_t *)SGS_TARGET(RDI), (const void *)SGS_TARGET(RSI),
                                     (thread_function *)SGS_TARGET(RDX), (void *)SGS_TARGET(RCX)));
        } else if (next == (const void *)pthread_exit) {
            return (void *)SGS_TARGET(RDI);
        } else if (is_system_call(next)) {
            serve_system_call();
        } else {
            run_blocks(&calls);
        }
    }
    return (void *)SGS_TARGET(RAX);
}

static void *follow_thread(void *argument) {
    const thread_start start = *(thread_start *)argument;
    sgs_release_pages(argument, sizeof start);
    uint8_t *stack = sgs_pages(THREAD_STACK_BYTES);
    other_threads++;
    pthread_mutex_lock(&cache_lock);
    void *result = follow((const void *)start.function, start.argument, stack + THREAD_STACK_BYTES);
    pthread_mutex_unlock(&cache_lock);
    other_threads--;
    sgs_release_pages(stack, THREAD_STACK_BYTES);
    return result;
}

/* In the program itself, so that it also catches a pool of threads that the set-up starts.
 * NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_function *function,
                   void *argument) {
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    thread_start *start = sgs_pages(sizeof *start);
    *start = (thread_start){function, argument};
    return create(thread, attributes, follow_thread, start);
}

static size_t open_recorder(void) {
    main_stack = sgs_stack_create();
    sgs_blocks_open(is_system_call);
    sgs_tally_open(sgs_option("profile", 0));
    return 6;
}

static void measure_recorder(sgs_reading *reading, void (*function)(void *), void *argument) {
    const sgs_round *round = argument;
    pthread_mutex_lock(&cache_lock);
    kernel = (struct kernel_work){0};
    sgs_tally_start();
    follow((const void *)function, argument, main_stack.high);
    reading->counts[0] = sgs_tallied.instructions;
    reading->counts[1] = kernel.calls;
    reading->counts[2] = sgs_tallied.string_bytes;
    reading->counts[3] = kernel.bytes;
    reading->counts[4] = kernel.sleep_ns;
    reading->counts[5] = kernel.cpu_ns;
    if (round->operation == SIGSCOPE_OPERATION(round->step->operation)) {
        sgs_tally_report((size_t)(round->step - round->target->steps));
    }
    pthread_mutex_unlock(&cache_lock);
}

const sgs_counter sgs_counter_recorder = {"recorder", open_recorder, measure_recorder};

/* NOLINTEND(performance-no-int-to-ptr) */
