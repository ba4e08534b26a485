/* The little that the emulator itself must know of an instruction. */
#ifndef SGS_DECODE_H
#define SGS_DECODE_H

#include "emulator.h"

#include <string.h>

#define SGS_BITS(word, high, low) ((word) >> (low) & ((1U << ((high) - (low) + 1)) - 1))

/* Unicorn's names for the numbers in an instruction. */
static inline uint16_t sgs_arm_register(unsigned number) {
    return number == 14 ? UC_ARM_REG_LR : number == 13 ? UC_ARM_REG_SP : UC_ARM_REG_R0 + number;
}

static inline uint16_t sgs_a64_register(unsigned number) {
    static const uint16_t last[] = {UC_ARM64_REG_X29, UC_ARM64_REG_X30, UC_ARM64_REG_XZR};
    return number < 29 ? UC_ARM64_REG_X0 + number : last[number - 29];
}

/* Of a register with another, or with a number. */
typedef struct {
    uint8_t bytes;        /* 0 for any other instruction, and where an operand is shifted */
    uint16_t left, right; /* Unicorn's names; `right` is 0 for the number */
    bool only_compares;   /* and writes no register */
    int64_t number;
} sgs_comparison;

/* A 32-bit core compares the halves of 64-bit values by arithmetic, and branches on the result. So
 * such arithmetic counts too, shortly before a branch. */
sgs_comparison sgs_comparison_at(uint32_t address);

/* Where a conditional branch leads when it is taken; 0 for any other instruction. */
uint32_t sgs_aim_of_branch(uint32_t address);

/* Whether a mark of marks.h starts here. */
bool sgs_mark_starts_at(uint32_t address);

/* Of Thumb code. */
static inline uint32_t sgs_thumb_size(uint32_t address) {
    return *(const uint16_t *)sgs_guest_pointer(address) >= 0xe800 ? 4 : 2;
}

/* The four bytes from there on. */
static inline uint32_t sgs_word_in_guest(uintptr_t address) {
    uint32_t word;
    memcpy(&word, sgs_guest_pointer(address), sizeof word);
    return word;
}

static inline uint32_t sgs_size_at(uint32_t address) {
    const unsigned set = sgs_guest_core()->set;
    return set == SGS_THUMB ? sgs_thumb_size(address)
           : set == SGS_A64 || SGS_BITS(*sgs_guest_pointer(address), 1, 0) == 3 ? 4
                                                                                : 2;
}

/* How many instructions this one makes conditional: 0 unless it is an IT. */
static inline unsigned sgs_it_length(uint32_t address) {
    const unsigned code = *(const uint16_t *)sgs_guest_pointer(address);
    return code >> 8 == 0xbf && code & 15 ? 4 - (unsigned)__builtin_ctz(code) : 0;
}

#endif
