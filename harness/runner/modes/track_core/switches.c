#include "switches.h"
#include "calls.h"
#include "decode.h"
#include "detours.h"

#define BITS SGS_BITS

/* In bytes: how far before its jump a table is read. */
enum { LOAD_WITHIN = 64 };

static struct {
    uint32_t instruction, address;
    uint32_t base; /* to which it adds an index, or 0 if that is not known */
    size_t size;
} load;

void sgs_note_marked_access(uint32_t instruction, uint32_t address, size_t size) {
    load.instruction = instruction, load.address = address, load.size = size;
    const uint32_t code = sgs_word_in_guest(instruction);
    const bool has_index = sgs_guest_core()->set == SGS_THUMB && BITS(code, 15, 12) == 5;
    const int base = sgs_guest_core()->set == SGS_A64 ? sgs_a64_register(BITS(code, 9, 5))
                     : has_index                      ? sgs_arm_register(BITS(code, 5, 3))
                                                      : 0;
    load.base = base ? (uint32_t)sgs_guest_register(sgs_guest_engine(), base) : 0;
}

static bool jumps_by_register(uint32_t code) {
    enum { RA = 1 };
    switch (sgs_guest_core()->set) {
    case SGS_A64:
        return (code & 0xfffffc1f) == 0xd61f0000; /* br */
    case SGS_RISCV:                               /* c.jr and jr */
        return (code & 0xf07f) == 0x8002 ? BITS(code, 11, 7) != RA
                                         : (code & 0x7fff) == 0x67 && BITS(code, 19, 15) != RA;
    default: /* add or mov to pc, tbb or tbh, and ldr to pc */
        return (code & 0xfd87) == 0x4487 || (code & 0xffe0fff0) == 0xf000e8d0 ||
               (code & 0xffc0fff0) == 0xf000f850;
    }
}

static bool is_code(uintptr_t address) {
    return address >= SGS_FLASH && address < sgs_guest_flash_end();
}

uint32_t sgs_switch_after(uint32_t address) {
    for (uint32_t at = address;
         at < address + LOAD_WITHIN && is_code(at + 3) && !sgs_aim_of_branch(at);
         at += sgs_size_at(at)) {
        if (jumps_by_register(sgs_word_in_guest(at))) {
            return at;
        }
    }
    return 0;
}

/* Of b, br and ret, and of a call, which may never return. */
static bool may_end_a64_block(uint32_t code) {
    return BITS(code, 30, 26) == 0x05 || BITS(code, 31, 24) == 0xd6;
}

static sgs_entry_verdict judge(const sgs_jump_table *table, uintptr_t entry, uintptr_t aim) {
    /* In Thumb-1, a helper may jump for the function that holds the table. */
    const bool is_inline = sgs_guest_core()->set == SGS_THUMB && table->start;
    if (!is_code(entry) || !is_code(aim) || aim % 2 || sgs_starts_function((uint32_t)aim) ||
        sgs_function_around((uint32_t)aim) !=
            sgs_function_around((uint32_t)(is_inline ? table->start : table->jump))) {
        return SGS_PAST_TABLE;
    }
    /* Any byte after a table of aarch64 would pass. A case that another falls into is not lost. */
    return sgs_guest_core()->set == SGS_A64 && !may_end_a64_block(sgs_word_in_guest(aim - 4))
               ? SGS_DOUBTFUL_CASE
               : SGS_SOUND_CASE;
}

