/* Tests the tracker's rules against the CPU.
 *
 * Each random instruction runs twice through the code cache, from states that differ in secret bits
 * alone. No bit that its rule then calls public may differ. Branches and system calls are left to
 * the tests of whole audits. The compiled form of each rule must leave the very same shadow.
 *
 * Arguments: seed, draws, per_form, trials, avx512 and given. With no trials it writes the
 * instructions to standard error, and with given=1 it reads them from standard input: drawing them
 * is too slow for an emulator. */
#define _GNU_SOURCE
#include "compiled.h"
#include "encodings.h"
#include "machine.h"
#include "operands.h"
#include "plan.h"
#include "runner.h"

#include <cpuid.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { ARENA_BYTES = 512, SLOT_BYTES = 32, MAX_INSTRUCTIONS = 1 << 20, HEADER_AT = 512 };
enum { FCW = 0x37f, MXCSR = 0x1f80, X87_AT = 32, XMM_AT = 160, RCX = 1, RSP = 4, RBP = 5 };

/* A machine's values, and just as well its shadow. */
typedef struct {
    sgs_register_shadow registers;
    uint8_t arena[ARENA_BYTES];
} state;

/* In place of the offset of a lost bit. */
enum { RULE_FAULTED = sizeof(state), COMPILED_DIFFERS };

static uint8_t *arena;
static const uint8_t *end_of_instruction;
static unsigned part_at[8], parts, vector_count, vector_bytes;
static sigjmp_buf on_fault;
static int fault;
static volatile bool is_guarded;
static const char *tested_name;
static bool is_steered;
static uint64_t findings; /* their kinds, as bits */

void sgs_instrument_start(sgs_block *started) {
    sgs_plan_start(started);
}

void sgs_instrument_before(const sgs_instruction *instruction) {
    sgs_plan_before(instruction);
}

void sgs_instrument_after(const sgs_instruction *instruction) {
    sgs_plan_after(instruction);
}

void sgs_effect_found(sgs_finding kind, const sgs_effect *effect) {
    (void)effect;
    findings |= 1ULL << kind;
    /* A secret address or count reaches memory that no shadow of one run can show. */
    is_steered |= kind == SGS_FOUND_ADDRESS || kind == SGS_FOUND_COUNT || kind == SGS_FOUND_INDEX ||
                  (kind == SGS_FOUND_MASK && effect->rule == sgs_scatter);
}

static bool stops_at(const uint8_t *instruction) {
    return instruction == end_of_instruction;
}

static void leave_faulting_code(int signal_number) {
    if (!is_guarded) {
        sgs_fail("signal %d in the test itself, at instruction %s", signal_number, tested_name);
    }
    is_guarded = false;
    fault = signal_number;
    siglongjmp(on_fault, 1);
}

static void exchange(uint8_t *ours, uint8_t *saved, size_t size, bool loads, bool is_present) {
    if (loads) {
        memcpy(saved, ours, size);
    } else {
        is_present ? memcpy(ours, saved, size) : memset(ours, 0, size);
    }
}

/* Between a state and the machine's xsave area. */
static void exchange_vectors(sgs_register_shadow *values, bool loads) {
    uint8_t *area = sgs_machine->vectors;
    const uint8_t present = area[HEADER_AT];
    for (size_t i = 0; i < 16; i++) {
        exchange(values->vectors[i], area + XMM_AT + 16 * i, 16, loads, present & 2);
        exchange(values->vectors[i] + 16, area + part_at[2] + 16 * i, 16, loads, present & 4);
        if (vector_count > 16) {
            exchange(values->vectors[i] + 32, area + part_at[6] + 32 * i, 32, loads, present & 64);
            exchange(values->vectors[16 + i], area + part_at[7] + 64 * i, 64, loads, present & 128);
        }
    }
    if (vector_count > 16) {
        exchange((uint8_t *)values->masks, area + part_at[5], 64, loads, present & 32);
    }
    /* The area has the stack in order from its top, and the shadow has it as MMX does. */
    const size_t top = loads ? 0 : area[3] >> 3 & 7;
    for (size_t i = 0; i < 8; i++) {
        exchange((uint8_t *)&values->x87.mmx[(i + top) % 8], area + X87_AT + 16 * i, 8, loads,
                 present & 1);
    }
}

