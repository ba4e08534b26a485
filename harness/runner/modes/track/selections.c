#include "selections.h"
#include "coverage.h"
#include "detours.h"
#include "effect.h"
#include "machine.h"
#include "record.h"
#include "walk.h"

enum { CF = 0x1, PF = 0x4, ZF = 0x40, SF = 0x80, OF = 0x800 };
enum { IF_CARRY = 2, TRUE_OUTCOME = 2, BOTH_OUTCOMES = 3 };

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
            makes_mask_of_carry(instruction) || sgs_compares_vectors(instruction)) &&
           !sgs_is_runners(instruction->address);
}

sgs_selection sgs_plan_selection(const sgs_instruction *instruction) {
    if (sgs_compares_vectors(instruction)) {
        return (sgs_selection){.of_vectors = sgs_plan_vector_comparison(instruction),
                               .is_present = true};
    }
    const ZydisDecodedInstruction *is = &instruction->is;
    const uint8_t condition = makes_mask_of_carry(instruction) ? IF_CARRY : is->opcode & 15;
    return (sgs_selection){.flags = is->cpu_flags->tested & SGS_FLAGS,
                           .word = (uint16_t)sgs_record_condition(condition),
                           .condition = condition,
                           .is_present = true,
                           .is_move = is->meta.category == ZYDIS_CATEGORY_CMOV};
}

/* Of the block's first instruction, and not counting the flags. */
static bool has_marked_input(const sgs_block *block, const uint64_t *record) {
    const sgs_effect *effects = block->notes;
    bool any = false;
    for (const sgs_effect *each = effects;
         each < effects + block->note_count && each->instruction == block->address; each++) {
        for (size_t i = 0; i < each->input_count; i++) {
            const sgs_place place = each->inputs[i];
            for (size_t at = 0; at < place.bytes && !any; at++) {
                any = place.offset == SGS_IN_MEMORY
                          ? *sgs_shadow_of(sgs_address_of(each, record) + at)
                          : ((const uint8_t *)sgs_shadow)[place.offset + at];
            }
        }
    }
    return any;
}

/* Whether the shadow marks either of the values that a cmov chooses between. */
static bool offers_marked_value(const sgs_selection *selection, const sgs_block *block,
                                const uint64_t *record) {
    return selection->is_move && has_marked_input(block, record);
}

static bool has_marked_condition(const sgs_selection *selection, const sgs_block *block,
                                 const uint64_t *record) {
    return selection->of_vectors.lanes ? has_marked_input(block, record)
                                       : (sgs_shadow->flags & selection->flags) != 0;
}

static unsigned outcomes_in(const sgs_selection *selection, const uint64_t *record) {
    return selection->of_vectors.lanes ? sgs_outcomes_of_lanes(&selection->of_vectors, record)
                                       : 1U << (record[selection->word] & 1);
}

void sgs_track_selection(sgs_selection *selection, const sgs_block *block, const uint64_t *record) {
    if (selection->outcomes != BOTH_OUTCOMES && !has_marked_condition(selection, block, record)) {
        selection->outcomes |= outcomes_in(selection, record);
        selection->has_met_secret |= offers_marked_value(selection, block, record);
    }
}

void sgs_scout_selection(const sgs_selection *selection, const sgs_block *block,
                         const uint64_t *record) {
    /* A secret condition makes a secret, whatever the outcome. */
    if (!selection->outcomes || selection->outcomes == BOTH_OUTCOMES) {
        return;
    }
    /* The minimum of two public counts, say. To force it would only overrun a buffer. */
    const bool is_clamp =
        !selection->has_met_secret && offers_marked_value(selection, block, record);
    const unsigned outcomes = outcomes_in(selection, record);
    if (!is_clamp && has_marked_condition(selection, block, record)) {
        sgs_note_side((uintptr_t)block->address, sgs_calls->depth, false, outcomes & TRUE_OUTCOME);
    }
    if (outcomes != selection->outcomes && sgs_is_detour()) {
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
    if (selection->of_vectors.lanes) {
        sgs_force_lanes(&selection->of_vectors, selection->outcomes != TRUE_OUTCOME);
        return;
    }
    static const uint64_t CHANGES[] = {CF, SF, ZF, OF, PF, CF | ZF, SF | ZF};
    const unsigned pair = selection->condition / 2;
    const uint64_t *change = CHANGES;
    while (holds(pair, sgs_machine->flags ^ *change) == holds(pair, sgs_machine->flags)) {
        change++;
    }
    sgs_machine->flags ^= *change;
}
