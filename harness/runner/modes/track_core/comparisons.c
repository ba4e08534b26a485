#include "comparisons.h"
#include "calls.h"
#include "compared.h"
#include "decode.h"
#include "detours.h"
#include "sides.h"
#include "switches.h"

#include <string.h>

#define BITS SGS_BITS

enum { UNSEEN, OTHER, FIRST_ROW };
enum { RECENT = 6, KEPT_RETURNS = 64 };

/* For each halfword of flash: one of the above, where each later row counts on. */
static uint16_t kinds[(SGS_FLASH_END - SGS_FLASH) / 2];
static sgs_comparison decoded[SGS_MAX_COMPARISONS];
static sgs_comparison_row rows[SGS_MAX_COMPARISONS];
static size_t row_count;

static uint16_t kind_at(uint32_t address) {
    const sgs_comparison found = sgs_comparison_at(address);
    if ((!found.bytes && sgs_switch_after(address) != address) ||
        row_count == SGS_MAX_COMPARISONS) {
        return OTHER;
    }
    decoded[row_count] = found;
    rows[row_count].address = address;
    rows[row_count].bytes = found.bytes;
    return (uint16_t)(FIRST_ROW + row_count++);
}

/* A jump is a call if it leaves the address after it in the link register. */
static uint64_t sum_of_returns(uint32_t address, uint32_t size, bool starts_call) {
    static uint32_t returns[KEPT_RETURNS], straight_on;
    static size_t depth;
    static uint64_t sum;
    if (starts_call) {
        depth = sum = 0;
    } else if (depth && address == returns[depth - 1]) {
        sum -= returns[--depth];
    } else if (address != straight_on && depth < KEPT_RETURNS && sgs_starts_function(address) &&
               (sgs_guest_register(sgs_guest_engine(), sgs_guest_core()->link) & ~1U) ==
                   straight_on) {
        sum += returns[depth++] = straight_on;
    }
    straight_on = address + size;
    return sum;
}

void sgs_comparisons_note(uint32_t address, uint32_t size, bool starts_call) {
    const uint64_t callers = sum_of_returns(address, size, starts_call);
    /* The row of a jump through a table has how far it led, since its index may have had no test.
     */
    static sgs_comparison_row *jump;
    if (jump) {
        jump->operands[0] = (uint16_t)(address - jump->address);
        jump = NULL;
    }
    uint16_t *kind = &kinds[(address - SGS_FLASH) / 2];
    if (*kind == UNSEEN) {
        *kind = kind_at(address);
    }
    if (*kind == OTHER) {
        return;
    }
    const size_t row = *kind - FIRST_ROW;
    const sgs_comparison *sides = &decoded[row];
    sgs_callers_of_row[row] = callers;
    if (!sides->bytes) {
        jump = &rows[row];
        return;
    }
    uc_engine *engine = sgs_guest_engine();
    rows[row].operands[0] = sgs_guest_register(engine, sides->left);
    rows[row].operands[1] =
        sides->right ? sgs_guest_register(engine, sides->right) : (uint64_t)sides->number;
}

const sgs_comparison_row *sgs_tracker_comparisons(size_t *count) {
    *count = row_count;
    return rows;
}

bool sgs_tracker_is_address(uint64_t value) {
    const uint64_t negative = sgs_guest_core()->word_bytes == 4 ? (uint32_t)-value : -value;
    return sgs_guest_has(value, 1) || sgs_guest_has(negative, 1);
}

bool sgs_compares_varying(uint32_t address) {
    return sgs_comparison_at(address).bytes && (sgs_varies(address, 0) || sgs_varies(address, 1));
}

bool sgs_leads_to_varying_jump(uint32_t address) {
    const uint32_t jump = sgs_switch_after(address);
    return jump && sgs_varies(jump, 0);
}

void sgs_mark_varying(uint32_t address, uint64_t *slots) {
    const sgs_comparison sides = sgs_comparison_at(address);
    const int names[] = {sides.left, sides.right};
    for (size_t i = 0; i < 2; i++) {
        if (sgs_varies(address, i)) {
            slots[sgs_slot_of_register(names[i])] = sides.bytes == 8 ? UINT64_MAX : UINT32_MAX;
        }
    }
}

/* Or one of its kin. */
static bool is_csel(uint32_t address) {
    return sgs_guest_core()->set == SGS_A64 &&
           (sgs_word_in_guest(address) & 0x3fe00800) == 0x1a800000;
}

