#include "shares.h"

/* By words where it can. With `keep` false, what `out` held is never loaded: it may be the other
 * share of what comes in. */
static SGS_ALWAYS_INLINE void combine(uint8_t *out, const uint8_t *in, size_t bytes, bool keep) {
#pragma GCC unroll 4
    for (size_t words = bytes / 4; words > 0; words--, in += 4, out += 4) {
        uint32_t word, old = 0;
        memcpy(&word, in, 4);
        if (keep) {
            memcpy(&old, out, 4);
        }
        word ^= old;
        memcpy(out, &word, 4);
    }
    for (size_t rest = bytes % 4; rest > 0; rest--, in++, out++) {
        *out = keep ? *out ^ *in : *in;
    }
}

static SGS_NOINLINE void add_bytes(void *out, const void *in, size_t bytes) {
    combine(out, in, bytes, true);
}

static SGS_NOINLINE void copy_bytes(void *out, const void *in, size_t bytes) {
    combine(out, in, bytes, false);
}

void sgs_share_add(void *out, const void *in, size_t bytes) {
    SGS_APART(add_bytes(out, in, bytes));
}

void sgs_share_copy(void *out, const void *in, size_t bytes) {
    SGS_APART(copy_bytes(out, in, bytes));
}
