#include "blocks.h"
#include "machine.h"
#include "runner.h"

#include <string.h>

enum { MAX_INSTRUCTIONS = 4096 };
enum { JCC_REL8 = 0x70, FIRST_LOOP = 0xe0, JRCXZ = 0xe3, PREFIX_ADDRESS_SIZE = 0x67 };
enum { MODRM_REG = 0x38, MODRM_BASE_AND_DISP32 = 0x80, RM_SIB = 4 };

static ZydisDecoder decoder;
static bool (*is_stop)(const uint8_t *instruction);
static bool (*is_start)(const sgs_instruction *instruction);
static sgs_block *blocks;
static size_t block_count;
static const sgs_block *newest[SGS_BUCKETS];

void sgs_blocks_open(bool (*stops_at)(const uint8_t *instruction)) {
    is_stop = stops_at;
    blocks = sgs_pages(SGS_MAX_BLOCKS * sizeof *blocks);
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    sgs_machine_open();
}

void sgs_blocks_split(bool (*starts_block)(const sgs_instruction *instruction)) {
    is_start = starts_block;
}

bool sgs_decode(sgs_instruction *instruction, const uint8_t *address) {
    instruction->address = address;
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, address, ZYDIS_MAX_INSTRUCTION_LENGTH,
                                               &instruction->is, instruction->operands));
}

static bool uses(const sgs_instruction *instruction, ZydisRegister name) {
    for (size_t i = 0; i < instruction->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->reg.value == name || sgs_whole(operand->reg.value) == name)) {
            return true;
        }
    }
    return false;
}

static bool is_near_branch(const sgs_instruction *instruction) {
    const ZydisBranchType type = instruction->is.meta.branch_type;
    return type == ZYDIS_BRANCH_TYPE_SHORT || type == ZYDIS_BRANCH_TYPE_NEAR;
}

/* Far jumps and transactions would run the original code, unseen. */
static bool can_follow(const sgs_instruction *instruction) {
    const ZydisMnemonic mnemonic = instruction->is.mnemonic;
    return mnemonic != ZYDIS_MNEMONIC_XBEGIN &&
           (is_near_branch(instruction) || !uses(instruction, ZYDIS_REGISTER_RIP) ||
            mnemonic == ZYDIS_MNEMONIC_SYSCALL || mnemonic == ZYDIS_MNEMONIC_INT3);
}

/* An operand that is relative to rip becomes relative to a spare register that holds the same. */
static void put_copy(const sgs_instruction *original) {
    const ZydisDecodedInstruction *is = &original->is;
    if (!(is->attributes & ZYDIS_ATTRIB_IS_RELATIVE)) {
        sgs_put_bytes(original->address, is->length);
        return;
    }
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    memcpy(bytes, original->address, is->length);
    uint8_t *modrm = &bytes[is->raw.modrm.offset];
    for (unsigned rm = 0; rm < 8; rm++) {
        *modrm = (uint8_t)((*modrm & MODRM_REG) | MODRM_BASE_AND_DISP32 | rm);
        sgs_instruction copy;
        for (size_t i = 0; rm != RM_SIB && sgs_decode(&copy, bytes) && i < is->operand_count; i++) {
            if (copy.operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY) {
                continue;
            }
            const ZydisRegister spare = sgs_whole(copy.operands[i].mem.base);
            if (uses(original, spare)) {
                break;
            }
            sgs_put_park(spare);
            SGS_PUT(MOV, sgs_register(spare),
                    sgs_number((uintptr_t)(original->address + is->length)));
            sgs_put_bytes(bytes, is->length);
            sgs_put_unpark(spare);
            return;
        }
    }
    sgs_fail("no register is spare in a %s", ZydisMnemonicGetString(is->mnemonic));
}

/* With rax and rcx parked and the next address in rax: ends the record, and goes there. Nothing
 * here or in put_entrance() may change the flags, so jrcxz is the only test. */
