/* The code keeps the record in rbx, the shadow of the flags in rbp, the table of pieces in r12 and
 * the shadow of an effect's memory operand in rsi. It spells out the commonest rules, calls the
 * others, and leaves all that is unusual to sgs_replay(). */
#include "compiled.h"
#include "assembler.h"

enum { IF_NOT_ZERO = 0x85, IF_ZERO = 0x84, IF_ABOVE = 0x87, MOST_DOUBTS = 3, LANE_BYTES = 16 };

/* The jumps by which the present effect turns to sgs_replay(). */
static uint8_t *doubts[MOST_DOUBTS];
static size_t doubt_count;

static void put_doubt(uint8_t condition) {
    SGS_PUT_BYTES(0x0f, condition, 0, 0, 0, 0);
    doubts[doubt_count++] = sgs_here();
}

static sgs_operand shadow_at(size_t offset, size_t bytes) {
    return sgs_memory(ZYDIS_REGISTER_NONE, (intptr_t)sgs_shadow + (intptr_t)offset, bytes);
}

static sgs_operand part_of(sgs_place place, size_t from, size_t bytes) {
    return place.offset == SGS_IN_MEMORY ? sgs_memory(ZYDIS_REGISTER_RSI, (int64_t)from, bytes)
                                         : shadow_at(place.offset + from, bytes);
}

/* With the effect, whatever is in rsi, and the record. */
static void put_call(uintptr_t function, const sgs_effect *effect) {
    SGS_PUT(MOV, SGS_REG(RDI), sgs_number((uintptr_t)effect));
    SGS_PUT(MOV, SGS_REG(RDX), SGS_REG(RBX));
    SGS_PUT(MOV, SGS_VARIABLE(sgs_shadow->flags), SGS_REG(RBP));
    SGS_PUT(MOV, SGS_REG(RAX), sgs_number(function));
    SGS_PUT(CALL, SGS_REG(RAX));
    SGS_PUT(MOV, SGS_REG(RBP), SGS_VARIABLE(sgs_shadow->flags));
}

static void put_plain_replay(const sgs_effect *effect) {
    SGS_PUT(MOV, SGS_REG(ESI), sgs_number(1));
    put_call((uintptr_t)sgs_replay, effect);
}

/* In doubt if the address is secret, or the shadow is not in one mapped piece. */
static void put_shadow_of_operand(const sgs_effect *effect) {
    SGS_PUT(MOV, SGS_REG(RAX), shadow_at(effect->base, 8));
    SGS_PUT(OR, SGS_REG(RAX), shadow_at(effect->index, 8));
    put_doubt(IF_NOT_ZERO);
    SGS_PUT(MOV, SGS_REG(RAX), sgs_number((uint64_t)effect->displacement));
    if (effect->address_word != SGS_NO_WORD) {
        SGS_PUT(ADD, SGS_REG(RAX), SGS_WORD_AT(RBX, 8 * effect->address_word));
    }
    sgs_operand piece = SGS_WORD_AT(R12, 0);
    piece.mem.index = ZYDIS_REGISTER_RCX, piece.mem.scale = sizeof *sgs_pieces;
    SGS_PUT(MOV, SGS_REG(RCX), SGS_REG(RAX));
    SGS_PUT(SHR, SGS_REG(RCX), sgs_number(SGS_PIECE_BITS));
    SGS_PUT(AND, SGS_REG(ECX), sgs_number(SGS_PIECES - 1));
    SGS_PUT(MOV, SGS_REG(RSI), piece);
    SGS_PUT(TEST, SGS_REG(RSI), SGS_REG(RSI));
    put_doubt(IF_ZERO);
    SGS_PUT(AND, SGS_REG(EAX), sgs_number(SGS_PIECE_BYTES - 1));
    SGS_PUT(CMP, SGS_REG(EAX), sgs_number(SGS_PIECE_BYTES - effect->memory_bytes));
    put_doubt(IF_ABOVE);
    SGS_PUT(ADD, SGS_REG(RSI), SGS_REG(RAX));
}

