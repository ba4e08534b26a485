#include "probes.h"
#include "call_stack.h"
#include "machine.h"
#include "record.h"
#include "runner.h"

#include <string.h>

enum { MAX_PROBES = 1 << 22, PAGE_BYTES = 4096 };
enum { FXSAVE_ST0 = 32, FXSAVE_STRIDE = 16, X87_BITS = 80 };

static sgs_probe *probes;
static size_t probe_count;

static sgs_block *block;
static const sgs_instruction *current;
/* Whether the record already fixes this register's value, so that it needs no second probe. */
static bool recorded[ZYDIS_REGISTER_MAX_VALUE + 1];

void sgs_probes_open(void) {
    probes = sgs_pages(MAX_PROBES * sizeof *probes);
}

void sgs_instrument_start(sgs_block *started) {
    block = started;
    block->function = sgs_function_at(block->address);
    block->notes = probes + probe_count;
    memset(recorded, 0, sizeof recorded);
    recorded[ZYDIS_REGISTER_NONE] = recorded[ZYDIS_REGISTER_RIP] = true;
}

static sgs_probe *add_probe(sgs_sight sight, size_t word, uint64_t bits) {
    if (probe_count == MAX_PROBES) {
        sgs_fail("the traced code has more than %d operands to record", MAX_PROBES);
    }
    block->note_count++;
    probes[probe_count] = (sgs_probe){current->address, bits, .word = word, .sight = sight};
    return &probes[probe_count++];
}

/* A probe for each lane of the vector that starts at `word`. Masked lanes do nothing. */
static void add_lanes(sgs_sight sight, size_t word, size_t lanes, size_t lane_bits, int mask_word) {
    for (size_t lane = 0; lane < lanes; lane++) {
        const size_t start = lane * lane_bits;
        sgs_probe *probe =
            add_probe(sight, word + start / 64, sgs_low_bits(lane_bits) << start % 64);
        if (mask_word != SGS_NO_MASK) {
            probe->lane = (uint64_t)1 << lane;
            probe->mask_word = (uint16_t)mask_word;
        }
    }
}

static void probe_base(ZydisRegister base) {
    if (!recorded[base]) {
        add_probe(SGS_SAW_ADDRESS, sgs_record_register(base), sgs_low_bits(sgs_bits_of(base)));
        recorded[base] = base == sgs_whole(base);
    }
}

static void probe_gather_or_scatter(const ZydisDecodedOperand *memory) {
    const size_t index_bits = current->is.opcode & 1 ? 64 : 32;
    const size_t widest = memory->size > index_bits ? memory->size : index_bits;
    const size_t lanes = current->is.avx.vector_length / widest;
    const int mask = sgs_record_mask(lanes, memory->size);
    probe_base(memory->mem.base);
    add_probe(SGS_SAW_MASK, mask, sgs_low_bits(lanes));
    add_lanes(SGS_SAW_INDEX, sgs_record_vector(memory->mem.index), lanes, index_bits, mask);
}

/* The most that any operand has. Higher bits of a mask register are ignored. */
static size_t lane_count(void) {
    size_t lanes = 1;
    for (size_t i = 0; i < current->is.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &current->operands[i];
        const bool is_mask = operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                             ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_MASK;
        lanes = !is_mask && operand->element_count > lanes ? operand->element_count : lanes;
    }
    return lanes;
}

static void probe_access(const ZydisDecodedOperand *memory) {
    const ZydisDecodedInstruction *is = &current->is;
    const ZydisDecodedOperand *second = &current->operands[1];
    if (is->mnemonic == ZYDIS_MNEMONIC_XLAT) {
        probe_base(ZYDIS_REGISTER_RBX);
        probe_base(ZYDIS_REGISTER_AL);
    } else if (memory->mem.index == ZYDIS_REGISTER_NONE) {
        probe_base(memory->mem.base);
    } else if (!recorded[memory->mem.base] || !recorded[memory->mem.index]) {
        add_probe(SGS_SAW_ADDRESS, sgs_record_address(memory), UINT64_MAX);
    }
    /* The high bits of a bit's number pick the word that bt, bts, btr and btc reach. */
    if (is->meta.category == ZYDIS_CATEGORY_BITBYTE && is->operand_count_visible == 2 &&
        memory == current->operands && second->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        add_probe(SGS_SAW_ADDRESS, sgs_record_register(second->reg.value),
                  sgs_low_bits(second->size) & -(uint64_t)second->size);
    }
    const int mask = sgs_record_mask(lane_count(), memory->element_size);
    if (mask != SGS_NO_MASK) {
        const bool in_register = is->avx.mask.reg > ZYDIS_REGISTER_K0;
        add_probe(SGS_SAW_MASK, mask, in_register ? sgs_low_bits(lane_count()) : UINT64_MAX);
    }
}