static void put_exit(const sgs_block *block) {
    const size_t words = block->words + 1U;
    SGS_PUT(MOV, SGS_REG(RCX), SGS_VARIABLE(sgs_machine->cursor));
    SGS_PUT(MOV, SGS_WORD_AT(RCX, 8 * block->words), SGS_REG(RAX));
    SGS_PUT(LEA, SGS_REG(RCX), SGS_WORD_AT(RCX, 8 * words));
    SGS_PUT(MOV, SGS_VARIABLE(sgs_machine->cursor), SGS_REG(RCX));

    SGS_PUT(MOV, SGS_REG(ECX), SGS_VARIABLE(sgs_machine->excess));
    SGS_PUT(LEA, SGS_REG(ECX), SGS_WORD_AT(RCX, words));
    SGS_PUT(MOV, SGS_VARIABLE(sgs_machine->excess), SGS_REG(ECX));
    SGS_PUT(BSWAP, SGS_REG(ECX));
    SGS_PUT(MOVZX, SGS_REG(ECX), SGS_REG(CL)); /* 0 unless the excess is negative */
    SGS_PUT_BYTES(JRCXZ, 0);
    uint8_t *when_full = sgs_here();

    sgs_operand bucket = SGS_WORD_AT(NONE, (intptr_t)sgs_machine->buckets);
    bucket.mem.index = ZYDIS_REGISTER_RCX;
    bucket.mem.scale = 8;
    SGS_PUT(MOVZX, SGS_REG(ECX), SGS_REG(AX));
    SGS_PUT(JMP, bucket);
    when_full[-1] = (uint8_t)(sgs_here() - when_full);
    sgs_put_leave();
}

/* Falls through if rax is the block's address, and otherwise tries the rest of the bucket. */
static void put_entrance(const sgs_block *block, const uint8_t *rest) {
    sgs_operand difference = SGS_WORD_AT(RCX, 0);
    difference.mem.index = ZYDIS_REGISTER_RAX;
    difference.mem.scale = 1;
    SGS_PUT(MOV, SGS_REG(RCX), sgs_number(-(uintptr_t)block->address));
    SGS_PUT(LEA, SGS_REG(RCX), difference);
    SGS_PUT_BYTES(JRCXZ, SGS_JUMP_BYTES);
    sgs_put_jump(rest);
    sgs_put_unpark(ZYDIS_REGISTER_RAX);
    sgs_put_unpark(ZYDIS_REGISTER_RCX);
}

static void put_exit_to(const sgs_block *block, const uint8_t *address) {
    sgs_put_park(ZYDIS_REGISTER_RAX);
    sgs_put_park(ZYDIS_REGISTER_RCX);
    SGS_PUT(MOV, SGS_REG(RAX), sgs_number((uintptr_t)address));
    put_exit(block);
}

static void put_conditional(const sgs_block *block, const sgs_instruction *branch) {
    const uint8_t *after = branch->address + branch->is.length;
    const uint8_t opcode = branch->is.opcode;
    if (branch->is.address_width == 32) {
        SGS_PUT_BYTES(PREFIX_ADDRESS_SIZE);
    }
    SGS_PUT_BYTES(opcode >= FIRST_LOOP ? opcode : JCC_REL8 | (opcode & 15), SGS_JUMP_BYTES);
    uint8_t *not_taken = sgs_put_jump(sgs_here());
    put_exit_to(block, after + branch->operands[0].imm.value.s);
    sgs_aim_jump(not_taken, sgs_here());
    put_exit_to(block, after);
}

static bool is_only_instruction(const sgs_block *block, const sgs_instruction *instruction) {
    static const uint8_t ENDBR64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    return instruction->address == block->address ||
           (instruction->address == block->address + sizeof ENDBR64 &&
            memcmp(block->address, ENDBR64, sizeof ENDBR64) == 0);
}

