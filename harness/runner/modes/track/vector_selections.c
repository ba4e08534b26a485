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

bool sgs_compares_vectors(const sgs_instruction *instruction) {
    const ZydisDecodedOperand *result = instruction->operands;
    return instruction->is.operand_count && result->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           (is_vector(result) || is_mask(result->reg.value)) &&
           sgs_is_named(&instruction->is,
                        "pcmp? pcmpu? pcmpeq? pcmpgt? ptest*m? pmov?2m cmpp[sd] ");
}

/* Those of a result in a vector are its bytes. */
static size_t lanes_of(const sgs_instruction *instruction) {
    const ZydisDecodedOperand *vector = instruction->operands;
    while (!is_vector(vector)) {
        vector++;
    }
    return sgs_bits_of(vector->reg.value) /
           (vector == instruction->operands ? 8 : vector->element_size);
}

sgs_vector_comparison sgs_plan_vector_comparison(const sgs_instruction *instruction) {
    const size_t lanes = lanes_of(instruction);
    return (sgs_vector_comparison){.mask_word = (int16_t)sgs_record_mask(lanes, 0),
                                   .lanes = (uint8_t)lanes};
}

void sgs_plan_vector_result(sgs_vector_comparison *comparison, const sgs_instruction *instruction) {
    const ZydisRegister result = instruction->operands[0].reg.value;
    const bool is_legacy = instruction->is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    const bool is_wide = is_mask(result) && comparison->lanes > 16;
    ZydisMnemonic move = is_wide           ? ZYDIS_MNEMONIC_KMOVQ
                         : is_mask(result) ? ZYDIS_MNEMONIC_KMOVW
                         : is_legacy       ? ZYDIS_MNEMONIC_PMOVMSKB
                                           : ZYDIS_MNEMONIC_VPMOVMSKB;
    /* A CPU may have AVX's comparisons of floats, and not AVX2's vpmovmskb. */
    if (move == ZYDIS_MNEMONIC_VPMOVMSKB && sgs_is_named(&instruction->is, "cmpp? ")) {
        move = ZYDIS_MNEMONIC_VMOVMSKPS;
        comparison->lanes /= 4;
    }
    comparison->result_word = (int16_t)sgs_record_result(
        move, is_wide ? SGS_REG(RAX) : SGS_REG(EAX), sgs_register(result));
}

unsigned sgs_outcomes_of_lanes(const sgs_vector_comparison *comparison, const uint64_t *record) {
    const uint64_t all = sgs_low_bits(comparison->lanes), result = record[comparison->result_word];
    const uint64_t active =
        comparison->mask_word == SGS_NO_MASK ? all : record[comparison->mask_word] & all;
    return (unsigned)(result != 0) << 1 | (result != active || !result);
}

/* An empty write mask is that of an earlier condition. Any other may keep to a buffer's end. */
static uint64_t true_lanes(const sgs_instruction *instruction, const uint64_t *masks,
                           size_t lanes) {
    const ZydisRegister name = instruction->is.avx.mask.reg;
    const uint64_t all = sgs_low_bits(lanes);
    const uint64_t active = name > ZYDIS_REGISTER_K0 ? masks[name - ZYDIS_REGISTER_K0] & all : 0;
    return active ? active : all;
}

void sgs_force_lanes(const sgs_vector_comparison *comparison, bool outcome) {
    sgs_instruction instruction;
    sgs_decode(&instruction, sgs_machine->next);
    sgs_machine->next += instruction.is.length;
    const ZydisRegister result = instruction.operands[0].reg.value;
    const size_t number = (size_t)ZydisRegisterGetId(result);
    if (is_mask(result)) {
        uint64_t *masks = sgs_saved_masks(sgs_machine->vectors);
        masks[number] = outcome ? true_lanes(&instruction, masks, comparison->lanes) : 0;
        sgs_shadow->masks[number] = 0;
        return;
    }
    const bool keeps_upper = instruction.is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    for (size_t quarter = 0; quarter < (keeps_upper ? 1 : 4); quarter++) {
        uint8_t *bytes = sgs_saved_quarter(sgs_machine->vectors, number, quarter);
        if (bytes) {
            memset(bytes, outcome && quarter < sgs_bits_of(result) / 128 ? 0xff : 0, 16);
        }
        memset(sgs_shadow->vectors[number] + 16 * quarter, 0, 16);
    }
}
