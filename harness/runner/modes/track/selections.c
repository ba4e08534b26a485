#include "selections.h"
#include "coverage.h"
#include "detours.h"
#include "effect.h"
#include "machine.h"
#include "operands.h"
#include "record.h"
#include "truth_bits.h"
#include "turning.h"
#include "walk.h"

#include <string.h>

enum { CF = 0x1, PF = 0x4, ZF = 0x40, SF = 0x80, OF = 0x800 };
enum { IF_CARRY = 2, IF_EQUAL = 4 };

/* Any other sum with a carry is part of a long addition. */
static bool chooses_by_carry(const sgs_instruction *instruction) {
    const ZydisMnemonic name = instruction->is.mnemonic;
    const ZydisDecodedOperand *operands = instruction->operands;
    return (name == ZYDIS_MNEMONIC_SBB || name == ZYDIS_MNEMONIC_ADC) &&
           (operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ||
            sgs_is_same_register(operands, operands + 1));
}

/* Of its operand, if they may make a truth value. Or 0. */
static uint64_t bits_left_by(const sgs_instruction *instruction) {
    const ZydisMnemonic name = instruction->is.mnemonic;
    const ZydisDecodedOperand *operands = instruction->operands;
    const bool shifts = name == ZYDIS_MNEMONIC_SHR || name == ZYDIS_MNEMONIC_SAR;
    if ((!shifts && name != ZYDIS_MNEMONIC_AND) ||
        operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        return 0;
    }
    const uint64_t all = sgs_low_bits(operands[0].size), number = operands[1].imm.value.u & all;
    if (!shifts) {
        return number & (number - 1) ? 0 : number;
    }
    return number < operands[0].size ? all << number & all : 0;
}

bool sgs_is_selection(const sgs_instruction *instruction) {
    const ZydisInstructionCategory category = instruction->is.meta.category;
    return (category == ZYDIS_CATEGORY_CMOV || category == ZYDIS_CATEGORY_SETCC ||
            chooses_by_carry(instruction) || bits_left_by(instruction) ||
            sgs_selects_lanes(instruction)) &&
           sgs_may_be_forced(instruction->address);
}

static sgs_selection plan_bit(const sgs_instruction *instruction) {
    const ZydisDecodedOperand *operand = instruction->operands;
    const bool is_register = operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
    const ZydisRegister name = is_register ? operand->reg.value : ZYDIS_REGISTER_NONE;
    const bool is_high = sgs_is_high_byte(name);
    const uint64_t bits = bits_left_by(instruction);
    return (sgs_selection){
        .word = (uint16_t)(is_register ? sgs_record_register(name) : sgs_record_contents(operand)),
        .offset = (uint16_t)(sgs_place_of(operand).offset - is_high),
        .bits = bits << 8 * is_high,
        .makes_mask = sgs_shift_makes_mask(instruction->is.mnemonic == ZYDIS_MNEMONIC_SAR,
                                           (unsigned)__builtin_ctzll(bits)),
        .is_present = true};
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
    if (bits_left_by(instruction)) {
        return plan_bit(instruction);
    }
    const ZydisDecodedInstruction *is = &instruction->is;
    const uint8_t condition = chooses_by_carry(instruction) ? IF_CARRY : is->opcode & 15;
    const bool may_clamp = is->meta.category == ZYDIS_CATEGORY_CMOV && (condition & ~1) != IF_EQUAL;
    const bool is_wide = may_clamp && is->operand_width == 64;
    const uint16_t offers = is_wide ? record_offers(instruction->operands) : 0;
    return (sgs_selection){.flags = is->cpu_flags->tested & SGS_FLAGS,
                           .offers = offers,
                           .may_clamp = may_clamp,
                           .may_pick_pointer = is_wide,
                           .word = (uint16_t)sgs_record_condition(condition),
                           .condition = condition,
                           .is_present = true};
}

static uint8_t shadow_at(uint16_t offset, size_t byte, const sgs_effect *effect,
                         const uint64_t *record) {
    return offset == SGS_IN_MEMORY ? *sgs_shadow_of(sgs_address_of(effect, record) + byte)
                                   : ((const uint8_t *)sgs_shadow)[offset + byte];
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
                if (shadow_at(place.offset, at, each, record)) {
                    marked |= place.bytes == size ? (uint64_t)1 << at : UINT64_MAX;
                }
            }
        }
    }
    return marked;
}

/* A bit for each lane whose condition is marked. A scalar's one lane has them all. */
static uint64_t marked_lanes(const sgs_selection *selection, const sgs_block *block,
                             const uint64_t *record) {
    const sgs_vector_selection *vectors = &selection->of_vectors;
    if (selection->flags) {
        return -(uint64_t)((sgs_shadow->flags & selection->flags) != 0);
    }
    if (selection->bits) {
        const unsigned bit = (unsigned)__builtin_ctzll(selection->bits);
        return -(uint64_t)(shadow_at(selection->offset, bit / 8, block->notes, record) >> bit % 8 &
                           1);
    }
    return vectors->obeys_signs
               ? sgs_lanes_with_marked_signs(vectors)
               : sgs_lanes_over(vectors, marked_bytes(block, record, vectors->bytes));
}

