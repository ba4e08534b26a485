#include "vector_selections.h"
#include "families.h"
#include "machine.h"
#include "operands.h"
#include "record.h"
#include "xsave.h"

static bool is_mask(ZydisRegister name) {
    return name >= ZYDIS_REGISTER_K0 && name <= ZYDIS_REGISTER_K7;
}

static bool is_vector(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && sgs_bits_of(operand->reg.value) >= 128;
}

static bool is_comparison(const sgs_instruction *instruction) {
    const ZydisDecodedOperand *result = instruction->operands;
    return instruction->is.operand_count && result->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           (is_vector(result) || is_mask(result->reg.value)) &&
           sgs_is_named(&instruction->is,
                        "pcmp? pcmpu? pcmpeq? pcmpgt? ptest*m? pmov?2m cmpp[sd] ");
}

static bool is_gather(const sgs_instruction *instruction) {
    return instruction->is.meta.category == ZYDIS_CATEGORY_AVX2GATHER;
}

static bool obeys_signs(const sgs_instruction *instruction) {
    return is_gather(instruction) ||
           (sgs_is_named(&instruction->is, "*maskmov* ") && is_vector(instruction->operands + 1));
}

bool sgs_selects_lanes(const sgs_instruction *instruction) {
    return is_comparison(instruction) || obeys_signs(instruction);
}

static sgs_vector_selection plan_signs(const sgs_instruction *instruction) {
    const ZydisDecodedInstruction *is = &instruction->is;
    const ZydisRegister signs = instruction->operands[1 + is_gather(instruction)].reg.value;
    const size_t element = sgs_is_named(is, "*dqu ") ? 1 : sgs_is_named(is, "*q *pd ") ? 8 : 4;
    /* Indices of 64 bits fill half as many lanes of 32. */
    const size_t lanes = is_gather(instruction) && is->opcode & 1
                             ? is->avx.vector_length / 64U
                             : sgs_bits_of(signs) / 8 / element;
    return (sgs_vector_selection){.mask_word = SGS_NO_MASK,
                                  .result_word = (int16_t)sgs_record_mask(lanes, 8 * element),
                                  .lanes = (uint8_t)lanes,
                                  .bytes = (uint8_t)(lanes * element),
                                  .element_bytes = (uint8_t)element,
                                  .obeys_signs = true,
                                  .vector = (uint8_t)ZydisRegisterGetId(signs)};
}

sgs_vector_selection sgs_plan_vector_selection(const sgs_instruction *instruction) {
    if (obeys_signs(instruction)) {
        return plan_signs(instruction);
    }
    const ZydisDecodedOperand *vector = instruction->operands;
    while (!is_vector(vector)) {
        vector++;
    }
    const size_t bytes = sgs_bits_of(vector->reg.value) / 8, element = vector->element_size / 8U;
    /* Those of a result in a vector are its bytes. */
    const size_t lanes = vector == instruction->operands ? bytes : bytes / element;
    return (sgs_vector_selection){.mask_word = (int16_t)sgs_record_mask(lanes, 0),
                                  .lanes = (uint8_t)lanes,
                                  .bytes = (uint8_t)bytes,
                                  .element_bytes = (uint8_t)element};
}

void sgs_plan_vector_result(sgs_vector_selection *selection, const sgs_instruction *instruction) {
    if (selection->obeys_signs) {
        return;
    }
    const ZydisRegister result = instruction->operands[0].reg.value;
    const bool is_legacy = instruction->is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    const bool is_wide = is_mask(result) && selection->lanes > 16;
    ZydisMnemonic move = is_wide           ? ZYDIS_MNEMONIC_KMOVQ
                         : is_mask(result) ? ZYDIS_MNEMONIC_KMOVW
                         : is_legacy       ? ZYDIS_MNEMONIC_PMOVMSKB
                                           : ZYDIS_MNEMONIC_VPMOVMSKB;
    /* A CPU may have AVX's comparisons of floats, and not AVX2's vpmovmskb. */
    if (move == ZYDIS_MNEMONIC_VPMOVMSKB && sgs_is_named(&instruction->is, "cmpp? ")) {
        move = ZYDIS_MNEMONIC_VMOVMSKPS;
        selection->lanes /= 4;
    }
    selection->result_word = (int16_t)sgs_record_result(move, is_wide ? SGS_REG(RAX) : SGS_REG(EAX),
                                                        sgs_register(result));
}

