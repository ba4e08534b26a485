#define _GNU_SOURCE
#include "assembler.h"
#include "runner.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_MIB = 256, ASIDE_MIB = 96, JMP_REL32 = 0xe9, PREFIX_FS = 0x64, PREFIX_GS = 0x65 };

static uint8_t *next, *limit, *other_next, *other_limit;

void *sgs_low_pages(size_t size, int protection) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE | protection,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_32BIT, -1, 0);
    if (pages == MAP_FAILED) {
        sgs_fail("cannot map the code cache: %s", strerror(errno));
    }
    return pages;
}

void sgs_assembler_open(void) {
    next = sgs_low_pages((size_t)CACHE_MIB << 20, PROT_EXEC);
    other_limit = next + ((size_t)CACHE_MIB << 20);
    limit = other_next = other_limit - ((size_t)ASIDE_MIB << 20);
}

void sgs_assemble_aside(void) {
    uint8_t *const was_next = next, *const was_limit = limit;
    next = other_next, limit = other_limit;
    other_next = was_next, other_limit = was_limit;
}

uint8_t *sgs_here(void) {
    return next;
}

void sgs_put_bytes(const uint8_t *bytes, size_t size) {
    if (size > (size_t)(limit - next)) {
        sgs_fail("the traced code outgrew its %d MiB", CACHE_MIB);
    }
    memcpy(next, bytes, size);
    next += size;
}

void sgs_put(ZydisMnemonic mnemonic, const sgs_operand operands[ZYDIS_ENCODER_MAX_OPERANDS]) {
    ZydisEncoderRequest request = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                   .mnemonic = mnemonic};
    for (size_t i = 0; i < ZYDIS_ENCODER_MAX_OPERANDS && operands[i].type; i++) {
        request.operands[request.operand_count++] = operands[i];
    }
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZyanUSize size = sizeof bytes;
    if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes, &size))) {
        sgs_fail("Zydis cannot encode a %s", ZydisMnemonicGetString(mnemonic));
    }
    sgs_put_bytes(bytes, size);
}

void sgs_aim_jump(uint8_t *end, const uint8_t *destination) {
    const int32_t distance = (int32_t)(destination - end);
    memcpy(end - sizeof distance, &distance, sizeof distance);
}

uint8_t *sgs_put_jump(const uint8_t *destination) {
    SGS_PUT_BYTES(JMP_REL32, 0, 0, 0, 0);
    sgs_aim_jump(next, destination);
    return next;
}

void sgs_put_address_in_rax(const sgs_instruction *instruction, const ZydisDecodedOperand *memory) {
    ZyanU64 fixed;
    if (ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction->is, memory,
                                              (uintptr_t)instruction->address, &fixed))) {
        SGS_PUT(MOV, SGS_REG(RAX), sgs_number(fixed));
        return;
    }
    sgs_operand sum =
        sgs_memory(memory->mem.base, memory->mem.disp.value, instruction->is.address_width / 8);
    sum.mem.index = memory->mem.index;
    sum.mem.scale = memory->mem.scale;
    SGS_PUT(LEA, SGS_REG(RAX), sum);
}

void sgs_put_contents_in_rax(const sgs_instruction *instruction, const ZydisDecodedOperand *memory,
                             size_t offset, size_t bytes) {
    sgs_put_address_in_rax(instruction, memory);
    if (memory->mem.segment == ZYDIS_REGISTER_FS || memory->mem.segment == ZYDIS_REGISTER_GS) {
        SGS_PUT_BYTES(memory->mem.segment == ZYDIS_REGISTER_FS ? PREFIX_FS : PREFIX_GS);
    }
    const sgs_operand source =
        sgs_memory(ZYDIS_REGISTER_RAX, (int64_t)offset, bytes < 8 ? bytes : 8);
    if (bytes < 4) {
        SGS_PUT(MOVZX, SGS_REG(EAX), source);
    } else {
        SGS_PUT(MOV, bytes == 4 ? SGS_REG(EAX) : SGS_REG(RAX), source);
    }
}