static bool run(const sgs_block *block, state *values, uint64_t *record) {
    sgs_register_shadow *registers = &values->registers;
    uint8_t *area = sgs_machine->vectors;
    memset(area, 0, X87_AT);
    memcpy(area, &(uint16_t){FCW}, 2);
    memcpy(area + 24, &(uint32_t){MXCSR}, 4);
    area[4] = 0x7f; /* all but one of the x87 stack's registers are in use */
    area[HEADER_AT] = (uint8_t)parts;
    for (size_t i = 0; i < 8; i++) {
        memcpy(area + X87_AT + 16 * i + 8, &(uint16_t){0x3fff}, 2);
    }
    exchange_vectors(registers, true);
    memcpy(sgs_machine->registers, registers->general, sizeof registers->general);
    sgs_machine->flags = registers->flags;
    memcpy(arena, values->arena, ARENA_BYTES);
    sgs_machine->cursor = record;
    sgs_machine->excess = 0;
    if (sigsetjmp(on_fault, 0)) {
        return false;
    }
    is_guarded = true;
    sgs_machine_run(block->code);
    is_guarded = false;
    __asm__ volatile("fninit");
    exchange_vectors(registers, false);
    memcpy(registers->general, sgs_machine->registers, sizeof registers->general);
    registers->flags = sgs_machine->flags & SGS_FLAGS;
    registers->mxcsr = area[24];
    registers->x87.rest = area[HEADER_AT] & 1 ? area[2] | (area[3] & 0x47U) << 8 : 0;
    memcpy(values->arena, arena, ARENA_BYTES);
    return true;
}

/* Edge values are where flags, saturation and comparisons turn. */
static void fill_with_values(uint8_t *bytes, size_t size) {
    static const uint64_t MASKS[] = {
        0, 3, 0x3f, 0x0101010101010101, 0x0000000700000007, 0x8080808080808080};
    const uint64_t style = chance();
    for (size_t i = 0; i < size; i += 8) {
        uint64_t word = chance() & (style % 12 < 6 ? MASKS[style % 12] : UINT64_MAX);
        word = style >> 8 & 7 ? word : ~word;
        memcpy(bytes + i, &word, 8);
    }
}

static void make_secret(uint8_t *shadow, size_t size) {
    const uint64_t bits = chance();
    /* Often in the low bytes, which are all that a narrow operand has. */
    const size_t at = (bits >> 8) % (bits >> 6 & 1 ? size : bits >> 7 & 1 ? 4 : 1);
    if (bits % 4 == 0) {
        memset(shadow, 0xff, size);
    } else {
        shadow[at] |= bits % 4 == 1 ? 0xff : 1U << (bits >> 32) % 8;
    }
}

static uint8_t *bytes_of(state *whole, ZydisRegister name, size_t *size) {
    const sgs_place place = sgs_register_place(name);
    *size = sgs_is_vector(place) ? vector_bytes : place.bytes ? 8 : 0;
    return (uint8_t *)&whole->registers + place.offset / 8 * 8;
}

static void pin(state *values, state *shadow, ZydisRegister name, uint64_t value) {
    size_t size;
    memcpy(bytes_of(values, name, &size), &value, 8);
    memset(bytes_of(shadow, name, &size), 0, 8);
}

/* Points the operand into the middle of the arena. False if it cannot be. */
static bool aim(const ZydisDecodedOperand *memory, state *values, state *shadow) {
    const ZydisRegister base = memory->mem.base, index = memory->mem.index;
    uint64_t offset = chance() % 4 ? chance() % 2 * 64 : chance() % 64;
    if (base == ZYDIS_REGISTER_NONE || base == index) {
        return false;
    }
    if (memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        size_t size;
        uint8_t *indices = bytes_of(values, index, &size);
        for (size_t i = 0; i < size; i++) {
            indices[i] = i % 8 ? 0 : chance() % 8;
        }
        memset(bytes_of(shadow, index, &size), 0, size);
    } else if (index != ZYDIS_REGISTER_NONE) {
        const uint64_t steps = chance() % 8;
        pin(values, shadow, index, steps);
        offset -= steps * memory->mem.scale;
    }
    pin(values, shadow, base,
        (uintptr_t)arena + ARENA_BYTES / 2 - 64 + offset - memory->mem.disp.value);
    return true;
}

