/* A loaded target, and its case: the buffers, and the calls to make on them.
 * sigscope/platforms/wire.py writes each `case` argument, as these structures' numbers in order. */
#ifndef SGS_TARGET_H
#define SGS_TARGET_H

#include "entry.h"
#include "library.h"

#include <stdbool.h>

enum { SGS_MAX_BUFFERS = 64, SGS_MAX_STEPS = 16 };

/* A set of buffers: bit i stands for buffer i. */
typedef uint64_t sgs_buffers;

/* `buffer` may also be a source that is no buffer, such as the generator. */
static inline bool sgs_among(sgs_buffers set, size_t buffer) {
    return buffer < SGS_MAX_BUFFERS && (set >> buffer & 1);
}

typedef struct {
    size_t capacity;
    uint64_t stream; /* of a round's seed, that fills it; 0 for `content` and then zeros */
    size_t shares;
    size_t content_bytes;
    const uint8_t *content;
} sgs_buffer_plan;

typedef enum { SGS_INTACT, SGS_FLIP_A_BIT, SGS_REPLACE, SGS_RESIZE } sgs_damage;

typedef struct {
    unsigned operation;
    bool is_measured;
    bool may_fail;     /* in any way. Before the last step, it is one of the prelude */
    sgs_buffers fills; /* by the runner, just before the call */
    sgs_buffers reads, writes;
    sgs_buffers borrows; /* of `reads`: no arguments, but a preparation may point it to them */
    sgs_buffers resizes; /* the outputs whose size the call sets */
    bool must_return;
    int returns;
    bool must_agree;
    size_t output, original;
    sgs_damage damage;
    size_t damaged;
} sgs_step;

typedef struct {
    size_t index; /* among the `library` arguments */
    void *handle;
    sigscope_entry *call;
    sgs_buffers secrets;
    sgs_buffers contexts; /* Of those: secret only where an earlier step has left a secret. */
    size_t buffer_count, step_count;
    sgs_buffer_plan buffers[SGS_MAX_BUFFERS];
    sgs_step steps[SGS_MAX_STEPS];
} sgs_target;

/* Loads the index-th `library` with the index-th `case`, and runs its set-up. If it picks a back
 * end at run time, the event "backend" names that one. */
const sgs_target *sgs_target_load(size_t index);
/* The same in two steps, between which no other target may be loaded. */
const sgs_target *sgs_target_open(size_t index);
void sgs_target_set_up(const sgs_target *target);
bool sgs_is_failed_set_up(int status);

static inline bool sgs_is_context(const sgs_target *target, size_t source) {
    return sgs_among(target->contexts, source);
}

/* The call that an audit examines. The others lead up to it. */
static inline size_t sgs_last_step(const sgs_target *target) {
    return target->step_count - 1;
}

#endif
