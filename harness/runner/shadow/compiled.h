/* Machine code that does what sgs_replay() does, for the blocks that run often. The differential
 * test holds the two to the same results. */
#ifndef SGS_COMPILED_H
#define SGS_COMPILED_H

#include "effect.h"

typedef void sgs_replayer(const uint64_t *record);

/* Not while a block is being copied. */
sgs_replayer *sgs_compile_replay(const sgs_effect *effects, size_t count);

#endif
