#include "sides.h"
#include "comparisons.h"
#include "decode.h"
#include "detours.h"
#include "runner.h"
#include "switches.h"
#include "truth_bits.h"

#include <stdlib.h>
#include <string.h>

#define BITS SGS_BITS

/* Any other jump is the ITSTATE of the next instruction: its condition, and a mask that is never
 * 0. See A7.3 of the ARMv7-M manual. */
enum { BRANCH = 0xf0 };
/* In halfwords. */
enum { LONGEST_IT_BLOCK = 9 };
enum { V = 1, C = 2, Z = 4, N = 8, FLAGS_SHIFT = 28 };

sgs_choice *sgs_choice_at(uint32_t address) {
    static sgs_choice *choices; /* for each halfword of flash */
    if (!choices) {
        choices =
            calloc((sgs_guest_flash_end() - SGS_FLASH) / 2 + LONGEST_IT_BLOCK, sizeof *choices);
    }
    if (!choices) {
        sgs_fail("out of memory");
    }
    return &choices[(address - SGS_FLASH) / 2];
}

void sgs_sides_learn(uint32_t address, const sgs_rule_step *selection) {
    sgs_choice_at(address)->selection = selection;
    if (sgs_aim_of_branch(address)) {
        sgs_choice_at(address)->jump = BRANCH;
    } else if (sgs_guest_core()->set == SGS_THUMB && sgs_it_length(address)) {
        for (unsigned state = *sgs_guest_pointer(address); BITS(state, 3, 0);
             state = (state & 0xe0) | BITS(state << 1, 4, 0)) {
            sgs_choice_at(address)->jump = (uint8_t)state;
            address += sgs_thumb_size(address);
        }
    }
}

/* Of eq, cs, mi, vs, hi, ge, gt and al. Each odd condition is the opposite of the one before. */
static bool holds(unsigned pair, unsigned flags) {
    const bool n = flags & N, z = flags & Z, c = flags & C, v = flags & V;
    const bool outcomes[] = {z, c, n, v, c && !z, n == v, !z && n == v, true};
    return outcomes[pair];
}

/* With the fewest changes that give the condition its other outcome. */
static unsigned reversed(unsigned pair, unsigned flags) {
    static const unsigned changes[] = {C, N, Z, V, C | Z, N | Z};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        if (holds(pair, flags ^ changes[i]) != holds(pair, flags)) {
            return flags ^ changes[i];
        }
    }
    return flags;
}

static uint64_t value_of(int name) {
    return sgs_guest_register(sgs_guest_engine(), name);
}

static void set(int name, uint64_t value) {
    uc_reg_write(sgs_guest_engine(), name, &value);
}

static int flags_register(void) {
    return sgs_guest_core()->set == SGS_A64 ? UC_ARM64_REG_NZCV : UC_ARM_REG_APSR_NZCV;
}

unsigned sgs_flags_now(void) {
    return (uint32_t)value_of(flags_register()) >> FLAGS_SHIFT;
}

static uint16_t nonzero_bytes(uint64_t low, uint64_t high) {
    unsigned found = 0;
    for (unsigned i = 0; i < 8; i++) {
        found |= ((low >> 8 * i & 0xff) != 0) << i | ((high >> 8 * i & 0xff) != 0) << (8 + i);
    }
    return (uint16_t)found;
}

static bool offers_pointer(const sgs_rule_step *selection) {
    bool any = false;
    for (uint64_t names = selection->number >> 8; names; names >>= 8) {
        any |= sgs_guest_has(value_of((uint8_t)names), 1);
    }
    return any;
}

static uint64_t bits_to_flip(const sgs_rule_step *selection) {
    const unsigned count = (unsigned)__builtin_ctzll(selection->number);
    return sgs_bits_to_flip(value_of(selection->to), selection->number,
                            sgs_shift_makes_mask(selection->b & SGS_IS_SIGNED, count));
}

static uint64_t single_bit_in(int name) {
    const uint64_t value = value_of(name);
    return value & (value - 1) ? 0 : value;
}

