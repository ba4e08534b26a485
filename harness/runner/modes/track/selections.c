#include "selections.h"
#include "coverage.h"
#include "detours.h"
#include "effect.h"
#include "machine.h"
#include "record.h"
#include "walk.h"

enum { CF = 0x1, PF = 0x4, ZF = 0x40, SF = 0x80, OF = 0x800 };
enum { IF_CARRY = 2, BOTH_OUTCOMES = 3 };

static bool makes_mask_of_carry(const sgs_instruction *instruction) {
    const ZydisDecodedOperand *operands = instruction->operands;
    return instruction->is.mnemonic == ZYDIS_MNEMONIC_SBB &&
           operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[0].reg.value == operands[1].reg.value;
}

bool sgs_is_selection(const sgs_instruction *instruction) {
    const ZydisInstructionCategory category = instruction->is.meta.category;
    return (category == ZYDIS_CATEGORY_CMOV || category == ZYDIS_CATEGORY_SETCC ||
            makes_mask_of_carry(instruction)) &&
           !sgs_is_runners(instruction->address);
}

sgs_selection sgs_plan_selection(const sgs_instruction *instruction) {
    const ZydisDecodedInstruction *is = &instruction->is;
    const uint8_t condition = makes_mask_of_carry(instruction) ? IF_CARRY : is->opcode & 15;
    return (sgs_selection){.flags = is->cpu_flags->tested & SGS_FLAGS,
                           .word = (uint16_t)sgs_record_condition(condition),
                           .condition = condition,
                           .is_move = is->meta.category == ZYDIS_CATEGORY_CMOV};
}

/* Whether the shadow marks either of the values that a cmov chooses between. */
static bool offers_marked_value(const sgs_selection *selection, const sgs_block *block,
                                const uint64_t *record) {
    const sgs_effect *move = block->notes;
    bool any = false;
    for (size_t i = 0; selection->is_move && i < move->input_count; i++) {
        const sgs_place place = move->inputs[i];
        any |= place.offset == SGS_IN_MEMORY
                   ? sgs_shadow_any(sgs_address_of(move, record), place.bytes)
                   : (*sgs_word_at(place.offset) & sgs_low_bits(8UL * place.bytes)) != 0;
    }
    return any;
}

void sgs_track_selection(sgs_selection *selection, const sgs_block *block, const uint64_t *record) {
    if (selection->outcomes != BOTH_OUTCOMES && !(sgs_shadow->flags & selection->flags)) {
        selection->outcomes |= 1 << (record[selection->word] & 1);
        selection->has_met_secret |= offers_marked_value(selection, block, record);
    }
}

void sgs_scout_selection(const sgs_selection *selection, const sgs_block *block,
                         const uint64_t *record) {
    /* Secret flags make a secret, whatever the outcome. */
    const bool is_one_sided = selection->outcomes && selection->outcomes != BOTH_OUTCOMES;
    /* The minimum of two public counts, say. To force it would only overrun a buffer. */
    const bool is_clamp =
        !selection->has_met_secret && offers_marked_value(selection, block, record);
    const bool outcome = record[selection->word] & 1;
    if (is_one_sided && !is_clamp && sgs_shadow->flags & selection->flags) {
        sgs_note_side((uintptr_t)block->address, sgs_calls->depth, false, outcome);
    }
    if (selection->outcomes == 1 << !outcome && sgs_is_detour()) {
        sgs_note_untaken_side((uintptr_t)block->address);
    }
}

/* Each odd condition is the opposite of the one before. */
static bool holds(unsigned pair, uint64_t flags) {
    const bool c = flags & CF, p = flags & PF, z = flags & ZF, s = flags & SF, o = flags & OF;
    const bool outcomes[] = {o, c, z, c || z, s, p, s != o, z || s != o};
    return outcomes[pair];
}

void sgs_reverse_selection(const sgs_selection *selection) {
    static const uint64_t CHANGES[] = {CF, SF, ZF, OF, PF, CF | ZF, SF | ZF};
    const unsigned pair = selection->condition / 2;
    const uint64_t *change = CHANGES;
    while (holds(pair, sgs_machine->flags ^ *change) == holds(pair, sgs_machine->flags)) {
        change++;
    }
    sgs_machine->flags ^= *change;
}
