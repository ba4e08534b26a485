#include "switches.h"
#include "detours.h"
#include "effect.h"
#include "follow.h"
#include "walk.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): tables hold addresses. */

static const uint8_t *function_at(uintptr_t address) {
    return sgs_function_at((const uint8_t *)address);
}

static bool starts_instruction(uintptr_t address) {
    const uint8_t *at = function_at(address);
    sgs_instruction each;
    while (at && (uintptr_t)at < address && sgs_decode(&each, at)) {
        at += each.is.length;
    }
    return at && (uintptr_t)at == address;
}

static bool is_taken_by_function(const sgs_jump_table *table, uintptr_t address) {
    const uint8_t *function = function_at(table->jump);
    sgs_instruction each;
    for (const uint8_t *at = function;
         at && sgs_function_at(at) == function && sgs_decode(&each, at); at += each.is.length) {
        const ZydisDecodedOperand *source = &each.operands[1];
        if (each.is.mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.base == ZYDIS_REGISTER_RIP &&
            (uintptr_t)(at + each.is.length + source->mem.disp.value) == address) {
            return true;
        }
    }
    return false;
}

static sgs_entry_verdict judge(const sgs_jump_table *table, uintptr_t entry, uintptr_t aim) {
    (void)entry;
    const uint8_t *own = function_at(table->jump), *entered = function_at(aim);
    /* gcc moves cold cases ahead of all other code. The next table is of a later function. */
    const bool is_near = entered == own || (table->start && entered < own);
    return is_near && starts_instruction(aim) ? SGS_SOUND_CASE : SGS_PAST_TABLE;
}

static const sgs_effect *last_indexed_load(const sgs_block *block) {
    const sgs_effect *effects = block->notes;
    for (size_t i = block->note_count; i-- > 0;) {
        const sgs_effect *each = &effects[i];
        if (each->has_address && each->index != SGS_OFFSET(never_secret) && each->input_count &&
            each->inputs[0].offset == SGS_IN_MEMORY) {
            return each;
        }
    }
    return NULL;
}

void sgs_note_switch(const sgs_block *block, const uint64_t *record, const uint8_t *next) {
    const sgs_effect *load = last_indexed_load(block);
    if (!load || (load->memory_bytes != sizeof(int32_t) && load->memory_bytes != sizeof(void *))) {
        return;
    }
    sgs_jump_table table = {.jump = (uintptr_t)block->last,
                            .entry = sgs_address_of(load, record),
                            .aim = (uintptr_t)next,
                            .entry_bytes = load->memory_bytes,
                            .scale = 1,
                            .is_signed = true,
                            .judge = judge,
                            .is_taken_by_function = is_taken_by_function};
    /* Offsets count from the table's start. A forced index may be too large, but is not huge. */
    table.start = sgs_base_of_table(&table);
    if (!table.start || table.entry - table.start <= sizeof(int32_t) * UINT16_MAX) {
        sgs_note_cases(&table, sgs_calls->depth);
    }
}

/* NOLINTEND(performance-no-int-to-ptr) */