/* Sets the bit with the outcome, and returns the shadow of the condition. */
static uint64_t find_condition(sgs_choice *choice, const uint64_t *slots) {
    const sgs_rule_step *selection = choice->selection;
    if (selection->size == SGS_BY_MASK) {
        const uint64_t first = single_bit_in((int)(uint32_t)selection->number);
        const uint64_t second = single_bit_in((int)(selection->number >> 32));
        const bool is_second = first - 1 > second - 1; /* The lesser, unless that is 0. */
        choice->bit = is_second ? second : first;
        return slots[is_second ? selection->a : selection->b] & choice->bit;
    }
    choice->bit = selection->number & -selection->number;
    return slots[selection->a] & (selection->size == SGS_BY_BITS ? choice->bit : UINT64_MAX);
}

bool sgs_meet_selection(sgs_choice *choice, const uint64_t *slots, bool with_secrets) {
    const sgs_rule_step *selection = choice->selection;
    const bool by_lanes = selection->size == SGS_BY_LANES;
    const bool by_bits = selection->size == SGS_BY_BITS, by_flags = selection->size == SGS_BY_FLAGS;
    if (by_bits && (choice->has_left_number || !bits_to_flip(selection))) {
        choice->has_left_number |= with_secrets;
        return false;
    }
    const uint64_t offered =
        by_flags || selection->size == SGS_BY_SKIPPING ? slots[selection->b] : 0;
    const uint64_t condition = find_condition(choice, slots);
    if (selection->size == SGS_BY_MASK && !choice->bit) {
        return false;
    }
    choice->marked_lanes =
        by_lanes ? nonzero_bytes(condition, slots[selection->b]) : -(condition != 0);
    choice->has_run |= with_secrets;
    choice->has_met_secret |= with_secrets && !condition && offered & SGS_OFFERS_ANY;
    /* A secret condition makes a secret, whatever the outcome. */
    if (with_secrets ? choice->sides == SGS_BOTH_SIDES || choice->marked_lanes == UINT16_MAX
                     : choice->has_run && !choice->sides) {
        return false;
    }
    if (!with_secrets && !choice->marked_lanes &&
        (!sgs_is_detour() || choice->sides == SGS_BOTH_SIDES)) {
        return false;
    }
    choice->offers_marked = !with_secrets && offered & SGS_OFFERS_ALL && !offers_pointer(selection);
    choice->has_held = by_bits ? value_of(selection->to) & choice->bit
                               : by_flags && holds((uint8_t)selection->number / 2, sgs_flags_now());
    return true;
}

static unsigned sides_of_lanes(const sgs_rule_step *selection, unsigned lanes) {
    uint64_t halves[2];
    uc_reg_read(sgs_guest_engine(), selection->to, halves);
    const unsigned held = nonzero_bytes(halves[0], halves[1]);
    lanes &= (1U << (uint32_t)selection->number) - 1;
    return (unsigned)((held & lanes) != 0) << 1 | ((~held & lanes) != 0);
}

unsigned sgs_lanes_of(const sgs_choice *choice) {
    const sgs_rule_step *selection = choice->selection;
    return !selection                        ? SGS_JUMP
           : selection->size == SGS_BY_LANES ? (unsigned)(selection->number >> 32)
                                             : 1;
}

unsigned sgs_sides_of(const sgs_choice *choice, bool has_jumped, uint16_t lanes) {
    const sgs_rule_step *selection = choice->selection;
    if (choice->jump) {
        return 1U << has_jumped;
    }
    if (selection->size == SGS_BY_LANES) {
        return sides_of_lanes(selection, lanes);
    }
    const bool is_in_result = selection->size == SGS_BY_RESULT || selection->size == SGS_BY_MASK;
    return 1U << (is_in_result ? (value_of(selection->to) & choice->bit) != 0 : choice->has_held);
}

static bool offers_public_numbers(const sgs_choice *choice) {
    return choice->offers_marked && choice->has_run && !choice->has_met_secret;
}

static bool adds_carry(const sgs_rule_step *selection) {
    return selection->size == SGS_BY_FLAGS && selection->to;
}

