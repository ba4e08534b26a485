/* The rules for instructions with at most one memory operand, and the loop that replays them. */
#include "effect.h"

#include <string.h>

typedef uint64_t pair __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t loose_word __attribute__((aligned(1), may_alias));

enum { MAX_OPERAND_BYTES = 128, FLOAT_STATUS_BITS = 0x3f };

/* By a number of bytes. */
static const uint64_t LOW[] = {0,          0xff,         0xffff,         0xffffff,
                               0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                               UINT64_MAX};

uint64_t sgs_thread_base;

static inline uint8_t *at(sgs_place place, const uint8_t *memory) {
    return place.offset == SGS_IN_MEMORY ? (uint8_t *)memory : (uint8_t *)sgs_shadow + place.offset;
}

/* For places of up to 8 bytes. Every shadow has room for a whole word. */
static inline uint64_t load(sgs_place place, const uint8_t *memory) {
    return *(const loose_word *)at(place, memory) & LOW[place.bytes];
}

static inline void store(sgs_place place, uint8_t *memory, uint64_t value) {
    loose_word *word = (loose_word *)at(place, memory);
    *word = (*word & ~LOW[place.bytes + place.cleared]) | (value & LOW[place.bytes]);
}

static inline bool is_secret(sgs_place place, const uint8_t *memory) {
    const uint8_t *bytes = at(place, memory);
    uint64_t any = 0;
    size_t i = 0;
    for (; i + 8 < place.bytes; i += 8) {
        any |= *(const loose_word *)(bytes + i);
    }
    return any | (*(const loose_word *)(bytes + i) & LOW[place.bytes - i]);
}

static inline bool any_of(const sgs_effect *effect, const uint8_t *memory, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        any |= is_secret(effect->inputs[i], memory);
    }
    return any;
}

static inline bool reads_secret_flag(const sgs_effect *effect) {
    return sgs_shadow->flags & effect->flags_read;
}

bool sgs_any_input(const sgs_effect *effect, const uint8_t *memory) {
    return reads_secret_flag(effect) || any_of(effect, memory, effect->input_count);
}

/* `secret` has the flags that depend on a secret. */
static inline void write_flags(const sgs_effect *effect, uint64_t secret) {
    const uint64_t replaced = (effect->flags_written & ~effect->flags_kept) | effect->flags_cleared;
    sgs_shadow->flags = (sgs_shadow->flags & ~replaced) | (effect->flags_written & secret);
}

static inline uint64_t all_if(bool secret) {
    return -(uint64_t)secret;
}

void sgs_fill_outputs(const sgs_effect *effect, uint8_t *memory, bool secret) {
    for (size_t i = 0; i < effect->output_count; i++) {
        const sgs_place place = effect->outputs[i];
        if (place.bytes + place.cleared <= 8) {
            store(place, memory, all_if(secret) | (place.kept ? load(place, memory) : 0));
            continue;
        }
        if (secret || !place.kept) {
            memset(at(place, memory), secret ? 0xff : 0, place.bytes);
        }
        memset(at(place, memory) + place.bytes, 0, place.cleared);
    }
    write_flags(effect, all_if(secret));
}

void sgs_mix(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)record;
    sgs_fill_outputs(effect, memory, sgs_any_input(effect, memory));
}

/* Floating point leaves its exceptions in mxcsr. */
void sgs_raises_flags(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)record;
    const bool secret = sgs_any_input(effect, memory) || sgs_shadow->mxcsr & ~FLOAT_STATUS_BITS;
    sgs_shadow->mxcsr |= secret ? FLOAT_STATUS_BITS : 0;
    sgs_fill_outputs(effect, memory, secret);
}

static inline uint64_t union_of_inputs(const sgs_effect *effect, const uint8_t *memory) {
    uint64_t secret = 0;
    for (size_t i = 0; i < effect->input_count; i++) {
        secret |= load(effect->inputs[i], memory);
    }
    return secret;
}

static inline void finish_word(const sgs_effect *effect, uint8_t *memory, uint64_t secret) {
    if (effect->output_count) {
        store(effect->outputs[0], memory, secret);
    }
    write_flags(effect, all_if(secret));
}