/* The choice of secrets owes nothing to what Zydis says is read or written. */
static bool draw_state(const sgs_instruction *drawn, state *values, state *shadow) {
    memset(shadow, 0, sizeof *shadow);
    sgs_register_shadow *secret = &shadow->registers;
    for (size_t i = 0; i < 16; i++) {
        fill_with_values((uint8_t *)&values->registers.general[i], 8);
    }
    fill_with_values(values->arena + ARENA_BYTES / 2 - 64, 192);
    values->registers.flags = chance() & SGS_FLAGS;
    const uint64_t picks = chance() & chance();
    if (picks >> 60 == 0) {
        for (size_t i = 0; i < 16; i++) {
            secret->general[i] = -(chance() % 2);
            memset(secret->vectors[i], chance() % 2 ? 0xff : 0, vector_bytes);
        }
    }
    secret->flags = picks >> 59 & 1 ? chance() & SGS_FLAGS & ~SGS_DIRECTION_FLAG : 0;
    if (picks >> 58 & 1) {
        make_secret((uint8_t *)&secret->x87.mmx[chance() % 2], 8);
    }
    uint8_t *previous = NULL;
    for (size_t i = 0; i < drawn->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &drawn->operands[i];
        const bool is_lea = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
        const ZydisRegister name = !is_lea        ? operand->reg.value
                                   : chance() % 2 ? operand->mem.base
                                                  : operand->mem.index;
        size_t size = 0;
        uint8_t *bytes = operand->type == ZYDIS_OPERAND_TYPE_REGISTER || is_lea
                             ? bytes_of(values, name, &size)
                             : NULL;
        if (size && name != ZYDIS_REGISTER_MXCSR) {
            previous &&chance() % 8 == 0 ? (void)memmove(bytes, previous, size)
                                         : fill_with_values(bytes, size);
            previous = bytes;
            if (picks >> i & 1 || chance() % 8 == 0) {
                make_secret(bytes_of(shadow, name, &size), size);
            }
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && picks >> i & 1) {
            for (size_t at = ARENA_BYTES / 2 - 72; at < ARENA_BYTES / 2 + 64; at += 64) {
                make_secret(shadow->arena + at + 8, chance() % 2 ? 64 : 8);
                make_secret(shadow->arena + at, 8);
            }
        }
    }
    const bool counts_bits = drawn->is.meta.category == ZYDIS_CATEGORY_BITBYTE &&
                             drawn->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                             drawn->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    if (counts_bits) {
        pin(values, shadow, drawn->operands[1].reg.value, chance() % 1024 - 512);
    } else if (drawn->is.meta.category == ZYDIS_CATEGORY_STRINGOP) {
        pin(values, shadow, ZYDIS_REGISTER_RCX, chance() % 8);
    }
    for (size_t i = 0; i < drawn->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &drawn->operands[i];
        const bool accesses = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                              operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN;
        if (accesses &&
            (!aim(operand, values, shadow) ||
             (counts_bits && operand->mem.base == sgs_whole(drawn->operands[1].reg.value)))) {
            return false;
        }
    }
    return true;
}

static void vary_secrets(state *values, const state *shadow) {
    uint64_t *words = (uint64_t *)values;
    const uint64_t *secret = (const uint64_t *)shadow, style = chance() % 4;
    for (size_t i = 0; i < sizeof *values / 8; i++) {
        words[i] ^= !secret[i] ? 0
                               : secret[i] & (style == 0   ? words[i]
                                              : style == 1 ? UINT64_MAX
                                                           : chance());
    }
}

/* The offset of a public bit that differs, or -1. */
static long first_loss(const state *one, const state *other, const state *shadow) {
    const uint64_t *a = (const uint64_t *)one, *b = (const uint64_t *)other,
                   *secret = (const uint64_t *)shadow;
    for (size_t i = 0; i < sizeof *one / 8; i++) {
        if ((a[i] ^ b[i]) & ~secret[i]) {
            return (long)(8 * i) + __builtin_ctzll((a[i] ^ b[i]) & ~secret[i]) / 8;
        }
    }
    return -1;
}

/* By `compiled`, unless that is NULL. */
static bool replay(const sgs_block *block, sgs_replayer *compiled, const uint64_t *record,
                   state *shadow) {
    if (sigsetjmp(on_fault, 0)) {
        return false;
    }
    *sgs_shadow = shadow->registers;
    sgs_shadow_write((uintptr_t)arena, shadow->arena, ARENA_BYTES);
    is_steered = false, findings = 0;
    is_guarded = true;
    compiled ? compiled(record) : sgs_replay(block->notes, block->note_count, record);
    is_guarded = false;
    shadow->registers = *sgs_shadow;
    sgs_shadow_read(shadow->arena, (uintptr_t)arena, ARENA_BYTES);
    return true;
}