/* The stack gets the original's return addresses, so exceptions and longjmp() work. */
static void put_unconditional(sgs_block *block, const sgs_instruction *branch) {
    const uint8_t *after = branch->address + branch->is.length;
    const ZydisDecodedOperand *operand = &branch->operands[0];
    block->ends_in_jump = branch->is.mnemonic == ZYDIS_MNEMONIC_JMP;
    block->is_stub = block->ends_in_jump && is_only_instruction(block, branch) &&
                     operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                     operand->mem.base == ZYDIS_REGISTER_RIP;
    sgs_put_park(ZYDIS_REGISTER_RAX);
    sgs_put_park(ZYDIS_REGISTER_RCX);
    if (branch->is.mnemonic == ZYDIS_MNEMONIC_RET) {
        block->depth_change = -1;
        SGS_PUT(POP, SGS_REG(RAX));
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            SGS_PUT(LEA, SGS_REG(RSP), SGS_WORD_AT(RSP, operand->imm.value.u));
        }
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        SGS_PUT(MOV, SGS_REG(RAX), sgs_number((uintptr_t)(after + operand->imm.value.s)));
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        block->jumps_by_register = block->ends_in_jump;
        SGS_PUT(MOV, SGS_REG(RAX), sgs_register(operand->reg.value));
    } else {
        sgs_put_contents_in_rax(branch, operand, 0, 8);
    }
    if (branch->is.mnemonic == ZYDIS_MNEMONIC_CALL) {
        block->depth_change = 1;
        SGS_PUT(MOV, SGS_REG(RCX), sgs_number((uintptr_t)after));
        SGS_PUT(PUSH, SGS_REG(RCX));
    }
    put_exit(block);
}

static void put_body(sgs_block *block, sgs_instruction *next) {
    sgs_instrument_start(block);
    for (;;) {
        const uint8_t *after = next->address + next->is.length;
        block->last = next->address;
        block->end = after;
        block->instructions++;
        sgs_instrument_before(next);
        if (is_near_branch(next)) {
            if (next->is.meta.category == ZYDIS_CATEGORY_COND_BR) {
                put_conditional(block, next);
            } else {
                put_unconditional(block, next);
            }
            return;
        }
        put_copy(next);
        sgs_instrument_after(next);
        if (block->words >= SGS_LONG_RECORD || block->instructions == MAX_INSTRUCTIONS ||
            is_stop(after) || !sgs_decode(next, after) || !can_follow(next) ||
            (is_start && is_start(next))) {
            put_exit_to(block, after);
            return;
        }
    }
}

const sgs_block *sgs_block_at(const uint8_t *address) {
    const size_t bucket = (uintptr_t)address % SGS_BUCKETS;
    for (const sgs_block *block = newest[bucket]; block; block = block->older) {
        if (block->address == address) {
            return block;
        }
    }
    /* A call of a null pointer is to crash, but Zydis would only refuse it. */
    (void)*(const volatile uint8_t *)address;
    sgs_instruction first;
    if (!sgs_decode(&first, address) || !can_follow(&first)) {
        return NULL;
    }
    if (block_count == SGS_MAX_BLOCKS) {
        sgs_fail("the traced code has more than %d blocks", SGS_MAX_BLOCKS);
    }
    sgs_block *block = &blocks[block_count++];
    *block = (sgs_block){.address = address, .older = newest[bucket], .stops = is_stop(address)};
    newest[bucket] = block;
    if (!block->stops) {
        const uint8_t *rest = sgs_machine->buckets[bucket];
        sgs_machine->buckets[bucket] = sgs_here();
        put_entrance(block, rest);
    }
    block->code = sgs_here();
    put_body(block, &first);
    return block;
}

const sgs_block *sgs_block_number(size_t number) {
    return number < block_count ? &blocks[number] : NULL;
}

void sgs_blocks_forget(void) {
    block_count = 0;
    memset((void *)newest, 0, sizeof newest);
    sgs_machine_empty_buckets();
}
