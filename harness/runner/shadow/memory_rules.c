/* The rules for instructions that reach memory at several places, or at one that is worked out. */
#include "effect.h"
#include "plan.h"
#include "xsave.h"

#include <string.h>

enum { RAX = 0, RCX = 1, RSI = 6, RDI = 7 };

/* A string instruction, from its record. */
typedef struct {
    uint64_t source, destination, step, count;
    bool is_steered; /* by a secret, so that all it touches is secret */
} string_run;

static string_run string_run_of(const sgs_effect *effect, const uint64_t *record, bool has_source) {
    const sgs_string_record *seen = (const sgs_string_record *)(record + effect->word);
    const bool repeats = effect->constant;
    const int64_t moved =
        (int64_t)(effect->base == SGS_OFFSET(general[RDI]) ? seen->rdi_after - seen->rdi
                                                           : seen->rsi_after - seen->rsi);
    string_run run = {seen->rsi, seen->rdi,
                      moved < 0 ? -(uint64_t)effect->lane_bytes : effect->lane_bytes,
                      (uint64_t)(moved < 0 ? -moved : moved) / effect->lane_bytes, false};
    if (repeats && sgs_shadow->general[RCX]) {
        sgs_effect_found(SGS_FOUND_COUNT, effect);
        run.is_steered = true;
    }
    if (*sgs_word_at(effect->base) || (has_source && sgs_shadow->general[RSI]) ||
        sgs_shadow->flags & SGS_DIRECTION_FLAG) {
        sgs_effect_found(SGS_FOUND_ADDRESS, effect);
        run.is_steered = true;
    }
    return run;
}

static void taint_pointers(const sgs_effect *effect, bool has_source) {
    *sgs_word_at(effect->base) = UINT64_MAX;
    sgs_shadow->general[RSI] |= has_source ? UINT64_MAX : 0;
}

void sgs_string_copy(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    const string_run run = string_run_of(effect, record, true);
    const size_t size = run.count * effect->lane_bytes;
    const bool apart = run.destination - run.source >= size && run.source - run.destination >= size;
    if (apart && run.step == effect->lane_bytes && !run.is_steered) {
        sgs_shadow_copy(run.destination, run.source, size);
        return;
    }
    for (size_t i = 0; i < run.count; i++) {
        memset(memory, 0xff, effect->lane_bytes);
        if (!run.is_steered) {
            sgs_shadow_read(memory, run.source + i * run.step, effect->lane_bytes);
        }
        sgs_shadow_write(run.destination + i * run.step, memory, effect->lane_bytes);
    }
    if (run.is_steered) {
        taint_pointers(effect, true);
    }
}

void sgs_string_store(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)memory;
    const string_run run = string_run_of(effect, record, false);
    const uint64_t value = run.is_steered ? UINT64_MAX : sgs_shadow->general[RAX];
    if (!value && run.step == effect->lane_bytes) {
        sgs_shadow_set(run.destination, run.count * run.step, false);
        return;
    }
    for (size_t i = 0; i < run.count; i++) {
        sgs_shadow_write(run.destination + i * run.step, (const uint8_t *)&value,
                         effect->lane_bytes);
    }
    if (run.is_steered) {
        taint_pointers(effect, false);
    }
}

/* Never repeated: plan.c does not cover that. */
void sgs_string_load(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    const string_run run = string_run_of(effect, record, true);
    sgs_fill_outputs(effect, memory,
                     run.is_steered || sgs_shadow_any(run.source, effect->lane_bytes));
}

/* scas has rax as its input, and cmps has none. */
void sgs_string_compare(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    const bool has_source = effect->input_count == 0;
    const string_run run = string_run_of(effect, record, has_source);
    bool secret = run.count && sgs_any_input(effect, memory);
    for (size_t i = 0; i < run.count && !secret; i++) {
        secret = sgs_shadow_any(run.destination + i * run.step, effect->lane_bytes) ||
                 (has_source && sgs_shadow_any(run.source + i * run.step, effect->lane_bytes));
    }
    const bool may_stop_early = secret && effect->constant;
    if (may_stop_early) {
        sgs_effect_found(SGS_FOUND_COUNT, effect);
        sgs_shadow->general[RCX] = UINT64_MAX;
    }
    if (may_stop_early || run.is_steered) {
        taint_pointers(effect, has_source);
    }
    if (run.count || run.is_steered) {
        sgs_fill_outputs(effect, memory, secret || run.is_steered);
    }
}