/* How many pairs of runs it compared. */
static size_t test_instruction(const sgs_instruction *drawn, size_t trials, long *loss) {
    static state values, one, other, shadow, by_compiled, nothing;
    static uint64_t record[SGS_MAX_RECORD_WORDS], unused[SGS_MAX_RECORD_WORDS];
    tested_name = ZydisMnemonicGetString(drawn->is.mnemonic);
    end_of_instruction = drawn->address + drawn->is.length;
    const sgs_block *block = sgs_block_at(drawn->address);
    size_t pairs = 0;
    fault = 0;
    if (!block ||
        (block->note_count && ((const sgs_effect *)block->notes)->rule == sgs_uncovered)) {
        return 0;
    }
    sgs_replayer *compiled = sgs_compile_replay(block->notes, block->note_count);
    for (size_t i = 0; i < trials && fault != SIGILL && *loss < 0; i++) {
        if (!draw_state(drawn, &values, &shadow)) {
            break;
        }
        one = other = values;
        vary_secrets(&other, &shadow);
        if (!run(block, &one, record) || !run(block, &other, unused)) {
            if (!pairs && i > trials / 4) {
                break;
            }
            continue;
        }
        /* No rule may mind a bit too many, and only so is an address ever secret. */
        shadow.registers.general[chance() % 16] |= i % 8 == 7;
        by_compiled = shadow;
        if (!replay(block, compiled, record, &by_compiled)) {
            *loss = RULE_FAULTED;
            break;
        }
        const uint64_t found_by_compiled = findings;
        if (!replay(block, NULL, record, &shadow)) {
            *loss = RULE_FAULTED;
        } else if (findings != found_by_compiled ||
                   first_loss(&shadow, &by_compiled, &nothing) >= 0) {
            *loss = COMPILED_DIFFERS;
        } else if (!is_steered) {
            *loss = first_loss(&one, &other, &shadow);
            pairs++;
        }
    }
    return pairs;
}

static void open_machine(void) {
    unsigned eax, ecx, edx;
    __asm__("xgetbv" : "=a"(parts), "=d"(edx) : "c"(0));
    parts &= 0xe7;
    vector_count = parts & 0x80 ? 32 : 16;
    vector_bytes = 2 * vector_count;
    for (unsigned part = 2; part < 8; part++) {
        __cpuid_count(0xd, part, eax, part_at[part], ecx, edx);
    }
    sgs_shadow_open();
    sgs_blocks_open(stops_at);
    /* Across two pieces of the shadow. */
    uint8_t *area = (uint8_t *)sgs_pages(3 * (size_t)SGS_PIECE_BYTES) + SGS_PIECE_BYTES;
    arena = area + sgs_left_in_piece((uintptr_t)area) - ARENA_BYTES / 2;
    const struct sigaction action = {.sa_handler = leave_faulting_code,
                                     .sa_flags = SA_NODEFER | SA_ONSTACK};
    for (const int *each = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *each; each++) {
        sigaction(*each, &action, NULL);
    }
}

static void report_loss(const sgs_instruction *drawn, long offset) {
    ZydisFormatter formatter;
    char text[256];
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterFormatInstruction(&formatter, &drawn->is, drawn->operands,
                                    drawn->is.operand_count_visible, text, sizeof text, 0, NULL);
    sgs_emit("\"event\":\"unsound\",\"mnemonic\":\"%s\",\"text\":\"%s\",\"offset\":%ld",
             ZydisMnemonicGetString(drawn->is.mnemonic), text, offset);
}

void sgs_run_mode(void) {
    static bool is_tested[ZYDIS_MNEMONIC_MAX_VALUE + 1], is_unsound[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    const bool of_avx512 = sgs_option_u64("avx512", 0);
    const uint64_t per_form = sgs_option_u64("per_form", 2), trials = sgs_option_u64("trials", 48);
    const bool is_given = sgs_option_u64("given", 0);
    uint8_t *code = sgs_pages((size_t)MAX_INSTRUCTIONS * SLOT_BYTES);
    size_t encodings = 0, pairs = 0, mnemonics = 0;
    open_machine();
    seed_chance(sgs_option_u64("seed", 1));
    for (uint64_t left = sgs_option_u64("draws", 0); left > 0 && encodings < MAX_INSTRUCTIONS;
         left--) {
        sgs_instruction drawn;
        const bool is_drawn = is_given ? sgs_receive(code, SLOT_BYTES) && sgs_decode(&drawn, code)
                                       : draw_instruction(&drawn, code, of_avx512, per_form);
        if (!is_drawn || is_unsound[drawn.is.mnemonic]) {
            continue;
        }
        if (!trials) {
            fwrite(code, SLOT_BYTES, 1, stderr);
            continue;
        }
        long loss = -1;
        const size_t compared = test_instruction(&drawn, trials, &loss);
        code += SLOT_BYTES;
        encodings += compared > 0;
        pairs += compared;
        mnemonics += compared && !is_tested[drawn.is.mnemonic];
        is_tested[drawn.is.mnemonic] |= compared > 0;
        if (loss >= 0) {
            is_unsound[drawn.is.mnemonic] = true;
            report_loss(&drawn, loss);
        }
    }
    sgs_emit("\"event\":\"tested\",\"mnemonics\":%zu,\"encodings\":%zu,\"pairs\":%zu", mnemonics,
             encodings, pairs);
}