/* Compilers cancel a marked value, as in x + -x, to leave the carry as a truth value or a mask. */
bool sgs_is_arithmetic(const sgs_choice *choice) {
    return offers_public_numbers(choice) && adds_carry(choice->selection) &&
           (uint32_t)(value_of(choice->selection->to) + 1) > 2;
}

sgs_knowledge sgs_knowledge_of(const sgs_choice *choice) {
    const sgs_rule_step *selection = choice->selection;
    if (!selection || choice->sides != SGS_BOTH_SIDES) {
        return SGS_NOT_KNOWN;
    }
    const bool tests_order =
        choice->jump ? BITS(choice->jump, 7, 5) : (uint8_t)selection->number / 2;
    const bool is_clamp = offers_public_numbers(choice) && !adds_carry(selection) && tests_order;
    return is_clamp ? SGS_KNOWN_CLAMP : SGS_KNOWN_SELECTION;
}

bool sgs_skips_in_it_block(const sgs_choice *choice) {
    return choice->jump && choice->jump != BRANCH;
}

/* What has been skipped since `end` has had no effect, so the block can go on from there. */
static void reverse_it_block(unsigned state, uint32_t end) {
    uint32_t status = (uint32_t)value_of(UC_ARM_REG_CPSR);
    const uint32_t flags = reversed(BITS(state, 7, 5), status >> FLAGS_SHIFT);
    status = BITS(status, FLAGS_SHIFT - 1, 0) & ~SGS_IT_BITS;
    status |= flags << FLAGS_SHIFT | BITS(state, 1, 0) << 25 | BITS(state, 7, 2) << 10;
    set(UC_ARM_REG_CPSR, status);
    sgs_guest_divert(end);
}

static void force_lanes(const sgs_choice *choice) {
    const size_t bytes = (uint32_t)choice->selection->number, lanes = sgs_lanes_of(choice);
    uint8_t vector[16];
    uc_reg_read(sgs_guest_engine(), choice->selection->to, vector);
    const uint64_t outcomes = lanes > 1 ? sgs_wanted_lanes() : !vector[0];
    for (size_t i = 0; i < bytes; i++) {
        vector[i] = outcomes >> i * lanes / bytes & 1 ? 0xff : 0;
    }
    uc_reg_write(sgs_guest_engine(), choice->selection->to, vector);
}

static int changed_source;
static uint64_t value_of_source;

void sgs_take_other_side(uint32_t address, uint32_t end, bool has_jumped) {
    const sgs_choice *choice = sgs_choice_at(address);
    const sgs_rule_step *selection = choice->selection;
    const uint32_t other = choice->jump != BRANCH ? 0
                           : has_jumped           ? end
                                                  : sgs_aim_of_branch(address);
    if (!selection || choice->jump || (selection->size == SGS_BY_FLAGS && !selection->to)) {
        sgs_make_operands_agree(address, other && sgs_switch_after(other));
    }
    if (choice->jump == BRANCH) {
        sgs_guest_jump(other);
    } else if (!selection) {
        reverse_it_block(choice->jump, end);
    } else if (selection->size == SGS_BY_SKIPPING) {
        if (selection->to) {
            set(selection->to, 0);
        }
        reverse_it_block(choice->jump, end);
    } else if (selection->size == SGS_BY_FLAGS) {
        const uint64_t flags = reversed((uint8_t)selection->number / 2, sgs_flags_now());
        set(flags_register(), flags << FLAGS_SHIFT);
    } else if (selection->size == SGS_BY_LANES) {
        force_lanes(choice);
    } else if (selection->size == SGS_BY_BITS) {
        changed_source = selection->b & SGS_KEEPS_SOURCE ? selection->to : 0;
        value_of_source = value_of(selection->to);
        set(selection->to, value_of_source ^ bits_to_flip(selection));
    } else {
        set(selection->to, value_of(selection->to) ^ choice->bit);
    }
}

void sgs_restore_source(void) {
    if (changed_source) {
        set(changed_source, value_of_source);
        changed_source = 0;
    }
}
