/* The sizes that were asked for, of the blocks that are live, and their greatest total. */
#ifndef SGS_LEDGER_H
#define SGS_LEDGER_H

#include <stddef.h>

/* Books blocks from now until sgs_ledger_close(). Older blocks never count, even when freed. */
void sgs_ledger_open(void);
/* Returns the most bytes that were held at once. */
size_t sgs_ledger_close(void);

/* Both are safe from any thread. */
void sgs_ledger_add(const void *block, size_t size);
/* Returns the block's size, or 0 if it was not booked. */
size_t sgs_ledger_remove(const void *block);

#endif
