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
            makes_mask_of_carry(instruction) || sgs_selects_lanes(instruction)) &&
           !sgs_is_runners(instruction->address);
}

static uint16_t record_offers(const ZydisDecodedOperand *operands) {
    const int first = sgs_record_register(operands[0].reg.value);
    if (operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
        sgs_record_register(operands[1].reg.value);
    } else {
        sgs_record_contents(&operands[1]);
    }
    return (uint16_t)first;
}

sgs_selection sgs_plan_selection(const sgs_instruction *instruction) {
    if (sgs_selects_lanes(instruction)) {
        return (sgs_selection){.of_vectors = sgs_plan_vector_selection(instruction),
                               .is_present = true};
    }
    const ZydisDecodedInstruction *is = &instruction->is;
    const uint8_t condition = makes_mask_of_carry(instruction) ? IF_CARRY : is->opcode & 15;
    const bool is_move = is->meta.category == ZYDIS_CATEGORY_CMOV;
    const bool is_wide = is_move && is->operand_width == 64;
    const uint16_t offers = is_wide ? record_offers(instruction->operands) : 0;
    return (sgs_selection){.flags = is->cpu_flags->tested & SGS_FLAGS,
                           .offers = offers,
                           .may_pick_pointer = is_wide,
                           .word = (uint16_t)sgs_record_condition(condition),
                           .condition = condition,
                           .is_present = true,
                           .is_move = is_move};
}

/* Of the inputs of the block's first instruction, without the flags: a bit for each marked byte. An
 * input of another size than this, such as a broadcast or a write mask, acts on them all. */
static uint64_t marked_bytes(const sgs_block *block, const uint64_t *record, size_t size) {
    const sgs_effect *effects = block->notes;
    uint64_t marked = 0;
    for (const sgs_effect *each = effects;
         each < effects + block->note_count && each->instruction == block->address; each++) {
        for (size_t i = 0; i < each->input_count; i++) {
            const sgs_place place = each->inputs[i];
            for (size_t at = 0; at < place.bytes; at++) {
                if (place.offset == SGS_IN_MEMORY
                        ? *sgs_shadow_of(sgs_address_of(each, record) + at)
                        : ((const uint8_t *)sgs_shadow)[place.offset + at]) {
                    marked |= place.bytes == size ? (uint64_t)1 << at : UINT64_MAX;
                }
            }
        }
    }
    return marked;
}

/* Whether the shadow marks either of the values that a cmov chooses between. */
static bool offers_marked_value(const sgs_selection *selection, const sgs_block *block,
                                const uint64_t *record) {
    return selection->is_move && marked_bytes(block, record, 0);
}

static bool offers_pointer(const sgs_selection *selection, const uint64_t *record) {
    return selection->may_pick_pointer && (sgs_tracker_is_address(record[selection->offers]) ||
                                           sgs_tracker_is_address(record[selection->offers + 1]));
}

/* A bit for each lane whose condition is marked. A scalar's one lane has them all. */
static uint64_t marked_lanes(const sgs_selection *selection, const sgs_block *block,
                             const uint64_t *record) {
    const sgs_vector_selection *vectors = &selection->of_vectors;
    if (!vectors->lanes) {
        return -(uint64_t)((sgs_shadow->flags & selection->flags) != 0);
    }
    return vectors->obeys_signs
               ? sgs_lanes_with_marked_signs(vectors)
               : sgs_lanes_over(vectors, marked_bytes(block, record, vectors->bytes));
}

static unsigned outcomes_in(const sgs_selection *selection, const uint64_t *record,
                            uint64_t lanes) {
    if (selection->of_vectors.lanes) {
        return sgs_outcomes_of_lanes(&selection->of_vectors, record, lanes);
    }
    return lanes ? 1U << (record[selection->word] & 1) : 0;
}

void sgs_track_selection(sgs_selection *selection, const sgs_block *block, const uint64_t *record) {
    selection->has_run = true;
    if (selection->outcomes == BOTH_OUTCOMES &&
        (selection->has_met_secret || !selection->is_move)) {
        return;
    }
    const unsigned outcomes =
        outcomes_in(selection, record, ~marked_lanes(selection, block, record));
    selection->outcomes |= outcomes;
    selection->has_met_secret |= outcomes && offers_marked_value(selection, block, record);
}

void sgs_scout_selection(const sgs_selection *selection, const sgs_block *block,
                         const uint64_t *record) {
    /* A secret condition makes a secret, whatever the outcome. */
    if (selection->has_run && !selection->outcomes) {
        return;
    }
    const bool is_known = selection->outcomes == BOTH_OUTCOMES;
    /* The minimum of two public counts, say. To force it would only overrun a buffer. */
    const bool is_clamp = selection->has_run && !selection->has_met_secret &&
                          !offers_pointer(selection, record) &&
                          offers_marked_value(selection, block, record);
    const unsigned steered = outcomes_in(selection, record, marked_lanes(selection, block, record));
    if (steered && !is_clamp) {
        sgs_note_side((uintptr_t)block->address, sgs_calls->depth,
                      is_known ? SGS_KNOWN_SELECTION : SGS_SELECTION, steered);
    }
    if (sgs_is_detour() && selection->has_run &&
        outcomes_in(selection, record, UINT64_MAX) & ~selection->outcomes) {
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
        sgs_force_lanes(&selection->of_vectors, sgs_wanted_side());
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