/* bt, bts, btr and btc on memory, whose bit number, the one input, reaches any word. */
void sgs_bit_string(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    const size_t bytes = effect->inputs[0].bytes;
    const size_t unused = 64 - 8 * bytes;
    const int64_t bit = (int64_t)(record[effect->word] << unused) >> unused;
    const uint64_t address = sgs_address_of(effect, record) + ((uint64_t)(bit >> 3) & -bytes);
    const bool is_steered = sgs_any_input(effect, memory);
    if ((*sgs_word_at(effect->inputs[0].offset) << unused) >> unused >= 8 * bytes) {
        sgs_effect_found(SGS_FOUND_ADDRESS, effect);
    }
    sgs_fill_outputs(effect, memory, is_steered || sgs_shadow_any(address, bytes));
    if (is_steered && effect->constant) {
        sgs_shadow_set(address, bytes, true);
    }
}

/* The inputs of a gather or scatter are its indices, its mask and its data. */
typedef struct {
    size_t count;
    uint64_t active, steered; /* a bit for each lane */
    uint64_t addresses[16];
} lanes;

static bool has_secret(const uint8_t *bytes, size_t size) {
    return bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0;
}

static lanes lanes_of(const sgs_effect *effect, const uint64_t *record) {
    const sgs_place indices = effect->inputs[0], mask = effect->inputs[1];
    const size_t count = effect->inputs[2].bytes / effect->lane_bytes;
    const size_t index_bytes = indices.bytes / count;
    const uint8_t *index_shadow = (const uint8_t *)sgs_word_at(indices.offset);
    const uint8_t *mask_shadow = (const uint8_t *)sgs_word_at(mask.offset);
    const bool in_vector = mask.offset < SGS_OFFSET(scratch);
    const bool secret_base = *sgs_word_at(effect->base);
    lanes found = {.count = count, .active = record[effect->word]};
    for (size_t i = 0; i < count; i++) {
        const void *values = record + effect->word + 1;
        const int64_t index =
            index_bytes == 8 ? ((const int64_t *)values)[i] : ((const int32_t *)values)[i];
        found.addresses[i] = sgs_address_of(effect, record) + (uint64_t)index * effect->constant;
        const bool secret_mask = in_vector ? mask_shadow[(i + 1) * effect->lane_bytes - 1] >> 7
                                           : mask_shadow[i / 8] >> i % 8 & 1;
        const bool secret_index =
            found.active >> i & 1 && has_secret(index_shadow + i * index_bytes, index_bytes);
        if (secret_mask || secret_index) {
            sgs_effect_found(secret_mask ? SGS_FOUND_MASK : SGS_FOUND_INDEX, effect);
        }
        found.steered |= (uint64_t)(secret_base || secret_mask || secret_index) << i;
    }
    if (secret_base) {
        sgs_effect_found(SGS_FOUND_ADDRESS, effect);
    }
    return found;
}

/* The one output is the mask, which ends as zero. */
void sgs_gather(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    const lanes each = lanes_of(effect, record);
    const sgs_place data = effect->inputs[2];
    uint8_t *out = (uint8_t *)sgs_word_at(data.offset);
    for (size_t i = 0; i < each.count; i++) {
        if (each.steered >> i & 1) {
            memset(out + i * effect->lane_bytes, 0xff, effect->lane_bytes);
        } else if (each.active >> i & 1) {
            sgs_shadow_read(out + i * effect->lane_bytes, each.addresses[i], effect->lane_bytes);
        }
    }
    memset(out + data.bytes, 0, SGS_VECTOR_BYTES - data.bytes);
    sgs_fill_outputs(effect, memory, false);
}

void sgs_scatter(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    const lanes each = lanes_of(effect, record);
    const uint8_t *in = (const uint8_t *)sgs_word_at(effect->inputs[2].offset);
    for (size_t i = 0; i < each.count; i++) {
        if (each.active >> i & 1 && each.steered >> i & 1) {
            sgs_shadow_set(each.addresses[i], effect->lane_bytes, true);
        } else if (each.active >> i & 1) {
            sgs_shadow_write(each.addresses[i], in + i * effect->lane_bytes, effect->lane_bytes);
        }
    }
    sgs_fill_outputs(effect, memory, false);
}

