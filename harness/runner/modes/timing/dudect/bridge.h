/* The user's dudect.h, built as a library of its own because it too defines randombytes(). */
#ifndef SGS_DUDECT_BRIDGE_H
#define SGS_DUDECT_BRIDGE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t samples, slot_bytes; /* the same in every batch until the next `restart` */
    int restart;
    void (*stage)(uint8_t *slots, uint8_t *classes);
    void (*call)(const uint8_t *slot);
    void (*emit)(const char *event, const void *bytes, size_t size);
} sgs_dudect_batch;

/* Runs dudect_main() once, and returns whether it found a leak. It emits "durations" and "cuts" as
 * 64-bit integers, and "moments": for each of its tests, both classes' counts, means and sums of
 * squared deviations, as doubles. */
int sgs_dudect_run(const sgs_dudect_batch *batch);

#endif
