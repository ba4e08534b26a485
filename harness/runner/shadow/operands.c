#include "operands.h"
#include "families.h"
#include "record.h"
#include "runner.h"

#include <string.h>

enum { MAX_EFFECTS = 1 << 21, GENERAL_REGISTERS = 16 };

static sgs_effect *effects;
static size_t effect_count;

static sgs_block *block;
static const sgs_instruction *current;
/* Where the record has each general register's present value, so that it is recorded once. */
static uint16_t word_of[GENERAL_REGISTERS];

void sgs_effects_start(sgs_block *started) {
    effects = effects ? effects : sgs_pages(MAX_EFFECTS * sizeof *effects);
    block = started;
    block->notes = effects + effect_count;
    memset(word_of, 0xff, sizeof word_of);
}

void sgs_effects_for(const sgs_instruction *instruction) {
    current = instruction;
    sgs_record_for(block, instruction);
}

static bool is_general(ZydisRegister name) {
    return name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_R15;
}

static size_t number_of(ZydisRegister general) {
    return sgs_whole(general) - ZYDIS_REGISTER_RAX;
}

void sgs_effects_forget_written(void) {
    for (size_t i = 0; i < current->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &current->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_general(operand->reg.value) &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            word_of[number_of(operand->reg.value)] = SGS_NO_WORD;
        }
    }
    if (current->is.meta.category == ZYDIS_CATEGORY_STRINGOP) {
        memset(word_of, 0xff, sizeof word_of);
    }
}

sgs_effect *sgs_add_effect(sgs_rule *rule) {
    if (effect_count == MAX_EFFECTS) {
        sgs_fail("the tracked code has more than %d instructions", MAX_EFFECTS);
    }
    block->note_count++;
    effects[effect_count] = (sgs_effect){.rule = rule,
                                         .address_word = SGS_NO_WORD,
                                         .base = SGS_OFFSET(never_secret),
                                         .index = SGS_OFFSET(never_secret),
                                         .instruction = current->address,
                                         .copy = sgs_here()};
    return &effects[effect_count++];
}

void sgs_add_input(sgs_effect *effect, sgs_place place) {
    if (place.bytes) {
        effect->inputs[effect->input_count++] = place;
    }
}

void sgs_add_output(sgs_effect *effect, sgs_place place) {
    if (place.bytes) {
        effect->outputs[effect->output_count++] = place;
    }
}

sgs_place sgs_register_place(ZydisRegister name) {
    const uint8_t bytes = (uint8_t)(sgs_bits_of(name) / 8);
    const size_t id = (size_t)ZydisRegisterGetId(name);
    if (is_general(name)) {
        return (sgs_place){SGS_OFFSET(general) + 8 * number_of(name) + sgs_is_high_byte(name),
                           bytes, bytes == 4 ? 4 : 0};
    }
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM: {
        const bool is_legacy = current->is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
        return (sgs_place){SGS_OFFSET(vectors) + SGS_VECTOR_BYTES * id, bytes,
                           is_legacy ? 0 : SGS_VECTOR_BYTES - bytes};
    }
    case ZYDIS_REGCLASS_MASK:
        return (sgs_place){SGS_OFFSET(masks) + 8 * id, 8};
    case ZYDIS_REGCLASS_MMX:
        return (sgs_place){SGS_OFFSET(x87) + 8 * id, 8};
    default:
        return name == ZYDIS_REGISTER_MXCSR ? (sgs_place){SGS_OFFSET(mxcsr), 4} : (sgs_place){0};
    }
}

sgs_place sgs_place_of(const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        return (sgs_place){SGS_IN_MEMORY, (uint8_t)(operand->size / 8)};
    }
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? sgs_register_place(operand->reg.value)
                                                        : (sgs_place){0};
}

static bool is_x87_register(ZydisRegister name) {
    return name >= ZYDIS_REGISTER_ST0 && name <= ZYDIS_REGISTER_X87TAG;
}

bool sgs_has_known_registers(void) {
    for (size_t i = 0; i < current->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &current->operands[i];
        const ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY
                ? operand->mem.segment == ZYDIS_REGISTER_GS
                : operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !sgs_place_of(operand).bytes &&
                      class != ZYDIS_REGCLASS_FLAGS && class != ZYDIS_REGCLASS_IP &&
                      !is_x87_register(operand->reg.value) &&
                      operand->reg.value != ZYDIS_REGISTER_XCR0) {
            return false;
        }
    }
    return true;
}

static uint16_t address_register(ZydisRegister name) {
    return is_general(name) ? sgs_register_place(name).offset : SGS_OFFSET(never_secret);
}

