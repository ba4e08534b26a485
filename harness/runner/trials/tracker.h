/* What a platform gives trials/driver.c: a way to run a target while following its secrets.
 *
 * Without `tracks`, the search for paths is running. Nothing need then be secret, and speed counts.
 * Reports of code are in addresses that sgs_report_objects() explains. */
#ifndef SGS_TRACKER_H
#define SGS_TRACKER_H

#include "round.h"

enum { SGS_SHOWN_DEPTH = 48 };

void sgs_tracker_open(bool tracks);
/* They do what sgs_target_open() and sgs_target_set_up() do, and follow the secrets drawn there.
 * The second returns its instructions. */
const sgs_target *sgs_tracker_load(size_t index);
uint64_t sgs_tracker_set_up(const sgs_target *target);
/* Undoes what the last target has done since it was loaded, beyond the memory that it had then.
 * False if it cannot. */
bool sgs_tracker_rewind(void);

/* Does what sgs_round_call() does, and returns the instructions that it took. The registers
 * start public. Memory stays as it was, and so does the stack unless this is a scout.
 * Only an `audited` call reaches code, and has findings beyond those of sgs_prepares_state. Marks
 * go to sgs_rules_mark(). After `limit` instructions, unless that is 0, or at what it cannot
 * follow, it ends the runner with the event "refused": `why` and `stack`. It keeps detours.h
 * informed, and makes the turns that it asks for.
 */
uint64_t sgs_tracker_call(sgs_round *round, bool audited, uint64_t limit);

void sgs_tracker_set(const void *bytes, size_t size, bool secret);
bool sgs_tracker_any_secret(const void *bytes, size_t size);
/* Makes all memory public. */
void sgs_tracker_forget(void);
/* The calls in progress, innermost first. Returns how many it stored. */
size_t sgs_tracker_callers(uintptr_t callers[SGS_SHOWN_DEPTH]);

typedef struct {
    uint8_t *bytes;
    size_t size;
    bool is_heap;
} sgs_region;

/* Where the target may keep a state, in an order that holds. Returns how many it stored. */
size_t sgs_tracker_regions(sgs_region *regions, size_t most);
/* The size that a region of the heap has now. It may have shrunk, or been freed. */
size_t sgs_tracker_heap_left(const uint8_t *start);
/* Visits each live block of the heap. */
typedef void sgs_block_visitor(const uint8_t *block, size_t size);
void sgs_tracker_each_block(sgs_block_visitor *visit);
/* False for a block of the loader's, such as its list of libraries. */
bool sgs_tracker_is_targets(const uint8_t *block);
/* The secret bytes in any memory that the target owns, but its stack and the round's. */
size_t sgs_tracker_kept_secrets(const sgs_round *round);

/* Whether the target has reached code of its own that sgs_tracker_report_reached() has not sent. */
bool sgs_tracker_has_news(void);
/* Sends that code as an event "reached", whose bytes are pairs of 64-bit words: start and end. */
void sgs_tracker_report_reached(void);
/* Its last word. It may send "unreached", the code that what was reached could go on to, in the
 * form of "reached"; "asked_cpu" if the target asked what the CPU can do; and "limit", whose bytes
 * are a sentence for the list of what a pass did not examine. */
void sgs_tracker_close(void);

#endif