static const struct {
    size_t offset, bytes, count, stride;
} REGISTERS_OF_PART[SGS_XSAVE_PARTS] = {
    [SGS_XMM_PART] = {SGS_OFFSET(vectors), 16, 16, SGS_VECTOR_BYTES},
    [SGS_YMM_PART] = {SGS_OFFSET(vectors) + 16, 16, 16, SGS_VECTOR_BYTES},
    [SGS_MASK_PART] = {SGS_OFFSET(masks), 8, 8, 8},
    [SGS_ZMM_PART] = {SGS_OFFSET(vectors) + 32, 32, 16, SGS_VECTOR_BYTES},
    [SGS_HIGH_ZMM_PART] = {SGS_OFFSET(vectors[16]), 64, 16, SGS_VECTOR_BYTES},
};

static void move_x87(uint64_t area, bool saves) {
    const bool secret = saves
                            ? has_secret((const uint8_t *)&sgs_shadow->x87, sizeof sgs_shadow->x87)
                            : sgs_shadow_any(area, SGS_MXCSR_AT) ||
                                  sgs_shadow_any(area + SGS_X87_AT, SGS_XMM_AT - SGS_X87_AT);
    if (saves) {
        sgs_shadow_set(area, SGS_MXCSR_AT, secret);
        sgs_shadow_set(area + SGS_X87_AT, SGS_XMM_AT - SGS_X87_AT, secret);
    } else {
        memset(&sgs_shadow->x87, secret ? 0xff : 0, sizeof sgs_shadow->x87);
    }
}

/* `constant` says whether it is an xsave, and `lane_bytes` whether it skips parts that are zero. */
static void move_state(const sgs_effect *effect, const uint64_t *record, bool saves) {
    const uint64_t area = sgs_address_of(effect, record);
    const uint64_t legacy = 1 << SGS_X87_PART | 1 << SGS_XMM_PART;
    sgs_state_record seen = {legacy, legacy, 0};
    if (effect->constant) {
        unsigned enabled, high;
        __asm__("xgetbv" : "=a"(enabled), "=d"(high) : "c"(0));
        seen = *(const sgs_state_record *)(record + effect->word);
        seen.wanted &= enabled;
        seen.present |= saves && !effect->lane_bytes ? seen.wanted : 0;
        seen.compacted = saves && !effect->control_count ? 0 : seen.compacted;
    }
    if (seen.wanted & 1 << SGS_X87_PART) {
        move_x87(area, saves);
    }
    for (size_t part = SGS_XMM_PART; part < SGS_XSAVE_PARTS; part++) {
        for (size_t i = 0; seen.wanted >> part & 1 && i < REGISTERS_OF_PART[part].count; i++) {
            const size_t bytes = REGISTERS_OF_PART[part].bytes;
            const uint64_t address = area + sgs_start_of_part(part, seen.compacted) + i * bytes;
            uint8_t *shadow = (uint8_t *)sgs_shadow + REGISTERS_OF_PART[part].offset +
                              i * REGISTERS_OF_PART[part].stride;
            /* A part that is skipped holds zeros, but they may be secret ones. */
            if (saves && (seen.present >> part & 1 || has_secret(shadow, bytes))) {
                sgs_shadow_write(address, shadow, bytes);
            } else if (!saves && seen.present >> part & 1) {
                sgs_shadow_read(shadow, address, bytes);
            } else if (!saves) {
                memset(shadow, 0, bytes);
            }
        }
    }
    if (saves) {
        sgs_shadow_write(area + SGS_MXCSR_AT, (const uint8_t *)&sgs_shadow->mxcsr, 8);
    } else {
        sgs_shadow_read((uint8_t *)&sgs_shadow->mxcsr, area + SGS_MXCSR_AT, 4);
    }
}

void sgs_save_state(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)memory;
    move_state(effect, record, true);
}

void sgs_restore_state(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)memory;
    move_state(effect, record, false);
}
