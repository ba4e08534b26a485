#include "clamps.h"
#include "runner.h"

#include <unistd.h>

enum { MAX_JUMPS = 4096 };

static struct {
    size_t count;
    uintptr_t aims[MAX_JUMPS];
} *path;

static bool is_recording, is_comparing;
static size_t compared;

void sgs_clamps_open(void) {
    path = sgs_shared_pages(sizeof *path);
}

void sgs_record_path(void) {
    is_recording = true;
    path->count = 0;
}

bool sgs_is_recording_path(void) {
    return is_recording;
}

void sgs_compare_path(bool is_clamp) {
    is_comparing = is_clamp;
    compared = 0;
}

bool sgs_leaves_path(uintptr_t aim) {
    if (!is_recording) {
        is_comparing &= compared < path->count;
        return is_comparing && path->aims[compared++] != aim;
    }
    path->aims[path->count++] = aim;
    if (path->count == MAX_JUMPS) {
        _exit(0);
    }
    return false;
}