/* The part of rax or rcx that has this many bytes. */
static sgs_operand low(ZydisRegister whole, size_t bytes) {
    const ZydisRegisterClass class = bytes == 1   ? ZYDIS_REGCLASS_GPR8
                                     : bytes == 2 ? ZYDIS_REGCLASS_GPR16
                                     : bytes == 4 ? ZYDIS_REGCLASS_GPR32
                                                  : ZYDIS_REGCLASS_GPR64;
    return sgs_register(ZydisRegisterEncode(class, (uint8_t)ZydisRegisterGetId(whole)));
}

static void put_widened(ZydisRegister to, sgs_operand from, size_t bytes) {
    sgs_put(bytes < 4 ? ZYDIS_MNEMONIC_MOVZX : ZYDIS_MNEMONIC_MOV,
            SGS_OPERANDS(low(to, bytes < 4 ? 4 : bytes), from));
}

static bool is_width(size_t bytes) {
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

static bool is_word(sgs_place place) {
    return is_width(place.bytes) && is_width(place.bytes + place.cleared) &&
           place.offset != SGS_OFFSET(flags);
}

static bool has_word_rule(const sgs_effect *effect) {
    bool has = (effect->rule == sgs_bitwise || effect->rule == sgs_leftward) &&
               (!effect->output_count || is_word(effect->outputs[0]));
    for (size_t i = 0; i < effect->input_count; i++) {
        has &= is_word(effect->inputs[i]);
    }
    return has;
}

/* They are secret if any bit of rax is. */
static void put_flags(const sgs_effect *effect) {
    const uint64_t replaced = (effect->flags_written & ~effect->flags_kept) | effect->flags_cleared;
    if (replaced) {
        SGS_PUT(AND, SGS_REG(RBP), sgs_number(~replaced));
    }
    if (effect->flags_written) {
        SGS_PUT(NEG, SGS_REG(RAX));
        SGS_PUT(SBB, SGS_REG(EAX), SGS_REG(EAX));
        SGS_PUT(AND, SGS_REG(EAX), sgs_number(effect->flags_written));
        SGS_PUT(OR, SGS_REG(RBP), SGS_REG(RAX));
    }
}

static void put_word_rule(const sgs_effect *effect) {
    SGS_PUT(XOR, SGS_REG(EAX), SGS_REG(EAX));
    if (effect->rule == sgs_leftward && effect->flags_read) {
        SGS_PUT(TEST, SGS_REG(EBP), sgs_number(effect->flags_read));
        SGS_PUT(SETNZ, SGS_REG(AL));
    }
    for (size_t i = 0; i < effect->input_count; i++) {
        const sgs_place input = effect->inputs[i];
        put_widened(ZYDIS_REGISTER_RCX, part_of(input, 0, input.bytes), input.bytes);
        SGS_PUT(OR, SGS_REG(RAX), SGS_REG(RCX));
    }
    if (effect->rule == sgs_leftward) {
        SGS_PUT(MOV, SGS_REG(RCX), SGS_REG(RAX));
        SGS_PUT(NEG, SGS_REG(RCX));
        SGS_PUT(OR, SGS_REG(RAX), SGS_REG(RCX));
    } else if (effect->constant != UINT64_MAX) {
        SGS_PUT(MOV, SGS_REG(RCX), sgs_number(effect->constant));
        SGS_PUT(AND, SGS_REG(RAX), SGS_REG(RCX));
    }
    if (effect->output_count) {
        const sgs_place output = effect->outputs[0];
        const size_t written = output.bytes + output.cleared;
        put_widened(ZYDIS_REGISTER_RCX, low(ZYDIS_REGISTER_RAX, output.bytes), output.bytes);
        SGS_PUT(MOV, part_of(output, 0, written), low(ZYDIS_REGISTER_RCX, written));
    }
    put_flags(effect);
}

static void put_vector_rule(const sgs_effect *effect) {
    const sgs_place output = effect->outputs[0], *inputs = effect->inputs;
    for (size_t at = 0; at < output.bytes; at += LANE_BYTES) {
        SGS_PUT(MOVUPS, SGS_REG(XMM0), part_of(inputs[0], at, LANE_BYTES));
        for (size_t i = 1; i < 3; i++) {
            if (inputs[i].offset != inputs[0].offset) {
                SGS_PUT(MOVUPS, SGS_REG(XMM1), part_of(inputs[i], at, LANE_BYTES));
                SGS_PUT(ORPS, SGS_REG(XMM0), SGS_REG(XMM1));
            }
        }
        SGS_PUT(MOVUPS, part_of(output, at, LANE_BYTES), SGS_REG(XMM0));
    }
    for (size_t at = 0; at < output.cleared; at += LANE_BYTES) {
        SGS_PUT(XORPS, SGS_REG(XMM0), SGS_REG(XMM0));
        SGS_PUT(MOVUPS, part_of(output, output.bytes + at, LANE_BYTES), SGS_REG(XMM0));
    }
}

/* A conditional jump. */
static bool only_checks_flags(const sgs_effect *effect) {
    return effect->rule == sgs_mix && !effect->input_count && !effect->output_count &&
           !effect->has_address && !effect->flags_written && !effect->flags_cleared;
}

static bool is_unusual(const sgs_effect *effect) {
    const bool names_memory = sgs_any_in_memory(effect->inputs, effect->input_count) ||
                              sgs_any_in_memory(effect->outputs, effect->output_count);
    return effect->finding || effect->is_thread_local ||
           (effect->has_address ? !effect->memory_bytes : names_memory);
}

static void put_rule(const sgs_effect *effect) {
    if (effect->has_address) {
        put_shadow_of_operand(effect);
    }
    if (has_word_rule(effect)) {
        put_word_rule(effect);
    } else if (effect->rule == sgs_bitwise_words) {
        put_vector_rule(effect);
    } else {
        put_call((uintptr_t)effect->rule, effect);
    }
}

static void put_effect(const sgs_effect *effect) {
    doubt_count = 0;
    if (only_checks_flags(effect)) {
        SGS_PUT(TEST, SGS_REG(EBP), sgs_number(effect->flags_read));
        put_doubt(IF_NOT_ZERO);
    } else if (is_unusual(effect)) {
        put_plain_replay(effect);
    } else {
        put_rule(effect);
    }
    if (doubt_count) {
        uint8_t *past = sgs_put_jump(sgs_here());
        while (doubt_count) {
            sgs_aim_jump(doubts[--doubt_count], sgs_here());
        }
        put_plain_replay(effect);
        sgs_aim_jump(past, sgs_here());
    }
}

sgs_replayer *sgs_compile_replay(const sgs_effect *effects, size_t count) {
    sgs_assemble_aside();
    sgs_replayer *start = (sgs_replayer *)sgs_here();
    SGS_PUT(PUSH, SGS_REG(RBX));
    SGS_PUT(PUSH, SGS_REG(RBP));
    SGS_PUT(PUSH, SGS_REG(R12));
    SGS_PUT(MOV, SGS_REG(RBX), SGS_REG(RDI));
    SGS_PUT(MOV, SGS_REG(RBP), SGS_VARIABLE(sgs_shadow->flags));
    SGS_PUT(MOV, SGS_REG(R12), sgs_number((uintptr_t)&sgs_pieces));
    SGS_PUT(MOV, SGS_REG(R12), SGS_WORD_AT(R12, 0));
    for (size_t i = 0; i < count; i++) {
        put_effect(&effects[i]);
    }
    SGS_PUT(MOV, SGS_VARIABLE(sgs_shadow->flags), SGS_REG(RBP));
    SGS_PUT(POP, SGS_REG(R12));
    SGS_PUT(POP, SGS_REG(RBP));
    SGS_PUT(POP, SGS_REG(RBX));
    SGS_PUT(RET, {0});
    sgs_assemble_aside();
    return start;
}
