#define _GNU_SOURCE
#include "kept_outputs.h"
#include "tracker.h"

#include <string.h>

/* Long and varied enough not to match by chance. The work is bounded for keys of megabytes. */
enum { WINDOW = 16, LEAST_DISTINCT_BYTES = 8 };
#define MAX_BYTES_SEARCHED ((size_t)1 << 28)

static bool is_varied(const uint8_t *window) {
    size_t distinct = 0;
    for (size_t i = 0; i < WINDOW; i++) {
        distinct += !memchr(window, window[i], i);
    }
    return distinct >= LEAST_DISTINCT_BYTES;
}

static void declassify_copies(const uint8_t *at, const uint8_t *end,
                              const sigscope_buffer *output) {
    const uint8_t *output_end = output->bytes + output->size;
    for (size_t searched = 0; at + WINDOW <= end && searched < MAX_BYTES_SEARCHED; at++) {
        if (!sgs_tracker_any_secret(at, 1) || !is_varied(at)) {
            continue;
        }
        searched += output->size;
        const uint8_t *original = memmem(output->bytes, output->size, at, WINDOW);
        for (; original && original + WINDOW <= output_end && at + WINDOW <= end &&
               memcmp(at, original, WINDOW) == 0;
             original++, at++) {
            sgs_tracker_set(at, WINDOW, false);
        }
    }
}

void sgs_declassify_kept_outputs(const sgs_round *round, const uint8_t *data, size_t size) {
    if (!sgs_tracker_any_secret(data, size)) {
        return;
    }
    for (size_t buffer = 0; buffer < round->target->buffer_count; buffer++) {
        if (sgs_among(round->step->writes & ~round->target->secrets, buffer)) {
            declassify_copies(data, data + size, &round->buffers[buffer]);
        }
    }
}
