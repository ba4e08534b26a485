/* The runner loads targets and takes raw samples. It knows no scheme and does no statistics.
 *
 * Each folder in modes/ is one program: this core, plus that folder's sgs_run_mode(). Arguments
 * are NAME=VALUE. Results are JSON objects, one a line, on the descriptor `report_fd`, so that
 * nothing a target prints can be taken for one. The last is {"event": "done"}: without it the
 * parent trusts nothing. The core needs libc alone, on x86-64 or aarch64.
 */
#ifndef SGS_RUNNER_H
#define SGS_RUNNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The mode's main function. It starts pinned to `cpu`, if given, on a large guarded stack. */
void sgs_run_mode(void);

/* The value of the index-th argument called `name`, or NULL. */
const char *sgs_option(const char *name, size_t index);
uint64_t sgs_option_u64(const char *name, uint64_t fallback);
/* Reads a number from a list of them, and steps past it and its separator. */
uint64_t sgs_next_number(const char **text);

/* Sends one result. `format` gives the members of a JSON object, without the braces. */
__attribute__((format(printf, 1, 2))) void sgs_emit(const char *format, ...);
/* Sends {"event": event, "bytes": size}, and then the bytes themselves. */
void sgs_emit_bytes(const char *event, const void *bytes, size_t size);
/* Reports a failure of the runner itself, as against one of a target, and exits. */
__attribute__((format(printf, 1, 2), noreturn)) void sgs_fail(const char *format, ...);

/* Reads exactly `size` bytes of the parent's requests. False once the parent has no more. */
bool sgs_receive(void *out, size_t size);

/* Where stacks and pages are asked for, each above the last. The kernel's own choice has a random
 * order, so code that tests two buffers for overlap would take another path in each process. */
#define SGS_STACKS_HINT ((uintptr_t)1 << 45)
#define SGS_PAGES_HINT (SGS_STACKS_HINT + ((uintptr_t)1 << 40))

/* Zeroed, page-aligned memory that is not the heap, with a guard page after its last page. */
void *sgs_pages(size_t size);
void sgs_release_pages(void *pages, size_t size);
/* Zeroed memory that later copies of the process share. */
void *sgs_shared_pages(size_t size);

/* `clock` is a clockid_t. One that does not exist reads 0. */
uint64_t sgs_ns_on(int clock);
uint64_t sgs_now_ns(void);

#endif
