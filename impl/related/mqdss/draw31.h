/* Uniform elements of GF(31) from a SHAKE stream. */
#ifndef SGS_MQDSS_DRAW31_H
#define SGS_MQDSS_DRAW31_H

#include "gf31.h"
#include "hash.h"

/* Never reads more bytes than values are missing, so they can be compacted where they belong. */
static inline void sgs_gf31_draw(sgs_shake *stream, void *out, size_t count) {
    /* It counts up, since what is missing would wrap around if an audit forced a longer draw. */
    for (size_t drawn = 0; drawn < count;) {
        uint8_t *next = (uint8_t *)out + drawn;
        const size_t missing = count - drawn;
        const size_t bytes = missing < SGS_GF31_COMPACT_BYTES ? missing : SGS_GF31_COMPACT_BYTES;
        sgs_shake_squeeze(stream, next, bytes);
        drawn += sgs_gf31_compact(next, bytes);
    }
}

#endif
