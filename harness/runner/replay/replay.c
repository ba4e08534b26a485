#include "replay.h"
#include "runner.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline uint8_t *shadow_of(sgs_replay *replay, const sgs_rule_step *step) {
    const uint32_t address = (uint32_t)(replay->slots[step->a] + step->number);
    if (replay->on_access) {
        replay->on_access(address, step->size);
    }
    replay->last_access = address;
    return replay->shadow + (address & replay->address_mask);
}

/* A constant size makes each copy one instruction. */
static inline void copy(void *to, const void *from, size_t size) {
    switch (size) {
    case 1:
        memcpy(to, from, 1);
        break;
    case 4:
        memcpy(to, from, 4);
        break;
    case 8:
        memcpy(to, from, 8);
        break;
    default:
        memcpy(to, from, size);
    }
}

void sgs_replay_run(sgs_replay *replay, const sgs_rule_step *step) {
    uint64_t *const slots = replay->slots;
    for (;; step++) {
        const uint64_t a = slots[step->a];
        const uint64_t b = slots[step->b] | step->number;
        uint64_t result = 0;
        switch ((sgs_step_code)step->code) {
        case SGS_END:
            return;
        case SGS_OR:
            result = a | b;
            break;
        case SGS_AND:
            result = a & b;
            break;
        case SGS_XOR:
            result = a ^ b;
            break;
        case SGS_ADD:
            result = a + b;
            break;
        case SGS_SUB:
            result = a - b;
            break;
        case SGS_SHL:
            result = b < 64 ? a << b : 0;
            break;
        case SGS_SHR:
            result = b < 64 ? a >> b : 0;
            break;
        case SGS_SAR:
            result = (uint64_t)((int64_t)a >> (b < 64 ? b : 63));
            break;
        case SGS_ANY:
            result = a ? b : 0;
            break;
        case SGS_UPWARDS:
            result = (a | -a) & b;
            break;
        case SGS_VALUE:
            slots[step->to] = 0;
            uc_reg_read(replay->engine, (int)b, &slots[step->to]);
            continue;
        case SGS_LOAD:
            copy(&result, shadow_of(replay, step), step->size);
            break;
        case SGS_STORE:
            copy(shadow_of(replay, step), &slots[step->b], step->size);
            continue;
        case SGS_CHECK:
        case SGS_CALL:
        case SGS_UNCOVERED:
        case SGS_SELECT:
            if (a || step->code != SGS_CHECK) {
                replay->listener(step);
            }
            continue;
        }
        slots[step->to] = result;
    }
}

static bool read_all(int source, void *out, size_t size) {
    ssize_t got = 0;
    for (uint8_t *next = out; size > 0 && (got = read(source, next, size)) > 0; next += got) {
        size -= (size_t)got;
    }
    return size == 0;
}

void *sgs_replay_learn(int source, const sgs_rule_step **rules, uint32_t first, uint32_t end) {
    uint64_t size;
    uint8_t *bytes = read_all(source, &size, sizeof size) ? malloc(size + 1) : NULL;
    if (!bytes || !read_all(source, bytes, size)) {
        sgs_fail("the rules ended early");
    }
    for (const uint8_t *next = bytes; next < bytes + size;) {
        const uint32_t *head = (const uint32_t *)next;
        const sgs_rule_step *steps = (const sgs_rule_step *)(head + 2);
        if (head[0] < end && !rules[(head[0] - first) / 2]) {
            rules[(head[0] - first) / 2] = steps;
        }
        next = (const uint8_t *)(steps + head[1]);
    }
    return bytes;
}
