/* From the operands that Zydis lists to the places and flags of an effect. */
#ifndef SGS_OPERANDS_H
#define SGS_OPERANDS_H

#include "blocks.h"
#include "effect.h"

/* The calls that follow add effects to this block. */
void sgs_effects_start(sgs_block *started);
/* And are about this instruction. */
void sgs_effects_for(const sgs_instruction *instruction);
/* After it: the registers that it wrote are no longer in the record. */
void sgs_effects_forget_written(void);

sgs_effect *sgs_add_effect(sgs_rule *rule);
void sgs_add_input(sgs_effect *effect, sgs_place place);
void sgs_add_output(sgs_effect *effect, sgs_place place);
/* Writes the code that records the address. */
void sgs_add_memory(sgs_effect *effect, const ZydisDecodedOperand *memory);
/* The flags that Zydis lists, with its omissions mended. */
void sgs_add_flags(sgs_effect *effect);
/* All of the above, for each operand. */
void sgs_add_operands(sgs_effect *effect, bool with_data_inputs);

/* Of no bytes if the register has no shadow of its own, as rip and rflags have none. */
sgs_place sgs_register_place(ZydisRegister name);
/* Of a register or memory operand. */
sgs_place sgs_place_of(const ZydisDecodedOperand *operand);
/* Whether each register of the instruction is one that the shadow accounts for. */
bool sgs_has_known_registers(void);

static inline bool sgs_is_vector(sgs_place place) {
    return place.bytes && place.offset < SGS_OFFSET(scratch);
}

static inline bool sgs_is_write_mask(const ZydisDecodedOperand *operand) {
    return operand->encoding == ZYDIS_OPERAND_ENCODING_MASK;
}

static inline bool sgs_is_masked(const ZydisDecodedInstruction *is) {
    return is->avx.mask.reg > ZYDIS_REGISTER_K0;
}

static inline bool sgs_is_same_register(const ZydisDecodedOperand *one,
                                        const ZydisDecodedOperand *other) {
    return one->type == ZYDIS_OPERAND_TYPE_REGISTER && other->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           one->reg.value == other->reg.value;
}

#endif