/* Each bit depends on that bit of each input. `constant` lacks the bits that an immediate fixes. */
void sgs_bitwise(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)record;
    finish_word(effect, memory, union_of_inputs(effect, memory) & effect->constant);
}

static inline void clear_after(sgs_place place, uint8_t *bytes) {
    for (size_t i = 0; i < place.cleared; i += sizeof(pair)) {
        *(pair *)(bytes + place.bytes + i) = (pair){0};
    }
}

/* The same for vectors, with one to three inputs. The unused ones repeat the first. */
void sgs_bitwise_words(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)record;
    const sgs_place output = effect->outputs[0];
    const uint8_t *a = at(effect->inputs[0], memory);
    const uint8_t *b = at(effect->inputs[1], memory);
    const uint8_t *c = at(effect->inputs[2], memory);
    uint8_t *out = at(output, memory);
    for (size_t i = 0; i < output.bytes; i += sizeof(pair)) {
        *(pair *)(out + i) =
            *(const pair *)(a + i) | *(const pair *)(b + i) | *(const pair *)(c + i);
    }
    clear_after(output, out);
}

/* The first 1 to 7 bytes, if each of the words keeps just those. Otherwise all. */
static uint64_t bytes_kept_by(const uint64_t *words, size_t count, uint64_t inversion) {
    const uint64_t mask = words[0] ^ inversion;
    const bool is_cut = mask && mask == LOW[__builtin_popcountll(mask) / 8] &&
                        memcmp(words, words + 1, (count - 1) * sizeof *words) == 0;
    return is_cut ? mask : UINT64_MAX;
}

/* An `and` of gathered words. Sponges gather the end of an input whole, with whatever lies past it,
 * and cut it to its length. No other mask in a register makes bits public, since it may differ in
 * an untried call. `constant` inverts the first input, and the record has both. */
void sgs_cut_words(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    const size_t count = effect->outputs[0].bytes / sizeof *record;
    uint64_t kept = UINT64_MAX;
    for (size_t i = 0; i < 2; i++) {
        if (!is_secret(effect->inputs[i], memory)) {
            kept &=
                bytes_kept_by(record + effect->word + i * count, count, i ? 0 : effect->constant);
        }
    }
    sgs_bitwise_words(effect, memory, record);
    for (size_t i = 0; i < count; i++) {
        ((loose_word *)at(effect->outputs[0], memory))[i] &= kept;
    }
}

/* Carries go one way: a bit of a sum or a product depends on the bits at and below it. */
static inline uint64_t leftward(uint64_t secret) {
    return secret | -secret;
}

void sgs_leftward(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)record;
    finish_word(effect, memory,
                leftward(union_of_inputs(effect, memory) | reads_secret_flag(effect)));
}

/* lea. The inputs are the base and the index, and `constant` is the scale. */
void sgs_scaled_sum(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)record;
    const uint64_t index = load(effect->inputs[1], memory) * effect->constant;
    store(effect->outputs[0], memory, leftward(load(effect->inputs[0], memory) | index));
}

/* Each lane depends on that lane of each input. `constant` has the top bit of each lane. */
void sgs_lanewise(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    sgs_bitwise_words(effect, memory, record);
    uint8_t *out = at(effect->outputs[0], memory);
    const uint64_t tops = effect->constant;
    for (size_t i = 0; i < effect->outputs[0].bytes; i += sizeof(pair)) {
        const pair secret = *(pair *)(out + i);
        pair any = (((secret & ~tops) + ~tops) | secret) & tops;
        if (effect->lane_bytes > 8) {
            any = (pair){any[0] | any[1], any[0] | any[1]};
        }
        *(pair *)(out + i) =
            any | (any - (any >> (effect->lane_bytes > 8 ? 63 : 8 * effect->lane_bytes - 1)));
    }
}