uint64_t sgs_lanes_over(const sgs_vector_selection *selection, uint64_t bytes) {
    const size_t size = selection->element_bytes, step = selection->bytes / selection->lanes;
    uint64_t lanes = 0;
    for (size_t i = 0; bytes && i < selection->lanes; i++) {
        lanes |= (uint64_t)((bytes >> (i * step & -size) & sgs_low_bits(size)) != 0) << i;
    }
    return lanes;
}

uint64_t sgs_lanes_with_marked_signs(const sgs_vector_selection *selection) {
    const uint8_t *shadow = sgs_shadow->vectors[selection->vector];
    uint64_t lanes = 0;
    for (size_t i = 0; i < selection->lanes; i++) {
        lanes |= (uint64_t)(shadow[(i + 1) * selection->element_bytes - 1] >> 7) << i;
    }
    return lanes;
}

unsigned sgs_outcomes_of_lanes(const sgs_vector_selection *selection, const uint64_t *record,
                               uint64_t lanes) {
    const uint64_t all = sgs_low_bits(selection->lanes), result = record[selection->result_word];
    const uint64_t mask = selection->mask_word == SGS_NO_MASK ? 0 : record[selection->mask_word];
    const uint64_t active = lanes & (mask & all ? mask & all : all);
    return (unsigned)((result & active) != 0) << 1 | ((~result & active) != 0);
}

/* An empty write mask is that of an earlier condition. Any other may keep to a buffer's end. */
static uint64_t true_lanes(const sgs_instruction *instruction, const uint64_t *masks,
                           size_t lanes) {
    const ZydisRegister name = instruction->is.avx.mask.reg;
    const uint64_t all = sgs_low_bits(lanes);
    const uint64_t active = name > ZYDIS_REGISTER_K0 ? masks[name - ZYDIS_REGISTER_K0] & all : 0;
    return active ? active : all;
}

static void fill_vector(const sgs_vector_selection *selection, size_t number, size_t quarters,
                        uint64_t outcomes) {
    for (size_t quarter = 0; quarter < quarters; quarter++) {
        uint8_t *bytes = sgs_saved_quarter(sgs_machine->vectors, number, quarter);
        for (size_t at = 16 * quarter; bytes && at < 16 * (quarter + 1); at++) {
            const bool is_true =
                at < selection->bytes && outcomes >> at / selection->element_bytes & 1;
            bytes[at % 16] = is_true ? 0xff : 0;
        }
        memset(sgs_shadow->vectors[number] + 16 * quarter, 0, 16);
    }
}

void sgs_force_lanes(const sgs_vector_selection *selection, uint64_t outcomes) {
    if (selection->obeys_signs) {
        fill_vector(selection, selection->vector, (selection->bytes + 15U) / 16, outcomes);
        return;
    }
    sgs_instruction instruction;
    sgs_decode(&instruction, sgs_machine->next);
    sgs_machine->next += instruction.is.length;
    const ZydisRegister result = instruction.operands[0].reg.value;
    const size_t number = (size_t)ZydisRegisterGetId(result);
    if (is_mask(result)) {
        uint64_t *masks = sgs_saved_masks(sgs_machine->vectors);
        masks[number] = outcomes & true_lanes(&instruction, masks, selection->lanes);
        sgs_shadow->masks[number] = 0;
        return;
    }
    const bool keeps_upper = instruction.is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    fill_vector(selection, number, keeps_upper ? 1 : 4, outcomes);
}
