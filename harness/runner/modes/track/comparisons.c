#include "comparisons.h"
#include "compared.h"
#include "coverage.h"
#include "exploring.h"
#include "families.h"
#include "machine.h"
#include "operands.h"
#include "runner.h"
#include "served.h"

/* In instructions: how far a compiler may move a condition from the flags that it tests. */
enum { CONDITION_WITHIN = 4 };

static sgs_comparison_row *rows;
static size_t row_count;

/* The sum before it is of an entry of a jump table, whose index may have had no test. */
static bool is_jump_by_register(const sgs_instruction *instruction) {
    return instruction->is.mnemonic == ZYDIS_MNEMONIC_JMP &&
           instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

static bool is_tested_soon(const sgs_instruction *instruction) {
    sgs_instruction next = *instruction;
    for (int i = 0; i < CONDITION_WITHIN && sgs_decode(&next, next.address + next.is.length); i++) {
        const ZydisInstructionCategory category = next.is.meta.category;
        if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_CMOV ||
            category == ZYDIS_CATEGORY_SETCC || is_jump_by_register(&next)) {
            return true;
        }
        if (next.is.meta.branch_type || (next.is.cpu_flags && next.is.cpu_flags->modified)) {
            break;
        }
    }
    return false;
}

/* How many operands it compares: 0 for any other instruction. */
static size_t compared_by(const sgs_instruction *instruction) {
    const ZydisDecodedInstruction *is = &instruction->is;
    const bool compares =
        is->mnemonic == ZYDIS_MNEMONIC_CMP ||
        (sgs_is_named(is, "test add sub and or xor inc dec neg shr sar shl bt ") &&
         is_tested_soon(instruction));
    return compares && !sgs_is_runners(instruction->address) ? is->operand_count_visible : 0;
}

static void put_store(const sgs_instruction *instruction, const ZydisDecodedOperand *operand,
                      uint64_t *slot) {
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        *slot = operand->imm.value.u;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        SGS_PUT(MOV, sgs_memory(ZYDIS_REGISTER_NONE, (intptr_t)slot, operand->size / 8U),
                sgs_register(operand->reg.value));
    } else {
        sgs_put_park(ZYDIS_REGISTER_RAX);
        sgs_put_contents_in_rax(instruction, operand, 0, operand->size / 8U);
        SGS_PUT(MOV, SGS_VARIABLE(*slot), SGS_REG(RAX));
        sgs_put_unpark(ZYDIS_REGISTER_RAX);
    }
}

/* Each path to an instruction may have its own copy of it. They share a row, or a value that
 * differs by the path would not be seen to vary. NULL if there is no room. */
static sgs_comparison_row *row_of(const sgs_instruction *instruction) {
    rows = rows ? rows : sgs_low_pages(SGS_MAX_COMPARISONS * sizeof *rows, 0);
    for (size_t i = row_count; i-- > 0;) {
        if (rows[i].address == (uintptr_t)instruction->address) {
            return &rows[i];
        }
    }
    if (row_count == SGS_MAX_COMPARISONS) {
        return NULL;
    }
    const bool equates = sgs_is_named(&instruction->is, "cmp sub xor ");
    rows[row_count] = (sgs_comparison_row){(uintptr_t)instruction->address,
                                           equates ? instruction->operands[0].size / 8U : 0};
    return &rows[row_count++];
}

uint64_t *sgs_watch_comparison(const sgs_instruction *instruction) {
    const size_t count = compared_by(instruction);
    sgs_comparison_row *row = count && !sgs_is_loading ? row_of(instruction) : NULL;
    if (!row) {
        return NULL;
    }
    const ZydisDecodedOperand *operands = instruction->operands;
    /* A register that is tested against itself is compared with 0. */
    const bool is_one = count == 1 || sgs_is_same_register(operands, operands + 1);
    put_store(instruction, &operands[0], &row->operands[0]);
    if (!is_one) {
        put_store(instruction, &operands[1], &row->operands[1]);
    }
    return &sgs_callers_of_row[row - rows];
}

const sgs_comparison_row *sgs_tracker_comparisons(size_t *count) {
    *count = row_count;
    return rows;
}

bool sgs_tracker_is_address(uint64_t value) {
    const uint64_t magnitude = (int64_t)value < 0 ? -value : value;
    return magnitude > UINT32_MAX && magnitude >> SGS_ADDRESS_BITS == 0;
}

static void mark_in_scout(const sgs_effect *effect, uint8_t *memory, const uint64_t *record) {
    (void)record;
    if (sgs_marks_varying()) {
        sgs_fill_outputs(effect, memory, true);
    }
}

void sgs_plan_comparison(const sgs_instruction *instruction) {
    for (size_t i = compared_by(instruction); i-- > 0;) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            sgs_varies((uintptr_t)instruction->address, i)) {
            sgs_effects_for(instruction);
            sgs_effect *effect = sgs_add_effect(mark_in_scout);
            sgs_add_output(effect, sgs_place_of(operand));
            if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
                sgs_add_memory(effect, operand);
                /* Or a secret address would make what is only read there a secret. */
                effect->base = effect->index = SGS_OFFSET(never_secret);
            }
        }
    }
}