/* The instruction itself moves the shadow, steered by the real values of its public controls. */
void sgs_moved(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    if (any_of(effect, memory, effect->control_count)) {
        sgs_fill_outputs(effect, memory, true);
        return;
    }
    const bool any = effect->flags_written && any_of(effect, memory, effect->input_count);
    effect->stub(memory, record);
    if (effect->outputs[0].offset < SGS_OFFSET(scratch)) {
        clear_after(effect->outputs[0], at(effect->outputs[0], memory));
    }
    if (effect->flags_written) {
        const bool in_result =
            is_secret(effect->outputs[0], memory) || (any && effect->flags_kept & SGS_RESULT_FLAGS);
        write_flags(effect, (all_if(any) & ~SGS_RESULT_FLAGS) | all_if(in_result));
    }
}

static inline bool condition_held(const sgs_effect *effect, const uint64_t *record) {
    return record[effect->word] & 1;
}

/* cmov. The inputs are the old value and the new. */
void sgs_moved_if(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    const uint64_t chosen = load(effect->inputs[condition_held(effect, record)], memory);
    store(effect->outputs[0], memory, chosen | all_if(reads_secret_flag(effect)));
}

/* bsf and bsr, which leave all of their destination alone if the source is zero. */
void sgs_mix_if(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    const bool secret = sgs_any_input(effect, memory);
    if (secret) {
        *sgs_word_at(effect->outputs[0].offset) = UINT64_MAX;
    } else if (condition_held(effect, record)) {
        store(effect->outputs[0], memory, 0);
    }
    write_flags(effect, all_if(secret));
}

/* setcc. */
void sgs_lowest_bit(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)record;
    store(effect->outputs[0], memory, reads_secret_flag(effect));
}

/* From byte `constant` on. Registers 16 to 31 are left alone. */
void sgs_clear_vectors(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)memory, (void)record;
    for (size_t i = 0; i < SGS_VECTORS / 2; i++) {
        memset(sgs_shadow->vectors[i] + effect->constant, 0, SGS_VECTOR_BYTES - effect->constant);
    }
}

void sgs_uncovered(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)memory, (void)record;
    sgs_effect_found(SGS_FOUND_NOTHING, effect);
}

uint64_t sgs_address_of(const sgs_effect *effect, const uint64_t *record) {
    return (uint64_t)effect->displacement +
           (effect->address_word == SGS_NO_WORD ? 0 : record[effect->address_word]) +
           (effect->is_thread_local ? sgs_thread_base : 0);
}

static inline void apply(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    if (effect->finding && sgs_any_input(effect, memory)) {
        sgs_effect_found(effect->finding, effect);
    }
    effect->rule(effect, memory, record);
}

/* What is read or written at a secret address is secret, so a chain of look-ups shows whole. */
static void apply_with_care(const sgs_effect *effect, uint64_t address, const uint64_t *record) {
    _Alignas(64) uint8_t memory[MAX_OPERAND_BYTES] = {0};
    const bool secret_address = *sgs_word_at(effect->base) | *sgs_word_at(effect->index);
    sgs_shadow_read(memory, address, effect->memory_bytes);
    apply(effect, memory, record);
    if (secret_address) {
        sgs_effect_found(SGS_FOUND_ADDRESS, effect);
        /* It divides by what it reads, say, or jumps there. */
        if (effect->finding && sgs_any_in_memory(effect->inputs, effect->input_count)) {
            sgs_effect_found(effect->finding, effect);
        }
        sgs_fill_outputs(effect, memory, true);
        /* One finding says that the stack has a secret size. Every later access would repeat it. */
        sgs_shadow->general[4] = 0;
    }
    sgs_shadow_write(address, memory, effect->memory_bytes);
}

void sgs_replay(const sgs_effect *effects, size_t count, const uint64_t *record) {
    static uint8_t no_operand[MAX_OPERAND_BYTES];
    for (const sgs_effect *effect = effects; effect < effects + count; effect++) {
        uint8_t *memory = no_operand;
        if (effect->has_address) {
            const uint64_t address = sgs_address_of(effect, record);
            if (*sgs_word_at(effect->base) | *sgs_word_at(effect->index) ||
                effect->memory_bytes > sgs_left_in_piece(address)) {
                apply_with_care(effect, address, record);
                continue;
            }
            memory = effect->memory_bytes ? sgs_shadow_of(address) : memory;
        }
        apply(effect, memory, record);
    }
}
