#include "decode.h"

#include <string.h>

#define BITS SGS_BITS

static const sgs_comparison NO_COMPARISON;

/* ThumbExpandImm, A5.3.2. */
static int64_t expanded(unsigned first, unsigned second) {
    static const uint32_t patterns[] = {1, 0x00010001, 0x01000100, 0x01010101};
    const unsigned code =
        BITS(first, 10, 10) << 11 | BITS(second, 14, 12) << 8 | BITS(second, 7, 0);
    const uint32_t rotated = 0x80 | BITS(code, 6, 0), turn = code >> 7;
    const uint32_t repeated = BITS(code, 7, 0) * patterns[BITS(code, 9, 8)];
    return turn < 8 ? repeated : rotated << (32 - turn);
}

static sgs_comparison arm_registers(unsigned left, unsigned right) {
    return (sgs_comparison){4, sgs_arm_register(left), sgs_arm_register(right)};
}

static sgs_comparison arm_number(unsigned left, int64_t number) {
    return (sgs_comparison){4, sgs_arm_register(left), 0, .number = number};
}

/* cmp in its five encodings, cmn with a number, and cbz and cbnz. */
static sgs_comparison thumb_comparison(unsigned first, unsigned second) {
    if ((first & 0xf800) == 0x2800) {
        return arm_number(BITS(first, 10, 8), BITS(first, 7, 0));
    }
    if ((first & 0xffc0) == 0x4280) {
        return arm_registers(BITS(first, 2, 0), BITS(first, 5, 3));
    }
    if ((first & 0xff00) == 0x4500) {
        return arm_registers(BITS(first, 7, 7) << 3 | BITS(first, 2, 0), BITS(first, 6, 3));
    }
    if ((first & 0xf500) == 0xb100) {
        return arm_number(BITS(first, 2, 0), 0);
    }
    if ((first & 0xfff0) == 0xebb0 && (second & 0xfff0) == 0x0f00) {
        return arm_registers(BITS(first, 3, 0), BITS(second, 3, 0));
    }
    const bool is_cmp = (first & 0xfbf0) == 0xf1b0, is_cmn = (first & 0xfbf0) == 0xf110;
    if ((is_cmp || is_cmn) && (second & 0x8f00) == 0x0f00) {
        const int64_t number = expanded(first, second);
        return arm_number(BITS(first, 3, 0), is_cmp ? number : -number);
    }
    return NO_COMPARISON;
}

/* sub, rsb, eor and orr. */
static sgs_comparison thumb_half_comparison(unsigned first, unsigned second) {
    enum { ORR = 2, EOR = 4, SUB = 13, RSB = 14, PC = 15 };
    if ((first & 0xfe00) == 0x1a00) {
        return arm_registers(BITS(first, 5, 3), BITS(first, 8, 6));
    }
    if ((first & 0xfe00) == 0x1e00) {
        return arm_number(BITS(first, 5, 3), BITS(first, 8, 6));
    }
    if ((first & 0xf800) == 0x3800) {
        return arm_number(BITS(first, 10, 8), BITS(first, 7, 0));
    }
    if ((first & 0xffc0) == 0x4040 || (first & 0xffc0) == 0x4300) {
        return arm_registers(BITS(first, 2, 0), BITS(first, 5, 3));
    }
    const unsigned op = BITS(first, 8, 5), left = BITS(first, 3, 0);
    if ((op != ORR && op != EOR && op != SUB && op != RSB) || left == PC) {
        return NO_COMPARISON;
    }
    if ((first & 0xfe00) == 0xea00 && !(second & 0xf0f0)) {
        return arm_registers(left, BITS(second, 3, 0));
    }
    const bool has_number = (first & 0xfa00) == 0xf000 && !(second & 0x8000);
    return has_number ? arm_number(left, expanded(first, second)) : NO_COMPARISON;
}

