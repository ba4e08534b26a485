#include "turning.h"
#include "compared.h"
#include "detours.h"
#include "effect.h"
#include "follow.h"
#include "machine.h"
#include "operands.h"
#include "walk.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_LOOP_OPCODE = 0xe0 };

/* By a condition's code, without the bit that negates it. */
static const sgs_relation RELATIONS[] = {SGS_NO_RELATION, SGS_BELOW,     SGS_EQUAL,
                                         SGS_AT_MOST,     SGS_NEGATIVE,  SGS_NO_RELATION,
                                         SGS_LESS,        SGS_NO_GREATER};

/* The instructions from the last comparison to the branch, or the cmov in its place. */
typedef struct {
    sgs_instruction before, comparison, branch;
    uint32_t written; /* the general registers that change after the comparison, as bits */
} ending;

static uint32_t bit_of(ZydisRegister name) {
    const ZydisRegister whole = sgs_whole(name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? 1U << (whole - ZYDIS_REGISTER_RAX)
               : 0;
}

static uint32_t written_by(const sgs_instruction *instruction) {
    uint32_t written = 0;
    for (size_t i = 0; i < instruction->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            written |= bit_of(operand->reg.value);
        }
    }
    return written;
}

static void read_ending(const uint8_t *start, const uint8_t *last, ending *end) {
    sgs_instruction previous = {0}, *each = &end->branch;
    for (sgs_decode(each, start); each->address != last;
         sgs_decode(each, each->address + each->is.length)) {
        const ZydisAccessedFlags *flags = each->is.cpu_flags;
        end->written |= written_by(each);
        if (flags && flags->modified | flags->undefined | flags->set_0) {
            end->before = previous, end->comparison = *each, end->written = 0;
        }
        previous = *each;
    }
}

/* NULL unless it is a register or a variable on the stack, and can still be found. */
static uint8_t *place_of(const ZydisDecodedOperand *operand, uint32_t written) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        const ZydisRegister name = operand->reg.value;
        return bit_of(name) & ~written
                   ? (uint8_t *)&SGS_PARKED(sgs_whole(name)) + sgs_is_high_byte(name)
                   : NULL;
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index ||
        !(bit_of(operand->mem.base) & ~written)) {
        return NULL;
    }
    const sgs_stack *stack = &sgs_followed_stack;
    const uint64_t offset = SGS_PARKED(sgs_whole(operand->mem.base)) +
                            (uint64_t)operand->mem.disp.value - (uintptr_t)stack->low;
    return offset < (uint64_t)(stack->high - stack->low) - sizeof(uint64_t) ? stack->low + offset
                                                                            : NULL;
}

static uint64_t address_of(const sgs_instruction *instruction, const ZydisDecodedOperand *operand) {
    const ZydisRegister base = operand->mem.base, index = operand->mem.index;
    uint64_t address = (uint64_t)operand->mem.disp.value;
    address += operand->mem.segment == ZYDIS_REGISTER_FS ? sgs_thread_base : 0;
    address += index ? SGS_PARKED(sgs_whole(index)) * operand->mem.scale : 0;
    return address + (bit_of(base) ? SGS_PARKED(sgs_whole(base))
                      : base       ? (uintptr_t)instruction->address + instruction->is.length
                                   : 0);
}

uint8_t *sgs_destination_of(const sgs_instruction *next) {
    const ZydisDecodedOperand *it = next->operands;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return it->type == ZYDIS_OPERAND_TYPE_MEMORY ? (uint8_t *)address_of(next, it)
                                                 : place_of(it, 0);
}

/* A compiler may test the index of a jump table where it lies, and then load it afresh. */
static uint8_t *place_of_index(const ending *end) {
    const ZydisDecodedOperand *operand = &end->comparison.operands[0];
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
        (bit_of(operand->mem.base) | bit_of(operand->mem.index)) & end->written) {
        return NULL;
    }
    const uint64_t address = address_of(&end->comparison, operand);
    /* It may be in a table of constants. Only this copy of the process will see the change. */
    const uint64_t page = address & -(uint64_t)getpagesize();
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    return mprotect((void *)page, address + operand->size / 8U - page, PROT_READ | PROT_WRITE)
               ? NULL
               : (uint8_t *)address;
    /* NOLINTEND(performance-no-int-to-ptr) */
}

static bool tests_for_zero(const ending *end) {
    const ZydisDecodedOperand *operands = end->comparison.operands;
    return end->comparison.is.mnemonic == ZYDIS_MNEMONIC_TEST &&
           sgs_is_same_register(operands, operands + 1);
}

