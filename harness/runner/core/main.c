#define _GNU_SOURCE
#include "convention.h"
#include "report.h"
#include "runner.h"
#include "stack.h"
#include "watch.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static char **arguments;

const char *sgs_option(const char *name, size_t index) {
    size_t length = strlen(name);
    for (char **argument = arguments; *argument; argument++) {
        if (strncmp(*argument, name, length) == 0 && (*argument)[length] == '=' && index-- == 0) {
            return *argument + length + 1;
        }
    }
    return NULL;
}

uint64_t sgs_option_u64(const char *name, uint64_t fallback) {
    const char *text = sgs_option(name, 0);
    return text ? strtoull(text, NULL, 10) : fallback;
}

uint64_t sgs_next_number(const char **text) {
    char *end;
    uint64_t value = strtoull(*text, &end, 10);
    *text = *end ? end + 1 : end;
    return value;
}

uint64_t sgs_ns_on(int clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t sgs_now_ns(void) {
    return sgs_ns_on(CLOCK_MONOTONIC_RAW);
}

static void pin(uint64_t cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0) {
        sgs_fail("cannot pin to CPU %d: %s", (int)cpu, strerror(errno));
    }
}

static void enter_mode(void *unused) {
    (void)unused;
    sgs_convention_start();
    sgs_run_mode();
    sgs_convention_require();
}

int main(int argc, char **argv) {
    (void)argc;
    arguments = argv + 1;
    /* A target that hangs must not outlive a killed parent, nor one that crashes leave a core. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sgs_report_open((int)sgs_option_u64("report_fd", STDOUT_FILENO));
    sgs_watch_open();
    if (sgs_option("cpu", 0)) {
        pin(sgs_option_u64("cpu", 0));
    }
    sgs_stack stack = sgs_stack_create();
    sgs_stack_run(&stack, enter_mode, NULL);
    sgs_emit("\"event\":\"done\"");
    return 0;
}