void sgs_add_memory(sgs_effect *effect, const ZydisDecodedOperand *memory) {
    const ZydisRegister base = memory->mem.base;
    effect->has_address = true;
    effect->is_thread_local = memory->mem.segment == ZYDIS_REGISTER_FS;
    effect->memory_bytes = (uint8_t)(memory->size / 8);
    effect->base = address_register(base);
    effect->index = address_register(memory->mem.index);
    ZyanU64 fixed;
    if (ZYAN_SUCCESS(
            ZydisCalcAbsoluteAddress(&current->is, memory, (uintptr_t)current->address, &fixed))) {
        effect->displacement = (int64_t)fixed;
    } else if (is_general(memory->mem.index) || (is_general(base) && base != sgs_whole(base))) {
        effect->address_word = (uint16_t)sgs_record_address(memory);
    } else {
        effect->displacement = memory->mem.disp.value;
        if (is_general(base)) {
            uint16_t *word = &word_of[number_of(base)];
            effect->address_word = *word = *word == SGS_NO_WORD ? sgs_record_register(base) : *word;
        }
    }
}

/* A count of zero leaves the flags alone. */
static bool may_keep_flags(void) {
    const ZydisDecodedInstruction *is = &current->is;
    if (is->meta.category != ZYDIS_CATEGORY_SHIFT && is->meta.category != ZYDIS_CATEGORY_ROTATE) {
        return false;
    }
    const ZydisDecodedOperand *count = &current->operands[is->operand_count_visible - 1];
    return count->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
           count->imm.value.u % (is->operand_width == 64 ? 64 : 32) == 0 ||
           sgs_is_named(is, "rc[lr] ");
}

void sgs_add_flags(sgs_effect *effect) {
    const ZydisAccessedFlags *flags = current->is.cpu_flags;
    if (!flags) {
        return;
    }
    /* Zydis 4.0.0 has blsi clear the carry that it computes. */
    const unsigned missed = current->is.mnemonic == ZYDIS_MNEMONIC_BLSI ? ZYDIS_CPUFLAG_CF : 0;
    effect->flags_read = flags->tested & SGS_FLAGS;
    effect->flags_written = (flags->modified | flags->undefined | missed) & SGS_FLAGS;
    effect->flags_cleared = (flags->set_0 | flags->set_1) & SGS_FLAGS & ~missed;
    /* An undefined flag may keep its old value. */
    effect->flags_kept = may_keep_flags() ? effect->flags_written : flags->undefined & SGS_FLAGS;
}

static sgs_place output_of(const ZydisDecodedOperand *operand) {
    const ZydisDecodedInstruction *is = &current->is;
    sgs_place place = sgs_place_of(operand);
    const bool exchanges =
        is->meta.category == ZYDIS_CATEGORY_SEMAPHORE && is->mnemonic != ZYDIS_MNEMONIC_XADD;
    place.kept = operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE || exchanges ||
                 (sgs_is_masked(is) && place.offset == SGS_IN_MEMORY);
    if (place.kept && place.cleared && !sgs_is_vector(place)) {
        /* A write of 32 bits that does not happen does not clear the upper half. */
        place.bytes = 8;
        place.cleared = 0;
    }
    return place;
}

/* Where Zydis gives a vector a smaller size, these use its low bytes. Others may use any. */
static sgs_place narrowed(sgs_place place, const ZydisDecodedOperand *operand) {
    if (sgs_is_vector(place) && sgs_is_named(&current->is, "*s[sd] cvt* ") &&
        sgs_family_of(&current->is) >= SGS_DIVIDES) {
        place.bytes = (uint8_t)(operand->size / 8);
    }
    return place;
}

/* Zydis has these read their destination, of which they only leave the upper lanes alone. */
static bool is_read(const ZydisDecodedOperand *operand) {
    return operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
           !(operand == current->operands &&
             current->is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
             sgs_is_named(&current->is, "cvt* *sqrt?? rcp?? round?? ") &&
             current->is.meta.isa_ext != ZYDIS_ISA_EXT_X87);
}

void sgs_add_operands(sgs_effect *effect, bool with_data_inputs) {
    const ZydisDecodedInstruction *is = &current->is;
    bool uses_x87 = is->meta.isa_ext == ZYDIS_ISA_EXT_X87;
    for (size_t i = 0; i < is->operand_count; i++) {
        const ZydisDecodedOperand *operand = &current->operands[i];
        const bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            sgs_add_memory(effect, operand);
        }
        uses_x87 |=
            operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_x87_register(operand->reg.value);
        if (sgs_is_write_mask(operand) ? sgs_is_masked(is) : with_data_inputs && is_read(operand)) {
            sgs_add_input(effect, narrowed(sgs_place_of(operand), operand));
        }
        if (is_written) {
            const sgs_place place = output_of(operand);
            const bool is_legacy = is->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
            sgs_add_output(effect, is_legacy ? narrowed(place, operand) : place);
        }
    }
    if (uses_x87 && with_data_inputs) {
        const sgs_place all = {SGS_OFFSET(x87), sizeof sgs_shadow->x87, .kept = true};
        sgs_add_input(effect, all);
        sgs_add_output(effect, all);
    }
    sgs_add_flags(effect);
}