/* slt, sltu and xor, in each of their forms. */
static sgs_comparison riscv_half_comparison(uint32_t code) {
    enum { WITH_NUMBER = 0x13, WITH_REGISTER = 0x33, SLT = 2, XOR = 4 };
    if ((code & 0xfc63) == 0x8c21) {
        return (sgs_comparison){4, UC_RISCV_REG_X8 + BITS(code, 9, 7),
                                UC_RISCV_REG_X8 + BITS(code, 4, 2)};
    }
    const uint8_t bytes = BITS(code, 14, 12) >= SLT && BITS(code, 14, 12) <= XOR ? 4 : 0;
    const uint16_t left = UC_RISCV_REG_X0 + BITS(code, 19, 15);
    if (BITS(code, 6, 0) == WITH_REGISTER && !BITS(code, 31, 25)) {
        return (sgs_comparison){bytes, left, UC_RISCV_REG_X0 + BITS(code, 24, 20)};
    }
    return BITS(code, 6, 0) == WITH_NUMBER
               ? (sgs_comparison){bytes, left, 0, .number = (int32_t)code >> 20}
               : NO_COMPARISON;
}

/* The conditional branches. */
static sgs_comparison riscv_comparison(uint32_t code) {
    if ((code & 0xc003) == 0xc001) {
        return (sgs_comparison){4, UC_RISCV_REG_X8 + BITS(code, 9, 7), 0};
    }
    return (sgs_comparison){BITS(code, 6, 0) == 0x63 ? 4 : 0, UC_RISCV_REG_X0 + BITS(code, 19, 15),
                            UC_RISCV_REG_X0 + BITS(code, 24, 20)};
}

/* subs and so cmp, cmn with a number, ccmp, and cbz and cbnz. */
static sgs_comparison a64_comparison(uint32_t code) {
    const uint8_t bytes = code >> 31 ? 8 : 4;
    const uint16_t left = sgs_a64_register(BITS(code, 9, 5));
    const bool is_subs = (code & 0x7f800000) == 0x71000000;
    if (is_subs || (code & 0x7f80001f) == 0x3100001f) {
        const int64_t number = BITS(code, 21, 10) << 12 * BITS(code, 22, 22);
        return (sgs_comparison){bytes, left, 0, .number = is_subs ? number : -number};
    }
    if ((code & 0x7f20fc00) == 0x6b000000 || (code & 0x7fe01c00) == 0x6b200000 ||
        (code & 0x7fe00c10) == 0x7a400000) {
        return (sgs_comparison){bytes, left, sgs_a64_register(BITS(code, 20, 16))};
    }
    if ((code & 0x7fe00c10) == 0x7a400800) {
        return (sgs_comparison){bytes, left, 0, .number = BITS(code, 20, 16)};
    }
    if ((code & 0x7e000000) == 0x34000000) {
        return (sgs_comparison){bytes, sgs_a64_register(BITS(code, 4, 0)), 0};
    }
    return NO_COMPARISON;
}

/* On a 32-bit core: whether a conditional branch or an IT comes soon after. */
static bool leads_to_choice(uint32_t address) {
    enum { WITHIN = 6 };
    const bool is_thumb = sgs_guest_core()->set == SGS_THUMB;
    for (unsigned i = 0; i < WITHIN; i++) {
        address += sgs_size_at(address);
        if (sgs_aim_of_branch(address) || (is_thumb && sgs_it_length(address))) {
            return true;
        }
    }
    return false;
}

sgs_comparison sgs_comparison_at(uint32_t address) {
    const uint32_t code = sgs_word_in_guest(address);
    if (sgs_guest_core()->set == SGS_A64) {
        sgs_comparison found = a64_comparison(code);
        /* Not a subs with a result, nor a ccmp. */
        found.only_compares = found.bytes && (BITS(code, 4, 0) == 31 || sgs_aim_of_branch(address));
        return found;
    }
    const bool is_thumb = sgs_guest_core()->set == SGS_THUMB;
    const unsigned first = BITS(code, 15, 0), second = code >> 16;
    sgs_comparison plain = is_thumb ? thumb_comparison(first, second) : riscv_comparison(code);
    plain.only_compares = plain.bytes;
    if (plain.bytes || !leads_to_choice(address)) {
        return plain;
    }
    return is_thumb ? thumb_half_comparison(first, second) : riscv_half_comparison(code);
}

