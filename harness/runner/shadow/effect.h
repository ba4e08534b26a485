/* What an instruction does to the shadow. plan.c works it out once, when the instruction's block is
 * copied. Each run of the block leaves a record, over which the effects are then replayed. */
#ifndef SGS_EFFECT_H
#define SGS_EFFECT_H

#include "findings.h"
#include "shadow.h"

enum {
    SGS_IN_MEMORY = UINT16_MAX,
    SGS_NO_WORD = UINT16_MAX,
    SGS_MAX_INPUTS = 8,
    SGS_MAX_OUTPUTS = 4
};
/* CF, PF, AF, ZF, SF, DF and OF; and those that follow from a result alone. */
enum { SGS_FLAGS = 0xcd5, SGS_RESULT_FLAGS = 0xc4, SGS_DIRECTION_FLAG = 0x400 };

/* Bytes of a register, or the effect's memory operand. */
typedef struct {
    uint16_t offset; /* in sgs_register_shadow, or SGS_IN_MEMORY */
    uint8_t bytes;
    uint8_t cleared : 7; /* how many bytes after these a write makes zero */
    bool kept : 1;       /* a write may leave the old value */
} sgs_place;

static inline bool sgs_any_in_memory(const sgs_place *places, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        any |= places[i].offset == SGS_IN_MEMORY;
    }
    return any;
}

typedef struct sgs_effect sgs_effect;
/* `memory` is the shadow of the memory operand, and `record` is the block's. */
typedef void sgs_rule(const sgs_effect *effect, uint8_t *memory, const uint64_t *record);

struct sgs_effect {
    sgs_rule *rule;
    /* The memory operand is at `displacement` plus the record's `address_word`, if it has one. */
    int64_t displacement;
    uint16_t address_word;
    uint16_t base, index; /* the offsets of the registers that make the address */
    uint8_t memory_bytes;
    bool has_address : 1, is_thread_local : 1;
    uint8_t finding : 6; /* the sgs_finding that a secret input is, if any */
    uint16_t flags_read, flags_written, flags_cleared;
    uint16_t flags_kept; /* among the written: those that may stay as they were */
    uint8_t input_count, output_count;
    uint8_t control_count; /* the first inputs, which steer the others */
    uint8_t lane_bytes;
    uint16_t word; /* the first of the record's words that the rule itself reads */
    sgs_place outputs[SGS_MAX_OUTPUTS], inputs[SGS_MAX_INPUTS];
    union {
        uint64_t constant;
        void (*stub)(uint8_t *memory, const uint64_t *record);
        const char *name;
    };
    const uint8_t *instruction;
    const uint8_t *copy; /* in the code cache, at or just before the copy of the instruction */
};

#define SGS_OFFSET(member) ((uint16_t)offsetof(sgs_register_shadow, member))

static inline uint64_t *sgs_word_at(uint16_t offset) {
    return (uint64_t *)((uint8_t *)sgs_shadow + offset);
}

/* The base of fs, in the thread whose records are being replayed. */
extern uint64_t sgs_thread_base;

void sgs_replay(const sgs_effect *effects, size_t count, const uint64_t *record);
/* For the rules that find their own way to memory. */
uint64_t sgs_address_of(const sgs_effect *effect, const uint64_t *record);

/* The user of these effects defines it. `kind` is SGS_FOUND_NOTHING if no rule covers the
 * instruction, which the effect's `name` then names. */
void sgs_effect_found(sgs_finding kind, const sgs_effect *effect);

/* rules.c. The default is sgs_mix: if any input is secret, all outputs are. */
sgs_rule sgs_mix, sgs_bitwise, sgs_bitwise_words, sgs_leftward, sgs_scaled_sum, sgs_lanewise;
sgs_rule sgs_moved, sgs_moved_if, sgs_mix_if, sgs_lowest_bit, sgs_raises_flags;
sgs_rule sgs_cut_words, sgs_clear_vectors, sgs_uncovered;
/* memory_rules.c. */
sgs_rule sgs_string_copy, sgs_string_store, sgs_string_load, sgs_string_compare, sgs_bit_string;
sgs_rule sgs_gather, sgs_scatter, sgs_save_state, sgs_restore_state;

bool sgs_any_input(const sgs_effect *effect, const uint8_t *memory);
/* Makes every output and written flag secret, or public. */
void sgs_fill_outputs(const sgs_effect *effect, uint8_t *memory, bool secret);

#endif