/* Of a branch, an IT or a csel. */
static sgs_relation relation_at(uint32_t address) {
    static const sgs_relation ARM[] = {SGS_EQUAL,   SGS_BELOW, SGS_NEGATIVE,   SGS_NO_RELATION,
                                       SGS_AT_MOST, SGS_LESS,  SGS_NO_GREATER, SGS_NO_RELATION};
    static const sgs_relation RISCV[] = {SGS_EQUAL, SGS_NO_RELATION, SGS_LESS, SGS_BELOW};
    const uint32_t code = sgs_word_in_guest(address);
    switch (sgs_guest_core()->set) {
    case SGS_RISCV:
        return BITS(code, 1, 0) == 3 ? RISCV[BITS(code, 14, 13)] : SGS_EQUAL;
    case SGS_A64:
        return is_csel(address)     ? ARM[BITS(code, 15, 13)]
               : code >> 24 == 0x54 ? ARM[BITS(code, 3, 1)]
               : BITS(code, 25, 25) ? SGS_NO_RELATION
                                    : SGS_EQUAL;
    default:
        return sgs_it_length(address)        ? ARM[BITS(code, 7, 5)]
               : !sgs_aim_of_branch(address) ? SGS_NO_RELATION
               : BITS(code, 15, 12) == 0xd   ? ARM[BITS(code, 11, 9)]
               : BITS(code, 15, 12) == 0xf   ? ARM[BITS(code, 9, 7)]
                                             : SGS_EQUAL;
    }
}

static sgs_comparison_row row_now(uint32_t address) {
    const sgs_comparison sides = sgs_comparison_at(address);
    uc_engine *engine = sgs_guest_engine();
    const uint64_t right =
        sides.right ? sgs_guest_register(engine, sides.right) : (uint64_t)sides.number;
    return (sgs_comparison_row){
        address, sides.bytes, {sgs_guest_register(engine, sides.left), right}};
}

/* The last instructions, the newest first. */
static struct {
    uint32_t address, last_access; /* once it has run */
    const sgs_rule_step *rule;
} recent[RECENT];
static sgs_comparison_row last_compared;

void sgs_note_recent(uint32_t address, const sgs_rule_step *rule, uint32_t last_access) {
    recent[0].last_access = last_access;
    memmove(recent + 1, recent, sizeof recent - sizeof *recent);
    recent[0].address = address, recent[0].rule = rule;
    const sgs_comparison sides = sgs_comparison_at(address);
    if (sgs_guest_core()->set == SGS_A64 ? sides.bytes : sides.only_compares) {
        last_compared = row_now(address);
    }
}

/* Whether its operands are as they were, and the flags are those that it set. */
static bool explains_flags(uint32_t comparison) {
    const sgs_comparison_row row = row_now(comparison);
    if (memcmp(&row, &last_compared, sizeof row) != 0) {
        return false;
    }
    const unsigned unused = 64 - 8 * (unsigned)row.bytes;
    const uint64_t a = row.operands[0] << unused, b = row.operands[1] << unused;
    const uint64_t overflows = ((a ^ b) & (a ^ (a - b))) >> 63;
    return sgs_flags_now() == ((a - b) >> 63 << 3 | (a == b) << 2 | (a >= b) << 1 | overflows);
}

/* Where the choice at `address`, the newest instruction, has its comparison. Or 0. */
static uint32_t comparison_of(uint32_t address) {
    if (sgs_comparison_at(address).only_compares) {
        return address;
    }
    for (size_t i = 1; i < RECENT && recent[i].address && !sgs_aim_of_branch(recent[i].address);
         i++) {
        if (sgs_comparison_at(recent[i].address).only_compares) {
            return i == 1 || explains_flags(recent[i].address) ? recent[i].address : 0;
        }
    }
    return 0;
}

void sgs_show_operands(uint32_t address) {
    const uint32_t at = comparison_of(address);
    if (at) {
        const sgs_comparison_row row = row_now(at);
        sgs_note_operands(&row);
    }
}

/* The last that was made to agree, or all zero. */
static sgs_comparison_row agreed;

/* A change to a register, which a variable on the stack may be yet to follow. */
static struct {
    uint32_t old, source; /* The source is where the register was loaded from, or 0. */
    uint64_t value;
    bool is_pending;
    bool is_unmistakable; /* A counter on the stack may hold a small value by chance. */
} change;