/* The distance has a sign, in the highest of its `bits`. */
static uint32_t moved(uint32_t address, uint32_t distance, unsigned bits) {
    const uint32_t sign = 1U << (bits - 1);
    return address + ((distance ^ sign) - sign);
}

/* b in its two encodings with a condition, and cbz and cbnz. */
static uint32_t thumb_aim(uint32_t address, unsigned first, unsigned second) {
    if ((first & 0xf000) == 0xd000 && BITS(first, 11, 9) != 7) {
        return moved(address + 4, BITS(first, 7, 0) << 1, 9);
    }
    if ((first & 0xf800) == 0xf000 && (second & 0xd000) == 0x8000 && BITS(first, 9, 7) != 7) {
        const uint32_t high =
            BITS(first, 10, 10) << 2 | BITS(second, 11, 11) << 1 | BITS(second, 13, 13);
        return moved(address + 4, high << 18 | BITS(first, 5, 0) << 12 | BITS(second, 10, 0) << 1,
                     21);
    }
    if ((first & 0xf500) == 0xb100) {
        return address + 4 + (BITS(first, 9, 9) << 6 | BITS(first, 7, 3) << 1);
    }
    return 0;
}

/* c.beqz and c.bnez, and the six of full size. */
static uint32_t riscv_aim(uint32_t address, uint32_t code) {
    if ((code & 0xc003) == 0xc001) {
        const uint32_t high = BITS(code, 12, 12) << 3 | BITS(code, 6, 5) << 1 | BITS(code, 2, 2);
        return moved(address, high << 5 | BITS(code, 11, 10) << 3 | BITS(code, 4, 3) << 1, 9);
    }
    if (BITS(code, 6, 0) == 0x63) {
        const uint32_t high = BITS(code, 31, 31) << 1 | BITS(code, 7, 7);
        return moved(address, high << 11 | BITS(code, 30, 25) << 5 | BITS(code, 11, 8) << 1, 13);
    }
    return 0;
}

/* b with a condition, cbz and cbnz, and tbz and tbnz. */
static uint32_t a64_aim(uint32_t address, uint32_t code) {
    if ((code & 0xff000010) == 0x54000000 || (code & 0x7e000000) == 0x34000000) {
        return moved(address, BITS(code, 23, 5) << 2, 21);
    }
    return (code & 0x7e000000) == 0x36000000 ? moved(address, BITS(code, 18, 5) << 2, 16) : 0;
}

uint32_t sgs_aim_of_branch(uint32_t address) {
    const uint32_t code = sgs_word_in_guest(address);
    switch (sgs_guest_core()->set) {
    case SGS_RISCV:
        return riscv_aim(address, code);
    case SGS_A64:
        return a64_aim(address, code);
    default:
        return thumb_aim(address, BITS(code, 15, 0), code >> 16);
    }
}

bool sgs_mark_starts_at(uint32_t address) {
    static const struct {
        sgs_instruction_set set;
        unsigned words;
        uint32_t code[5];
    } marks[] = {
        {SGS_THUMB, 5, {0x0cfcea4f, 0x3c7cea4f, 0x7c7cea4f, 0x4cfcea4f, 0x0a0aea4a}},
        {SGS_THUMB, 2, {0x46c946d2, 0x46e446db}},
        {SGS_RISCV, 4, {0x00305013, 0x00d05013, 0x01d05013, 0x01305013}},
        {SGS_A64, 5, {0x93cc0d8c, 0x93cc358c, 0x93cccd8c, 0x93ccf58c, 0xaa0a014a}},
    };
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        if (marks[i].set == sgs_guest_core()->set &&
            memcmp(sgs_guest_pointer(address), marks[i].code, 4 * marks[i].words) == 0) {
            return true;
        }
    }
    return false;
}
