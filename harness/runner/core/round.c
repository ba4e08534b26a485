#include "round.h"
#include "convention.h"
#include "random.h"
#include "runner.h"
#include "watch.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* An output starts as this, so that one which is never written cannot agree by luck. */
enum { UNWRITTEN = 0xa5 };

sgs_buffer_place sgs_place_buffer(size_t number, size_t capacity, size_t room) {
    const char *text;
    for (size_t i = 0; (text = sgs_option("guarded_buffer", i)) != NULL; i++) {
        if (sgs_next_number(&text) == number) {
            const size_t span = room + capacity + sgs_next_number(&text);
            uint8_t *start = (uint8_t *)sgs_pages(span) + -span % (size_t)sysconf(_SC_PAGESIZE);
            return (sgs_buffer_place){start + room, -1};
        }
    }
    return (sgs_buffer_place){sgs_pages(capacity + room), 1};
}

sgs_round *sgs_round_create(const sgs_target *target) {
    sgs_round *round = sgs_pages(sizeof *round);
    round->target = target;
    round->call = target->call;
    for (size_t i = 0; i < target->buffer_count; i++) {
        const size_t capacity = target->buffers[i].capacity;
        round->buffers[i] = (sigscope_buffer){sgs_place_buffer(i, capacity, 0).bytes, capacity};
    }
    return round;
}

void sgs_round_fill(sgs_round *round, sgs_buffers which, uint64_t seed) {
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        const sgs_buffer_plan *plan = &round->target->buffers[i];
        uint8_t *bytes = round->buffers[i].bytes;
        if (sgs_among(which, i) && plan->stream) {
            /* Uniform shares are a uniform value, split afresh. */
            sgs_random_fill(bytes, plan->capacity, sgs_random_word(seed, plan->stream));
        } else if (sgs_among(which, i)) {
            memset(bytes, 0, plan->capacity);
            if (plan->content) {
                memcpy(bytes, plan->content, plan->content_bytes);
            }
        }
    }
}

void sgs_round_damage(sgs_round *round, const sgs_step *step, uint64_t seed) {
    sigscope_buffer *input = &round->buffers[step->damaged];
    const uint64_t chance = sgs_random_word(~seed, step->operation);
    if (step->damage == SGS_REPLACE) {
        sgs_random_fill(input->bytes, input->size, chance);
    } else if (step->damage == SGS_FLIP_A_BIT && input->size > 0) {
        input->bytes[chance / 8 % input->size] ^= 1U << chance % 8;
    } else if (step->damage == SGS_RESIZE && input->size > 0) {
        const uint64_t sizes[] = {1, input->size - 1, input->size + 1, 0, chance % input->size};
        input->size = sizes[seed % (sizeof sizes / sizeof *sizes)];
    }
}

void sgs_round_prepare(sgs_round *round, size_t step, uint64_t seed) {
    const sgs_step *next = &round->target->steps[step];
    round->step = next;
    round->operation = SIGSCOPE_OPERATION(next->operation);
    round->seed = seed;
    sgs_round_fill(round, next->fills, seed);
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        /* A step that has failed may have left any length. */
        if (sgs_among(next->resizes, i) ||
            round->buffers[i].size > round->target->buffers[i].capacity) {
            round->buffers[i].size = 0;
        }
    }
    sgs_round_damage(round, next, seed);
    if (next->must_agree) {
        sigscope_buffer *output = &round->buffers[next->output];
        const size_t size = round->buffers[next->original].size;
        memset(output->bytes, UNWRITTEN, size);
        output->size += sgs_among(next->resizes, next->output) ? size + 1 : 0;
    }
    sgs_random_start(sgs_random_word(seed, next->operation));
    sgs_watch(round->target->index, next->operation, seed);
}

void sgs_round_prepare_empty(sgs_round *round, size_t step) {
    round->step = &round->target->steps[step];
    round->operation = SIGSCOPE_EMPTY_CALL(round->step->operation);
    sgs_watch(round->target->index, round->step->operation, round->seed);
}

void sgs_round_call(void *argument) {
    sgs_round *round = argument;
    round->status = sgs_guarded_call(round->operation, round->buffers, round->call);
}

static const char *fault_of(const sgs_round *round) {
    const sgs_step *step = round->step;
    if (step->must_return && round->status != step->returns) {
        return "status";
    }
    if (step->must_agree) {
        const sigscope_buffer *output = &round->buffers[step->output];
        const sigscope_buffer *original = &round->buffers[step->original];
        if (output->size != original->size ||
            memcmp(output->bytes, original->bytes, original->size) != 0) {
            return "agreement";
        }
    }
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        if (round->buffers[i].size > round->target->buffers[i].capacity) {
            return "length";
        }
    }
    return NULL;
}

bool sgs_round_check(const sgs_round *round) {
    sgs_convention_require();
    const char *fault = round->step->may_fail ? NULL : fault_of(round);
    if (fault) {
        sgs_emit("\"event\":\"invalid\",\"target\":%zu,\"operation\":%u,\"seed\":%" PRIu64
                 ",\"fault\":\"%s\",\"status\":%d",
                 round->target->index, round->step->operation, round->seed, fault, round->status);
    }
    return !fault;
}

bool sgs_round_run(sgs_round *round, size_t first, size_t end, uint64_t seed) {
    for (size_t step = first; step < end; step++) {
        sgs_round_prepare(round, step, seed);
        sgs_round_call(round);
        if (!sgs_round_check(round)) {
            return false;
        }
    }
    return true;
}

void sgs_round_report_outputs(const sgs_round *round) {
    const sgs_buffers public = round->step->writes & ~round->target->secrets;
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        if (sgs_among(public ? public : round->step->writes, i)) {
            sgs_emit_bytes("output", round->buffers[i].bytes, round->buffers[i].size);
        }
    }
}

size_t sgs_saved_offset(const sgs_target *target, sgs_buffers saved, size_t buffer) {
    size_t offset = 0;
    for (size_t i = 0; i < buffer; i++) {
        offset += sgs_among(saved, i) ? target->buffers[i].capacity + sizeof(uint64_t) : 0;
    }
    return offset;
}

size_t sgs_saved_bytes(const sgs_target *target, sgs_buffers which) {
    return sgs_saved_offset(target, which, target->buffer_count);
}

void sgs_round_save(const sgs_round *round, sgs_buffers which, uint8_t *copies) {
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        if (sgs_among(which, i)) {
            const size_t capacity = round->target->buffers[i].capacity;
            memcpy(copies, round->buffers[i].bytes, capacity);
            memcpy(copies + capacity, &round->buffers[i].size, sizeof(uint64_t));
            copies += capacity + sizeof(uint64_t);
        }
    }
}

void sgs_round_restore(sgs_round *round, sgs_buffers wanted, sgs_buffers saved,
                       const uint8_t *copies) {
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        if (sgs_among(wanted & saved, i)) {
            const size_t capacity = round->target->buffers[i].capacity;
            const uint8_t *copy = copies + sgs_saved_offset(round->target, saved, i);
            memcpy(round->buffers[i].bytes, copy, capacity);
            memcpy(&round->buffers[i].size, copy + capacity, sizeof(uint64_t));
        }
    }
}
