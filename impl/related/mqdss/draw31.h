/* Uniform elements of GF(31) from a SHAKE stream. */
#ifndef SGS_MQDSS_DRAW31_H
#define SGS_MQDSS_DRAW31_H

#include "gf31.h"
#include "hash.h"

/* Never reads more bytes than values are missing, so they can be compacted where they belong. */
static inline void sgs_gf31_draw(sgs_shake *stream, void *out, size_t count) {
    uint8_t *next = out;
    while (count > 0) {
        const size_t bytes = count < SGS_GF31_COMPACT_BYTES ? count : SGS_GF31_COMPACT_BYTES;
        sgs_shake_squeeze(stream, next, bytes);
        const size_t kept = sgs_gf31_compact(next, bytes);
        next += kept;
        count -= kept;
    }
}

#endif
