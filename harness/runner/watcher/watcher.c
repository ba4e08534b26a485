/* Runs a project's build, logs the paths that it uses, and ends it before it writes to the user's.
 *
 * Usage: watcher LOG ZONE... -- COMMAND...
 *
 * A zone is a letter of enum zone and a real path. The longest that holds a file decides, or the
 * later of two, and an empty path holds all. A record is a letter of enum use, then a process id,
 * its command line and a path, each ended by a zero byte. The command line is empty if it is that
 * of the record before.
 *
 * Seccomp stops the build at the system calls that name a path, so this also sees static programs.
 * It guards against accidents, and is no sandbox. */
#define _GNU_SOURCE
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#define NUMBER_AND_ARGUMENTS(r) {(r).orig_rax, (r).rdi, (r).rsi, (r).rdx, (r).r10, (r).r8}
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#define NUMBER_AND_ARGUMENTS(r)                                                                    \
    {(r).regs[8], (r).regs[0], (r).regs[1], (r).regs[2], (r).regs[3], (r).regs[4]}
#else
#error "a project's own build runs only on x86-64 and aarch64"
#endif

enum zone {
    COPY = 'c',
    USERS = 'u',
    FREE = 'f',
    ELSEWHERE = 'o', /* what no zone holds */
    SHUT = 's',      /* a process that writes there is ended, and the build goes on */
};

enum verdict { GO_ON, END_PROCESS, END_BUILD };

enum use {
    READ = 'r',
    WRITTEN = 'w',
    ASKED = 'a',        /* whether it exists, or how old it is */
    ASKED_ITSELF = 'l', /* the same, without following a link */
    ENTERED = 'e',
    WRITTEN_ELSEWHERE = 'o',
    REFUSED = 'x',
    SHUT_OUT = 's',
    UNWATCHED = 'u', /* in place of a path, the call that failed, and why */
};

enum action { OPENS, OPENS_HOW, ASKS, ASKS_ITSELF, ENTERS, CREATES, CHANGES, CHANGES_ITSELF };

/* Newer than some C libraries, and alike on every architecture. */
enum { OPENAT2 = 437, FACCESSAT2 = 439, FCHMODAT2 = 452 };

/* Arguments count from 1, and 0 stands for none. */
static const struct call {
    unsigned number;
    enum action action;
    int folder, path, flags;
} CALLS[] = {
    {SYS_openat, OPENS, 1, 2, 3},
    {OPENAT2, OPENS_HOW, 1, 2, 3},
    {SYS_newfstatat, ASKS, 1, 2, 4},
    {SYS_statx, ASKS, 1, 2, 3},
    {SYS_faccessat, ASKS, 1, 2, 0},
    {FACCESSAT2, ASKS, 1, 2, 4},
    {SYS_chdir, ENTERS, 0, 1, 0},
    {SYS_mkdirat, CREATES, 1, 2, 0},
    {SYS_mknodat, CREATES, 1, 2, 0},
    {SYS_symlinkat, CREATES, 2, 3, 0},
    {SYS_linkat, CHANGES_ITSELF, 1, 2, 0}, /* It could then be written by its new name. */
    {SYS_linkat, CREATES, 3, 4, 0},
    {SYS_truncate, CHANGES, 0, 1, 0},
    {SYS_fchmodat, CHANGES, 1, 2, 0},
    {FCHMODAT2, CHANGES, 1, 2, 4},
    {SYS_fchownat, CHANGES, 1, 2, 5},
    {SYS_utimensat, CHANGES, 1, 2, 4},
    {SYS_unlinkat, CHANGES_ITSELF, 1, 2, 0},
    {SYS_renameat, CHANGES_ITSELF, 1, 2, 0},
    {SYS_renameat, CHANGES_ITSELF, 3, 4, 0},
    {SYS_renameat2, CHANGES_ITSELF, 1, 2, 0},
    {SYS_renameat2, CHANGES_ITSELF, 3, 4, 0},
#ifdef __x86_64__
    {SYS_open, OPENS, 0, 1, 2},
    {SYS_stat, ASKS, 0, 1, 0},
    {SYS_access, ASKS, 0, 1, 0},
    {SYS_lstat, ASKS_ITSELF, 0, 1, 0},
    {SYS_mkdir, CREATES, 0, 1, 0},
    {SYS_symlink, CREATES, 0, 2, 0},
    {SYS_link, CHANGES_ITSELF, 0, 1, 0},
    {SYS_link, CREATES, 0, 2, 0},
    {SYS_creat, CHANGES, 0, 1, 0},
    {SYS_chmod, CHANGES, 0, 1, 0},
    {SYS_chown, CHANGES, 0, 1, 0},
    {SYS_unlink, CHANGES_ITSELF, 0, 1, 0},
    {SYS_rmdir, CHANGES_ITSELF, 0, 1, 0},
    {SYS_rename, CHANGES_ITSELF, 0, 1, 0},
    {SYS_rename, CHANGES_ITSELF, 0, 2, 0},
#endif
};
enum { CALL_COUNT = sizeof CALLS / sizeof *CALLS, SHORT_PATH = 64, LONGEST_COMMAND = 2048 };

