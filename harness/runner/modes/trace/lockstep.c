#define _GNU_SOURCE
#include "lockstep.h"
#include "compare.h"
#include "machine.h"
#include "runner.h"
#include "threads.h"
#include "watch.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNK_WORDS = 1 << 16, VALUE_BYTES = 1 << 16 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
    uint64_t words[CHUNK_WORDS + SGS_MAX_RECORD_WORDS];
} chunk;

static struct {
    chunk leader, followers[SGS_MAX_FOLLOWERS];
    uint8_t value[VALUE_BYTES];
} *shared;

bool sgs_follows_history;
static const sgs_round *traced;
static chunk *own, *own_shared;
static const uint8_t *first_block;
static int to_leader = -1;

static size_t follower_count;
static sgs_rival rivals[SGS_MAX_FOLLOWERS];
static int to_follower[SGS_MAX_FOLLOWERS];
static pid_t processes[SGS_MAX_FOLLOWERS];

static bool is_leader(void) {
    return to_leader < 0;
}

void sgs_refuse(const char *why) {
    if (is_leader()) {
        sgs_emit("\"event\":\"refused\",\"why\":\"%s\",\"stack\":[%zu]", why,
                 (size_t)sgs_machine->next);
    }
    _exit(0);
}

static void wake(int socket) {
    while (send(socket, "", 1, MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
}

/* False if the other process has ended. */
static bool await(int socket) {
    char byte;
    ssize_t received;
    while ((received = recv(socket, &byte, 1, 0)) < 0 && errno == EINTR) {
    }
    return received == 1;
}

static void start_chunk(void) {
    sgs_machine->cursor = own->words;
    sgs_machine->excess = -CHUNK_WORDS;
    first_block = NULL;
}

/* A folder's links are its own two, and one for each folder in it. */
static bool has_other_threads(void) {
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;
}

uint64_t sgs_lockstep_fork(uint64_t first, size_t count) {
    if (has_other_threads()) {
        sgs_refuse("starts a thread or a process");
    }
    shared = sgs_shared_pages(sizeof *shared);
    for (follower_count = 0; follower_count < count; follower_count++) {
        const size_t i = follower_count;
        int ends[2];
        processes[i] = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
        if (processes[i] < 0) {
            sgs_fail("cannot start a process: %s", strerror(errno));
        }
        if (processes[i] == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            close(ends[0]);
            to_leader = ends[1];
            own_shared = &shared->followers[i];
            return first + i;
        }
        close(ends[1]);
        to_follower[i] = ends[0];
        rivals[i] = (sgs_rival){shared->followers[i].words, first + i, .in_step = true};
    }
    own_shared = &shared->leader;
    return 0;
}

void sgs_lockstep_start(const sgs_round *round) {
    traced = round;
    own = own_shared;
    start_chunk();
    sgs_compare_start();
}

/* Returns with every follower that is still in step waiting. The others wait for ever. */
static void judge_followers(size_t word_count) {
    bool alive[SGS_MAX_FOLLOWERS] = {false};
    for (size_t i = 0; i < follower_count; i++) {
        alive[i] = rivals[i].in_step && await(to_follower[i]);
    }
    sgs_compare(first_block, own->words, word_count, rivals, follower_count);
    for (size_t i = 0; i < follower_count; i++) {
        const chunk *theirs = &shared->followers[i];
        if (rivals[i].in_step &&
            (!alive[i] || theirs->bytes != own->bytes || theirs->size != own->size)) {
            sgs_report_difference(alive[i] ? SGS_SAW_REQUEST : SGS_SAW_DEATH, sgs_machine->next,
                                  rivals[i].secret);
            rivals[i].in_step = false;
        }
    }
}

/* The first `replayed` bytes go from the leader to the followers. */
static void meet(uint8_t *bytes, size_t size, size_t replayed) {
    if (!traced) {
        return;
    }
    const size_t word_count = (size_t)(sgs_machine->cursor - own->words);
    own->bytes = bytes;
    own->size = size;
    if (is_leader()) {
        judge_followers(word_count);
        if (replayed) {
            memcpy(shared->value, bytes, replayed);
        }
        for (size_t i = 0; i < follower_count; i++) {
            if (rivals[i].in_step) {
                wake(to_follower[i]);
            }
        }
        /* The call is known to return, from a run at full speed. */
        sgs_watch(traced->target->index, traced->step->operation, traced->seed);
    } else {
        wake(to_leader);
        if (!await(to_leader)) {
            _exit(0);
        }
        /* A constant may be declassified, and cannot be written. */
        if (replayed && memcmp(bytes, shared->value, replayed) != 0) {
            memcpy(bytes, shared->value, replayed);
        }
    }
    memset(own->words, 0, word_count * sizeof *own->words);
    start_chunk();
}

void sgs_lockstep_meet(const uint8_t *bytes, size_t size) {
    meet((uint8_t *)bytes, size, 0);
}

void sgs_lockstep_replay(uint8_t *bytes, size_t size) {
    for (; size > VALUE_BYTES; bytes += VALUE_BYTES, size -= VALUE_BYTES) {
        meet(bytes, size, VALUE_BYTES);
    }
    meet(bytes, size, size);
}

void sgs_follower_run(const sgs_block *block) {
    static chunk unread;
    if (!traced) { /* A target is being loaded, or brought up to the call. */
        own = &unread;
        start_chunk();
    }
    first_block = first_block ? first_block : block->address;
    sgs_run_in_thread(block->code);
    if (sgs_machine->excess >= 0) {
        meet(NULL, 0, 0);
        sgs_yield();
    }
}

void sgs_lockstep_finish(void) {
    meet(NULL, 0, 0);
    if (!is_leader()) {
        _exit(0);
    }
    for (size_t i = 0; i < follower_count; i++) {
        kill(processes[i], SIGKILL);
        waitpid(processes[i], NULL, 0);
        close(to_follower[i]);
    }
    munmap(shared, sizeof *shared);
    traced = NULL;
}
