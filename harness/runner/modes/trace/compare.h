/* Reads the first run's records, and reports where other runs differ. */
#ifndef SGS_COMPARE_H
#define SGS_COMPARE_H

#include "probes.h"

/* Another run's chunk. The words after its last record are zeros. */
typedef struct {
    const uint64_t *words;
    uint64_t secret;
    bool in_step; /* cleared when it takes another path, or dies */
} sgs_rival;

/* Starts a call's trace. */
void sgs_compare_start(void);
/* `words` are records, of which the first is of the block at `address`. */
void sgs_compare(const uint8_t *address, const uint64_t *words, size_t count, sgs_rival *rivals,
                 size_t rival_count);
/* Sends the event "difference", once for each place and stack. */
void sgs_report_difference(sgs_sight sight, const uint8_t *instruction, uint64_t secret);
/* Since sgs_compare_start(). */
uint64_t sgs_instructions_compared(void);

#endif