/* RISC-V and aarch64 put the upper bits of an address in a register, and then add the rest. */
static uint32_t address_made_by(uint32_t at, uint32_t uppers[32]) {
    enum { LUI = 0x37, AUIPC = 0x17, ADDI = 0x13, ADRP = 0x90000000, ADD_NUMBER = 0x244 };
    const uint32_t code = sgs_word_in_guest(at), page = ~0xfffU;
    if (sgs_guest_core()->set == SGS_A64) {
        if ((code & 0x9f000000) == ADRP) {
            uppers[BITS(code, 4, 0)] =
                (at & page) + (BITS(code, 23, 5) << 14 | BITS(code, 30, 29) << 12);
        }
        return BITS(code, 31, 22) == ADD_NUMBER ? uppers[BITS(code, 9, 5)] + BITS(code, 21, 10) : 0;
    }
    if (BITS(code, 6, 0) == LUI || BITS(code, 6, 0) == AUIPC) {
        uppers[BITS(code, 11, 7)] = (code & page) + (BITS(code, 6, 0) == AUIPC ? at : 0);
    }
    return BITS(code, 6, 0) == ADDI && !BITS(code, 14, 12)
               ? uppers[BITS(code, 19, 15)] + (uint32_t)((int32_t)code >> 20)
               : 0;
}

/* Thumb code loads an address from a word amid the function. */
static bool is_taken_by_function(const sgs_jump_table *table, uintptr_t address) {
    const unsigned set = sgs_guest_core()->set;
    const uint32_t function = sgs_function_around((uint32_t)table->jump);
    uint32_t uppers[32] = {0};
    for (uint32_t at = function; is_code(at + 3) && (at == function || !sgs_starts_function(at));
         at += set == SGS_THUMB ? 2 : sgs_size_at(at)) {
        if ((set == SGS_THUMB ? sgs_word_in_guest(at) : address_made_by(at, uppers)) == address) {
            return true;
        }
    }
    return false;
}

/* The entry is widened and scaled as it is added to a label. */
static void read_a64_table(sgs_jump_table *table) {
    for (uintptr_t at = table->jump - 4; at > load.instruction; at -= 4) {
        const uint32_t code = sgs_word_in_guest(at);
        if (BITS(code, 31, 24) == 0x8b &&
            BITS(code, 4, 0) == BITS(sgs_word_in_guest(table->jump), 9, 5)) {
            const bool extends = BITS(code, 21, 21);
            table->scale = (uint8_t)(1 << BITS(code, 12, 10));
            table->is_signed = extends ? BITS(code, 15, 15) : table->entry_bytes >= 4;
            table->start = load.base;
            return;
        }
    }
}

/* Small entries count halfwords, from the start of the table, or from the jump that adds them. */
static void read_thumb_table(sgs_jump_table *table) {
    enum { LDRSB = 0x2b, LDRSH = 0x2f, ADD_TO_PC = 0x4487, ADDED_REGISTER = 0x78 };
    const unsigned opcode = BITS(sgs_word_in_guest(load.instruction), 15, 9);
    table->scale = 2;
    table->is_signed = opcode == LDRSB || opcode == LDRSH;
    table->start = sgs_base_of_table(table);
    if ((BITS(sgs_word_in_guest(table->jump), 15, 0) & ~ADDED_REGISTER) == ADD_TO_PC) {
        table->start = load.base ? load.base : table->start & ~(uintptr_t)3;
    }
}

void sgs_note_switch(uint32_t jump, uint32_t aim) {
    if (jump - load.instruction > LOAD_WITHIN || !is_code(load.address)) {
        return;
    }
    sgs_jump_table table = {.jump = jump,
                            .entry = load.address,
                            .aim = aim,
                            .entry_bytes = (uint8_t)load.size,
                            .scale = 1,
                            .is_signed = true,
                            .judge = judge,
                            .is_taken_by_function = is_taken_by_function};
    if (sgs_guest_core()->set == SGS_A64) {
        read_a64_table(&table);
    } else if (sgs_guest_core()->set == SGS_THUMB && load.size < 4) {
        read_thumb_table(&table);
    } else if (is_code(sgs_base_of_table(&table))) {
        table.start = sgs_base_of_table(&table);
    }
    if (!table.start || is_code(table.start)) {
        sgs_note_cases(&table, sgs_calls_depth());
    }
}