static FILE *log_file;
static char **zones;

static bool holds(const char *folder, const char *path) {
    size_t length = strlen(folder);
    return !strncmp(folder, path, length) && (path[length] == '/' || !path[length]);
}

static enum zone zone_of(const char *path) {
    const char *best = "o";
    for (char **zone = zones; *zone; zone++) {
        if (holds(*zone + 1, path) && strlen(*zone) >= strlen(best)) {
            best = *zone;
        }
    }
    return (enum zone)best[0];
}

static void record(enum use use, pid_t pid, const char *path) {
    static char last[LONGEST_COMMAND];
    char name[SHORT_PATH], command[LONGEST_COMMAND] = "";
    snprintf(name, sizeof name, "/proc/%d/cmdline", pid);
    int file = open(name, O_RDONLY);
    if (file >= 0) {
        for (ssize_t at = read(file, command, sizeof command - 1) - 1; at >= 0; at--) {
            if (!command[at]) {
                command[at] = '\n';
            }
        }
        close(file);
    }
    fprintf(log_file, "%c%d%c%s%c%s%c", use, pid, 0, strcmp(command, last) ? command : "", 0, path,
            0);
    memcpy(last, command, sizeof last);
}

static bool read_link(const char *link, char real[PATH_MAX]) {
    ssize_t length = readlink(link, real, PATH_MAX - 1);
    real[length > 0 ? length : 0] = 0;
    return length > 0;
}

/* Returns whether it exists. If not, the real path is that of what exists, and then the rest. */
static bool resolve(char *path, bool follows, char real[PATH_MAX]) {
    size_t whole = strlen(path), end = whole;
    int file = open(path, O_PATH | (follows ? 0 : O_NOFOLLOW));
    for (char *slash; file < 0 && (slash = memrchr(path, '/', end));) {
        end = (size_t)(slash - path);
        *slash = 0;
        file = open(path, O_PATH);
        *slash = '/';
    }
    real[0] = 0;
    if (file < 0) {
        return false;
    }
    char link[SHORT_PATH];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    read_link(link, real);
    close(file);
    size_t length = strlen(real);
    snprintf(real + length, PATH_MAX - length, "%s", path + end);
    return end == whole;
}

static long peek(pid_t pid, unsigned long long address) {
    errno = 0;
    long word = ptrace(PTRACE_PEEKDATA, pid, address, NULL);
    return errno ? 0 : word;
}

/* Writes the path by which we reach what the process names. Returns false if it names nothing. */
static bool path_named(pid_t pid, int folder, unsigned long long address,
                       char path[SHORT_PATH + PATH_MAX]) {
    char name[PATH_MAX] = "";
    for (size_t at = 0; at + sizeof(long) < sizeof name; at += sizeof(long)) {
        long word = peek(pid, address + at);
        memcpy(name + at, &word, sizeof word);
        if (memchr(&word, 0, sizeof word)) {
            break;
        }
    }
    if (name[0] == '/') {
        snprintf(path, SHORT_PATH + PATH_MAX, "%s", name);
    } else if (folder == AT_FDCWD) {
        snprintf(path, SHORT_PATH + PATH_MAX, "/proc/%d/cwd/%s", pid, name);
    } else {
        snprintf(path, SHORT_PATH + PATH_MAX, "/proc/%d/fd/%d/%s", pid, folder, name);
    }
    return name[0];
}

static enum use use_of(enum action action, unsigned long long flags, bool exists) {
    switch (action) {
    case OPENS:
    case OPENS_HOW:
        if (flags & O_PATH || (exists && flags & O_CREAT && flags & O_EXCL)) {
            return ASKED;
        }
        return flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) ? WRITTEN : READ;
    case ASKS:
        return flags & AT_SYMLINK_NOFOLLOW ? ASKED_ITSELF : ASKED;
    case ASKS_ITSELF:
        return ASKED_ITSELF;
    case ENTERS:
        return ENTERED;
    case CREATES:
        return exists ? ASKED : WRITTEN;
    default:
        return WRITTEN;
    }
}

static bool follows_links(enum action action, unsigned long long flags) {
    if (action == OPENS || action == OPENS_HOW) {
        return !(flags & (O_NOFOLLOW | O_EXCL));
    }
    return (action == ASKS || action == ENTERS || action == CHANGES) &&
           !(flags & AT_SYMLINK_NOFOLLOW);
}