static bool is_second_fixed(const ending *end) {
    return tests_for_zero(end) || end->comparison.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

/* False unless it is a plain comparison, whose operands can still be found. */
static bool read_operands(const ending *end, bool guards_table, sgs_comparison_row *row,
                          uint8_t *places[2]) {
    const ZydisDecodedOperand *operands = end->comparison.operands;
    const bool with_number = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    const bool tests_rcx = end->branch.is.opcode >= FIRST_LOOP_OPCODE;
    if ((end->comparison.is.mnemonic != ZYDIS_MNEMONIC_CMP && !tests_for_zero(end)) || tests_rcx) {
        return false;
    }
    places[0] = place_of(operands, end->written), places[1] = place_of(operands + 1, end->written);
    if (!places[0] && guards_table) {
        places[0] = place_of_index(end);
    }
    *row = (sgs_comparison_row){(uintptr_t)end->comparison.address,
                                operands[0].size / 8U,
                                {0, with_number ? operands[1].imm.value.u : 0}};
    for (size_t i = 0; i < (is_second_fixed(end) ? 1 : 2); i++) {
        if (!places[i]) {
            return false;
        }
        memcpy(&row->operands[i], places[i], row->bytes);
    }
    return true;
}

static void change_copy_on_offer(const ending *end, const sgs_comparison_row *old, int side,
                                 uint64_t value) {
    uint64_t offers[2] = {0};
    uint8_t *places[2];
    for (size_t i = 0; i < 2; i++) {
        places[i] = place_of(&end->branch.operands[i], 0);
        if (!places[i]) {
            return;
        }
        memcpy(&offers[i], places[i], end->branch.operands[i].size / 8U);
    }
    for (size_t i = 0; i < 2; i++) {
        if (sgs_is_clamped_copy(old, side, offers[i], offers[!i])) {
            memcpy(places[i], &value, end->branch.operands[i].size / 8U);
        }
    }
}

static void make_operands_agree(const ending *end, bool guards_table) {
    const ZydisDecodedOperand *operands = end->comparison.operands;
    const ZydisMnemonic name = end->comparison.is.mnemonic;
    /* Unoptimised clang stores the index, and tests a copy by subtraction. */
    if (guards_table && name == ZYDIS_MNEMONIC_SUB &&
        end->before.is.mnemonic == ZYDIS_MNEMONIC_MOV &&
        sgs_is_same_register(end->before.operands + 1, operands)) {
        uint8_t *stored = place_of(end->before.operands, end->written);
        if (stored) {
            memset(stored, 0, operands[0].size / 8U);
        }
    }
    sgs_comparison_row row;
    uint8_t *places[2];
    if (!read_operands(end, guards_table, &row, places)) {
        return;
    }
    const sgs_relation relation = RELATIONS[end->branch.is.opcode % 16 / 2];
    const sgs_comparison_row old = row;
    const int side = sgs_turning_value(&row, relation, is_second_fixed(end), sgs_wanted_value());
    if (side < 0) {
        return;
    }
    if (end->branch.is.meta.category == ZYDIS_CATEGORY_CMOV) {
        change_copy_on_offer(end, &old, side, row.operands[side]);
    }
    memcpy(places[side], &row.operands[side], row.bytes);
    /* Unoptimised code loads each variable afresh. */
    const ZydisDecodedOperand *moved = end->before.operands;
    if (end->before.is.mnemonic == ZYDIS_MNEMONIC_MOV &&
        sgs_is_same_register(moved, operands + side)) {
        uint8_t *source = place_of(moved + 1, end->written | written_by(&end->before));
        if (source) {
            memcpy(source, &row.operands[side], row.bytes);
        }
    }
}

void sgs_show_operands(const sgs_block *block) {
    ending end = {0};
    sgs_comparison_row row;
    uint8_t *places[2];
    read_ending(block->address, block->last, &end);
    if (read_operands(&end, false, &row, places)) {
        sgs_note_operands(&row);
    }
}

void sgs_agree_with_move(const uint8_t *start) {
    ending end = {0};
    read_ending(start, sgs_machine->next, &end);
    if (end.branch.is.meta.category == ZYDIS_CATEGORY_CMOV) {
        make_operands_agree(&end, false);
    }
}

void sgs_turn_branch(const sgs_block *block) {
    ending end = {0};
    read_ending(block->address, block->last, &end);
    const bool fell_through = sgs_machine->next == block->end;
    sgs_machine->next = fell_through ? sgs_aim_of(block) : block->end;
    const sgs_block *entered = sgs_block_at(sgs_machine->next);
    make_operands_agree(&end, entered && entered->jumps_by_register);
}