static bool leaves_number(const sgs_selection *selection, const uint64_t *record) {
    return selection->bits &&
           !sgs_bits_to_flip(record[selection->word], selection->bits, selection->makes_mask);
}

static unsigned outcomes_in(const sgs_selection *selection, const uint64_t *record,
                            uint64_t lanes) {
    if (selection->of_vectors.lanes) {
        return sgs_outcomes_of_lanes(&selection->of_vectors, record, lanes);
    }
    const bool is_true = record[selection->word] & (selection->bits ? selection->bits : 1);
    return lanes && !leaves_number(selection, record) ? 1U << is_true : 0;
}

unsigned sgs_outcomes_of(const sgs_selection *selection, const uint64_t *record) {
    return outcomes_in(selection, record, UINT64_MAX);
}

void sgs_track_selection(sgs_selection *selection, const sgs_block *block, const uint64_t *record) {
    selection->has_run = true;
    selection->has_left_number |= leaves_number(selection, record);
    const bool awaits_secret = selection->may_clamp && !selection->has_met_secret;
    if (selection->has_left_number || (selection->outcomes == SGS_BOTH_SIDES && !awaits_secret)) {
        return;
    }
    const unsigned outcomes =
        outcomes_in(selection, record, ~marked_lanes(selection, block, record));
    selection->outcomes |= outcomes;
    selection->has_met_secret |= awaits_secret && outcomes && marked_bytes(block, record, 0);
}

static sgs_knowledge knowledge_of(const sgs_selection *selection, const sgs_block *block,
                                  const uint64_t *record) {
    if (selection->outcomes != SGS_BOTH_SIDES) {
        return SGS_NOT_KNOWN;
    }
    const uint64_t *offers = record + selection->offers;
    const bool offers_pointer = selection->may_pick_pointer && (sgs_tracker_is_address(offers[0]) ||
                                                                sgs_tracker_is_address(offers[1]));
    const bool is_clamp = selection->may_clamp && !selection->has_met_secret && !offers_pointer &&
                          marked_bytes(block, record, 0);
    return is_clamp ? SGS_KNOWN_CLAMP : SGS_KNOWN_SELECTION;
}

void sgs_scout_selection(const sgs_selection *selection, const sgs_block *block,
                         const uint64_t *record) {
    /* A secret condition makes a secret, whatever the outcome. */
    if (selection->has_left_number || (selection->has_run && !selection->outcomes)) {
        return;
    }
    const sgs_vector_selection *vectors = &selection->of_vectors;
    const unsigned steered = outcomes_in(selection, record, marked_lanes(selection, block, record));
    if (steered) {
        sgs_note_side((uintptr_t)block->address, sgs_calls->depth,
                      vectors->lanes ? vectors->bytes / vectors->element_bytes : 1,
                      knowledge_of(selection, block, record), steered);
    }
    if (sgs_is_detour() && selection->has_run &&
        sgs_outcomes_of(selection, record) & ~selection->outcomes) {
        sgs_note_untaken_side((uintptr_t)block->address);
    }
}

/* Each odd condition is the opposite of the one before. */
static bool holds(unsigned pair, uint64_t flags) {
    const bool c = flags & CF, p = flags & PF, z = flags & ZF, s = flags & SF, o = flags & OF;
    const bool outcomes[] = {o, c, z, c || z, s, p, s != o, z || s != o};
    return outcomes[pair];
}

static void reverse_bits(const sgs_selection *selection) {
    sgs_instruction next;
    sgs_decode(&next, sgs_machine->next);
    uint8_t *place = sgs_destination_of(&next);
    uint64_t operand = 0;
    memcpy(&operand, place, next.operands[0].size / 8U);
    operand ^= sgs_bits_to_flip(operand, bits_left_by(&next), selection->makes_mask);
    memcpy(place, &operand, next.operands[0].size / 8U);
}

void sgs_reverse_selection(const sgs_selection *selection, const uint8_t *start) {
    if (selection->of_vectors.lanes) {
        sgs_force_lanes(&selection->of_vectors, sgs_wanted_lanes());
        return;
    }
    if (selection->bits) {
        reverse_bits(selection);
        return;
    }
    sgs_agree_with_move(start);
    static const uint64_t CHANGES[] = {CF, SF, ZF, OF, PF, CF | ZF, SF | ZF};
    const unsigned pair = selection->condition / 2;
    const uint64_t *change = CHANGES;
    while (holds(pair, sgs_machine->flags ^ *change) == holds(pair, sgs_machine->flags)) {
        change++;
    }
    sgs_machine->flags ^= *change;
}
