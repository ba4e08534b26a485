/* The target's heap. The allocator runs outside the cache, and each block gets a margin.
 *
 * Bytes keep their shadow when they are freed, as they keep their values: a secret that is read
 * after its `free`, or from a new block that has not been written, is still one. */
#ifndef SGS_HEAP_H
#define SGS_HEAP_H

#include "tracker.h"

/* Before any target is loaded. */
void sgs_heap_open(void);
sgs_region sgs_heap_region(void);
/* The marked bytes of margins and of freed blocks. */
size_t sgs_heap_unowned_secrets(void);

/* No later block takes the place of one that is now live, so that the second can undo its `free`.
 */
void sgs_heap_pin(void);
void sgs_heap_revive_pinned(void);

/* These take and give the target's registers. */
void sgs_heap_lend_to_loader(uint64_t name);
uint64_t sgs_serve_malloc(uint64_t size);
uint64_t sgs_serve_calloc(uint64_t count, uint64_t size);
uint64_t sgs_serve_memalign(uint64_t alignment, uint64_t size);
uint64_t sgs_serve_posix_memalign(uint64_t out, uint64_t alignment, uint64_t size);
uint64_t sgs_serve_realloc(uint64_t address, uint64_t size);
uint64_t sgs_serve_free(uint64_t address);
uint64_t sgs_serve_usable_size(uint64_t address);

#endif