/* Every shell asks about its own folder. */
static bool is_working_in(pid_t pid, const char *folder) {
    char link[SHORT_PATH], current[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/cwd", pid);
    return read_link(link, current) && holds(folder, current);
}

/* Of the call that the process has stopped at. */
static enum verdict inspect(pid_t pid) {
    struct user_regs_struct registers = {0};
    struct iovec room = {&registers, sizeof registers};
    if (ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &room)) {
        return GO_ON; /* It has been killed. */
    }
    const unsigned long long words[] = NUMBER_AND_ARGUMENTS(registers);
    for (const struct call *call = CALLS; call < CALLS + CALL_COUNT; call++) {
        if (call->number != (unsigned)words[0]) {
            continue;
        }
        char path[SHORT_PATH + PATH_MAX], real[PATH_MAX];
        int folder = call->folder ? (int)words[call->folder] : AT_FDCWD;
        if (!path_named(pid, folder, words[call->path], path)) {
            continue;
        }
        unsigned long long flags = call->flags ? words[call->flags] : 0;
        if (call->action == OPENS_HOW) {
            flags = (unsigned long long)peek(pid, flags);
        }
        bool exists = resolve(path, follows_links(call->action, flags), real);
        enum use use = use_of(call->action, flags, exists);
        enum zone zone = zone_of(real);
        if (zone == USERS && use == WRITTEN) {
            record(REFUSED, pid, real);
            return END_BUILD;
        }
        if (zone == SHUT && use == WRITTEN) {
            record(SHUT_OUT, pid, real[0] ? real : path);
            return END_PROCESS;
        }
        if (zone == ELSEWHERE && use == WRITTEN && real[0] == '/') {
            record(WRITTEN_ELSEWHERE, pid, real);
        }
        if ((zone == COPY || zone == USERS) && (use == READ || !is_working_in(pid, real))) {
            record(use, pid, real);
        }
    }
    return GO_ON;
}

static bool stop_at_calls(void) {
    enum { FIRST_CALL = 6, ALLOW = FIRST_CALL + CALL_COUNT, TRACE };
    struct sock_filter steps[TRACE + 1] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 0, ALLOW - 2),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        /* This is how glibc's fstat() looks. It is frequent, and names no path. */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_newfstatat, 0, 2),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[3])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, AT_EMPTY_PATH, ALLOW - FIRST_CALL, TRACE - FIRST_CALL),
        [ALLOW] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        [TRACE] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
    };
    for (int i = 0; i < CALL_COUNT; i++) {
        steps[FIRST_CALL + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
                                                             CALLS[i].number, CALL_COUNT - i, 0);
    }
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    return !prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) &&
           !prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program);
}

static int give_up(const char *call, const char *cause) {
    fprintf(log_file, "%c0%c%c%s (%s)%c", UNWATCHED, 0, 0, call, cause, 0);
    return 1;
}

static int become(char **command) {
    /* The stop lets the watcher set its options, without which the filter fails each call. */
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) || raise(SIGSTOP)) {
        return give_up("ptrace", strerror(errno));
    }
    if (!stop_at_calls()) {
        return give_up("seccomp", strerror(errno));
    }
    execvp(command[0], command);
    fprintf(stderr, "%s: %s\n", command[0], strerror(errno));
    return 127;
}

/* Returns the build's status. Whatever still runs then is killed. */
static int watch(pid_t build) {
    const long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                         PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    bool has_options = false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
        if (!WIFSTOPPED(status)) {
            if (pid != build) {
                continue;
            }
            if (!has_options && WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS) {
                return give_up("ptrace", strsignal(SIGSYS));
            }
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
        if (!has_options && ptrace(PTRACE_SETOPTIONS, pid, NULL, options)) {
            int failure = give_up("ptrace", strerror(errno));
            kill(pid, SIGKILL);
            return failure;
        }
        has_options = true;
        int event = status >> 16;
        enum verdict verdict = event == PTRACE_EVENT_SECCOMP ? inspect(pid) : GO_ON;
        if (verdict != GO_ON) {
            kill(pid, SIGKILL); /* The kernel then skips the call. */
        }
        if (verdict == END_BUILD) {
            return 1;
        }
        /* Each new process starts with a SIGSTOP that is meant for us. */
        long signal = event || WSTOPSIG(status) == SIGSTOP ? 0 : WSTOPSIG(status);
        ptrace(PTRACE_CONT, pid, NULL, signal);
    }
    return give_up("waitpid", strerror(errno));
}

int main(int count, char **words) {
    int dashes = 2;
    while (dashes < count && strcmp(words[dashes], "--") != 0) {
        dashes++;
    }
    log_file = dashes + 1 < count ? fopen(words[1], "ae") : NULL;
    if (!log_file) {
        fputs("usage: watcher LOG ZONE... -- COMMAND...\n", stderr);
        return 2;
    }
    words[dashes] = NULL;
    zones = words + 2;
    pid_t build = fork();
    int status = build < 0 ? give_up("fork", strerror(errno))
                 : build   ? watch(build)
                           : become(words + dashes + 1);
    if (fclose(log_file)) {
        perror(words[1]);
        return 2;
    }
    return status;
}
