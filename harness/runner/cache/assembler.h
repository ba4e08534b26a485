/* Writes x86-64 instructions into the code cache, one after the other. */
#ifndef SGS_ASSEMBLER_H
#define SGS_ASSEMBLER_H

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef ZydisEncoderOperand sgs_operand;

/* An instruction of the target. */
typedef struct {
    const uint8_t *address;
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} sgs_instruction;

static inline sgs_operand sgs_register(ZydisRegister name) {
    return (sgs_operand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

static inline sgs_operand sgs_number(uint64_t value) {
    return (sgs_operand){.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.u = value};
}

static inline sgs_operand sgs_memory(ZydisRegister base, int64_t offset, size_t bytes) {
    return (sgs_operand){.type = ZYDIS_OPERAND_TYPE_MEMORY,
                         .mem = {.base = base, .displacement = offset, .size = (uint16_t)bytes}};
}

/* The register of 64 or more bits of which `name` is a part. */
static inline ZydisRegister sgs_whole(ZydisRegister name) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
}

static inline bool sgs_is_high_byte(ZydisRegister name) {
    return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}

#define SGS_REG(name) sgs_register(ZYDIS_REGISTER_##name)
#define SGS_WORD_AT(base, offset) sgs_memory(ZYDIS_REGISTER_##base, (int64_t)(offset), 8)
/* A variable in the memory of sgs_low_pages(). */
#define SGS_VARIABLE(name) sgs_memory(ZYDIS_REGISTER_NONE, (intptr_t)&(name), sizeof(name))
#define SGS_OPERANDS(...) ((const sgs_operand[ZYDIS_ENCODER_MAX_OPERANDS]){__VA_ARGS__})
#define SGS_PUT(mnemonic, ...) sgs_put(ZYDIS_MNEMONIC_##mnemonic, SGS_OPERANDS(__VA_ARGS__))
#define SGS_PUT_BYTES(...)                                                                         \
    sgs_put_bytes((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* Zeroed memory below 2 GiB, which an instruction can address with no register. */
void *sgs_low_pages(size_t size, int protection);

void sgs_assembler_open(void);
/* Turns to a second area, for code that is no part of a block. The next call turns back. */
void sgs_assemble_aside(void);
/* Where the next instruction goes. */
uint8_t *sgs_here(void);
void sgs_put(ZydisMnemonic mnemonic, const sgs_operand operands[ZYDIS_ENCODER_MAX_OPERANDS]);
void sgs_put_bytes(const uint8_t *bytes, size_t size);

enum { SGS_JUMP_BYTES = 5 };
/* Returns the jump's end, for sgs_aim_jump(). */
uint8_t *sgs_put_jump(const uint8_t *destination);
void sgs_aim_jump(uint8_t *end, const uint8_t *destination);

/* These change rax alone. The address leaves out the base of fs or gs, which never varies. */
void sgs_put_address_in_rax(const sgs_instruction *instruction, const ZydisDecodedOperand *memory);
/* Up to 8 of the operand's bytes from `offset` on. `bytes` is a power of two. */
void sgs_put_contents_in_rax(const sgs_instruction *instruction, const ZydisDecodedOperand *memory,
                             size_t offset, size_t bytes);

#endif