/* Of the two operands of a test that has failed, the index is the greater. */
static void bring_index_into_range(const sgs_comparison *sides, const sgs_comparison_row *row) {
    const bool is_right = sides->right && (uint32_t)row->operands[1] > (uint32_t)row->operands[0];
    change.old = (uint32_t)row->operands[is_right], change.value = 0;
    change.is_pending = change.is_unmistakable = true;
    uc_reg_write(sgs_guest_engine(), is_right ? sides->right : sides->left, &change.value);
}

void sgs_agree_on_stack(uint32_t address, size_t size) {
    if (change.is_pending && (change.is_unmistakable || address == change.source) &&
        size >= sizeof change.old && size <= sizeof change.value && address >= SGS_STACK &&
        address < SGS_STACK_END && sgs_word_in_guest(address) == change.old) {
        memcpy(sgs_guest_pointer(address), &change.value, size);
    }
    change.is_pending = false;
}

static void change_copy_on_offer(uint32_t csel, const sgs_comparison_row *old, int side) {
    uc_engine *engine = sgs_guest_engine();
    const uint32_t code = sgs_word_in_guest(csel);
    const int names[] = {sgs_a64_register(BITS(code, 9, 5)), sgs_a64_register(BITS(code, 20, 16))};
    for (size_t i = 0; i < 2; i++) {
        if (sgs_is_clamped_copy(old, side, sgs_guest_register(engine, names[i]),
                                sgs_guest_register(engine, names[!i]))) {
            uc_reg_write(engine, names[i], &change.value);
        }
    }
}

/* Where the comparison at `at` has this register from, if a recent load gave it. Or 0. */
static uint32_t source_of(int name, uint32_t at) {
    size_t i = 0;
    while (i < RECENT && recent[i].address != at) {
        i++;
    }
    for (i++; i < RECENT && recent[i].rule; i++) {
        bool loads = false;
        for (const sgs_rule_step *step = recent[i].rule; step->code != SGS_END; step++) {
            loads |= step->code == SGS_LOAD;
            if (step->code <= SGS_LOAD && step->to == sgs_slot_of_register(name)) {
                return loads ? recent[i].last_access : 0;
            }
        }
    }
    return 0;
}

/* Returns the operand that is to change, as sgs_turning_value() does. */
static int plan_change(sgs_comparison_row row, sgs_relation relation) {
    const sgs_comparison sides = sgs_comparison_at((uint32_t)row.address);
    const sgs_comparison_row old = row;
    const bool with_zero = sgs_guest_core()->set == SGS_RISCV && sides.right == UC_RISCV_REG_X0;
    const int side =
        sgs_turning_value(&row, relation, !sides.right || with_zero, sgs_wanted_value());
    if (side >= 0) {
        change.old = (uint32_t)old.operands[side];
        change.value = sides.bytes == 8 ? row.operands[side] : (uint32_t)row.operands[side];
        change.source = source_of(side ? sides.right : sides.left, (uint32_t)row.address);
        change.is_pending = true;
        change.is_unmistakable = sgs_distance_of(&old) > UINT8_MAX && change.old > UINT8_MAX;
    }
    return side;
}

void sgs_make_operands_agree(uint32_t address, bool guards_table) {
    const uint32_t at = comparison_of(address);
    const sgs_relation relation = relation_at(address);
    agreed = (sgs_comparison_row){0};
    if (!at) {
        /* Unoptimised clang tests by a subs, which leaves only the variable to change. */
        if (last_compared.bytes && last_compared.address == recent[1].address && !guards_table) {
            plan_change(last_compared, relation);
            change.is_unmistakable = false;
        }
        return;
    }
    const sgs_comparison sides = sgs_comparison_at(at);
    const sgs_comparison_row row = row_now(at);
    if (guards_table && (relation == SGS_BELOW || relation == SGS_AT_MOST)) {
        bring_index_into_range(&sides, &row);
        return;
    }
    const int side = plan_change(row, relation);
    if (side >= 0) {
        uc_reg_write(sgs_guest_engine(), side ? sides.right : sides.left, &change.value);
        if (is_csel(address)) {
            change_copy_on_offer(address, &row, side);
        }
        agreed = row_now(at);
    }
}

bool sgs_repeats_forced_comparison(uint32_t address) {
    const uint32_t at = agreed.bytes ? comparison_of(address) : 0;
    if (!at) {
        return false;
    }
    const sgs_comparison_row now = row_now(at);
    const size_t first = now.operands[0] != agreed.operands[0];
    return now.operands[first] == agreed.operands[0] && now.operands[!first] == agreed.operands[1];
}