/* An operand of div, idiv or an x87 instruction. */
static void probe_number(const ZydisDecodedOperand *operand) {
    const ZydisRegister name = operand->reg.value;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        add_probe(SGS_SAW_OPERAND, sgs_record_contents(operand), UINT64_MAX);
    } else if (name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_R15) {
        const int shift = sgs_is_high_byte(name) ? 8 : 0;
        add_probe(SGS_SAW_OPERAND, sgs_record_register(name),
                  sgs_low_bits(sgs_bits_of(name)) << shift);
    } else if (name >= ZYDIS_REGISTER_ST0 && name <= ZYDIS_REGISTER_ST7) {
        const uint8_t *saved =
            sgs_machine->x87 + FXSAVE_ST0 + (size_t)(name - ZYDIS_REGISTER_ST0) * FXSAVE_STRIDE;
        SGS_PUT(FXSAVE64, SGS_VARIABLE(sgs_machine->x87));
        for (size_t bit = 0; bit < X87_BITS; bit += 64) {
            const sgs_operand part = SGS_WORD_AT(NONE, (intptr_t)(saved + bit / 8));
            add_probe(SGS_SAW_OPERAND, sgs_record_result(ZYDIS_MNEMONIC_MOV, SGS_REG(RAX), part),
                      sgs_low_bits(X87_BITS - bit));
        }
    }
}

/* The name ends in p or s, for packed or scalar, and then in d, s or h, for the precision. */
static void probe_vector_division(const char *name) {
    const char *ending = name + strlen(name) - 2;
    const size_t lane_bits = ending[1] == 'd' ? 64 : ending[1] == 's' ? 32 : 16;
    const size_t lanes =
        ending[0] == 'p' ? sgs_bits_of(current->operands[0].reg.value) / lane_bits : 1;
    const int mask = sgs_record_mask(lanes, lane_bits);
    if (mask != SGS_NO_MASK) {
        add_probe(SGS_SAW_OPERAND, mask, sgs_low_bits(lanes));
    }
    const size_t count = current->is.operand_count_visible;
    for (size_t i = count - (strstr(name, "div") ? 2 : 1); i < count; i++) {
        const ZydisDecodedOperand *source = &current->operands[i];
        if (source->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            add_lanes(SGS_SAW_OPERAND, sgs_record_vector(source->reg.value), lanes, lane_bits,
                      mask);
        } else if (source->size == lanes * lane_bits) {
            add_lanes(SGS_SAW_OPERAND, sgs_record_contents(source), lanes, lane_bits, mask);
        } else { /* One number, for every lane. */
            probe_number(source);
        }
    }
}

static void probe_division(void) {
    const char *name = ZydisMnemonicGetString(current->is.mnemonic);
    const bool is_root = strstr(name, "sqrt") && !strstr(name, "rsqrt");
    if (!is_root && !strstr(name, "div") && !strstr(name, "fprem")) {
        return;
    }
    if (name[0] != 'f' && current->is.operand_count_visible > 1) {
        probe_vector_division(name);
        return;
    }
    for (size_t i = 0; i < current->is.operand_count; i++) {
        if (current->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
            probe_number(&current->operands[i]);
        }
    }
}

static void probe_float(void) {
    bool is_wanted = false;
    for (size_t i = 0; !is_wanted && sgs_option("float_at", i); i++) {
        const char *text = sgs_option("float_at", i);
        is_wanted = sgs_next_number(&text) == (uintptr_t)current->address % PAGE_BYTES;
    }
    const size_t first = probe_count;
    for (size_t i = 0; is_wanted && i < current->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &current->operands[i];
        const bool is_vector =
            operand->type == ZYDIS_OPERAND_TYPE_REGISTER && sgs_bits_of(operand->reg.value) >= 128;
        const bool is_scalar =
            is_vector && current->operands[current->is.operand_count_visible - 1].size <= 64;
        if (is_vector && operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
            add_lanes(SGS_SAW_OPERAND, sgs_record_vector(operand->reg.value),
                      is_scalar ? 1 : operand->size / 32,
                      is_scalar && operand->element_size == 64 ? 64 : 32, SGS_NO_MASK);
        } else if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
                   current->is.avx.mask.reg <= ZYDIS_REGISTER_K0) {
            probe_number(operand);
        }
    }
    for (size_t i = first; i < probe_count; i++) {
        probes[i].sight = SGS_SAW_FLOAT;
    }
}

static void probe_repeat_count(void) {
    if (current->is.attributes &
        (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) {
        add_probe(SGS_SAW_COUNT, sgs_record_register(ZYDIS_REGISTER_RCX),
                  sgs_low_bits(current->is.address_width));
    }
}

void sgs_instrument_before(const sgs_instruction *instruction) {
    current = instruction;
    sgs_record_for(block, instruction);
    for (size_t i = 0; i < current->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &current->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            current->is.mnemonic == ZYDIS_MNEMONIC_NOP) {
            continue;
        }
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
            probe_gather_or_scatter(operand);
        } else if (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM) {
            probe_access(operand);
        }
    }
    probe_division();
    probe_float();
    probe_repeat_count();
}

void sgs_instrument_after(const sgs_instruction *instruction) {
    const ZydisInstructionCategory category = instruction->is.meta.category;
    const bool steps_stack = category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP;
    probe_repeat_count(); /* A repeated comparison may have stopped early. */
    for (size_t i = 0; i < instruction->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            !(steps_stack && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)) {
            recorded[sgs_whole(operand->reg.value)] = false;
        }
    }
    recorded[ZYDIS_REGISTER_NONE] = true;
}
