#include "plan.h"
#include "families.h"
#include "machine.h"
#include "operands.h"
#include "record.h"
#include "stubs.h"

enum { NOT_ZERO = 5, XSAVE_HEADER = 512 };

static const sgs_instruction *current;
static const ZydisDecodedInstruction *is;
/* Its operands, without the write mask and the flags. */
static const ZydisDecodedOperand *data[ZYDIS_MAX_OPERAND_COUNT];
static size_t data_count;
/* An effect that wants more of the record once its instruction has run. */
static sgs_effect *unfinished;
static bool follows_gather; /* in its block */

void sgs_plan_start(sgs_block *started) {
    follows_gather = false;
    sgs_effects_start(started);
}

static void add_check(sgs_finding kind, sgs_place place) {
    sgs_effect *effect = sgs_add_effect(sgs_mix);
    effect->finding = kind;
    sgs_add_input(effect, place);
}

/* Of up to 8 bytes. One side may be `memory`, and a side of no bytes is a constant. */
static sgs_effect *add_copy(sgs_place to, sgs_place from, const ZydisDecodedOperand *memory) {
    sgs_effect *effect = sgs_add_effect(sgs_bitwise);
    effect->constant = UINT64_MAX;
    sgs_add_input(effect, from);
    sgs_add_output(effect, to);
    if (memory && memory->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        sgs_add_memory(effect, memory);
    }
    return effect;
}

static ZydisDecodedOperand stack_slot(ZydisRegister base, int64_t offset, size_t bytes) {
    return (ZydisDecodedOperand){
        .type = ZYDIS_OPERAND_TYPE_MEMORY,
        .size = (uint16_t)(8 * bytes),
        .mem = {.type = ZYDIS_MEMOP_TYPE_MEM, .base = base, .disp = {true, offset}}};
}

/* Pushes and pops move rsp by a constant, so they leave its shadow alone. */
static void plan_push_or_pop(bool pushes) {
    const uint8_t bytes = is->operand_width / 8;
    const ZydisDecodedOperand slot = stack_slot(ZYDIS_REGISTER_RSP, pushes ? -bytes : 0, bytes);
    const bool in_memory = is->operand_count_visible && data[0]->type == ZYDIS_OPERAND_TYPE_MEMORY;
    const sgs_place other = !is->operand_count_visible ? (sgs_place){SGS_OFFSET(flags), bytes}
                            : in_memory                ? (sgs_place){SGS_OFFSET(scratch), bytes}
                                                       : sgs_place_of(data[0]);
    if (pushes && in_memory) {
        add_copy(other, sgs_place_of(data[0]), data[0]);
    }
    add_copy(pushes ? sgs_place_of(&slot) : other, pushes ? other : sgs_place_of(&slot), &slot);
    if (!pushes && in_memory) {
        const bool after_step = sgs_whole(data[0]->mem.base) == ZYDIS_REGISTER_RSP;
        add_copy(sgs_place_of(data[0]), other, data[0])->displacement += after_step ? bytes : 0;
    }
}

static void plan_leave(void) {
    const sgs_place rbp = sgs_register_place(ZYDIS_REGISTER_RBP);
    const ZydisDecodedOperand slot = stack_slot(ZYDIS_REGISTER_RBP, 0, is->operand_width / 8);
    add_copy(sgs_register_place(ZYDIS_REGISTER_RSP), rbp, NULL);
    add_copy((sgs_place){rbp.offset, is->operand_width / 8}, sgs_place_of(&slot), &slot);
}

static void plan_jump(void) {
    const bool returns = is->meta.category == ZYDIS_CATEGORY_RET;
    const ZydisDecodedOperand slot = stack_slot(ZYDIS_REGISTER_RSP, returns ? 0 : -8, 8);
    const ZydisDecodedOperand *target = returns ? &slot : data[0];
    if (target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        add_copy((sgs_place){0}, sgs_place_of(target), target)->finding = SGS_FOUND_BRANCH;
    }
    if (is->meta.category == ZYDIS_CATEGORY_CALL) {
        add_copy(sgs_place_of(&slot), (sgs_place){0}, &slot);
    }
}

static bool plan_string(void) {
    const bool repeats =
        is->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
    const bool loads = sgs_is_named(is, "lods? ");
    if (is->address_width != 64 || is->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS ||
        (loads && repeats)) {
        return false;
    }
    sgs_effect *effect = sgs_add_effect(loads                        ? sgs_string_load
                                        : sgs_is_named(is, "movs? ") ? sgs_string_copy
                                        : sgs_is_named(is, "stos? ") ? sgs_string_store
                                                                     : sgs_string_compare);
    effect->base = sgs_register_place(loads ? ZYDIS_REGISTER_RSI : ZYDIS_REGISTER_RDI).offset;
    effect->lane_bytes = (uint8_t)(data[0]->size / 8);
    effect->constant = repeats;
    if (data[0]->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        (loads ? sgs_add_output : sgs_add_input)(effect, sgs_place_of(data[0]));
    }
    sgs_add_flags(effect);
    effect->word = (uint16_t)sgs_record_register(ZYDIS_REGISTER_RSI);
    sgs_record_register(ZYDIS_REGISTER_RDI);
    unfinished = effect;
    return true;
}

static void plan_gather_or_scatter(void) {
    const bool gathers = data[1]->type == ZYDIS_OPERAND_TYPE_MEMORY;
    const ZydisDecodedOperand *memory = data[gathers];
    const uint8_t lane_bytes = (uint8_t)(memory->size / 8), index_bytes = is->opcode & 1 ? 8 : 4;
    const uint8_t lanes =
        is->avx.vector_length / 8 / (lane_bytes > index_bytes ? lane_bytes : index_bytes);
    sgs_effect *effect = sgs_add_effect(gathers ? sgs_gather : sgs_scatter);
    sgs_add_memory(effect, memory);
    effect->has_address = false;
    effect->lane_bytes = lane_bytes;
    effect->constant = memory->mem.scale;
    const sgs_place mask =
        sgs_is_masked(is) ? sgs_register_place(is->avx.mask.reg) : sgs_place_of(data[2]);
    sgs_add_input(effect,
                  (sgs_place){sgs_register_place(memory->mem.index).offset, lanes * index_bytes});
    sgs_add_input(effect, mask);
    sgs_add_input(effect, (sgs_place){sgs_place_of(data[!gathers]).offset, lanes * lane_bytes});
    sgs_add_output(effect, mask);
    effect->word = (uint16_t)sgs_record_mask(lanes, memory->size);
    sgs_record_vector(memory->mem.index);
    follows_gather |= gathers;
}

static void plan_state(void) {
    const bool saves = sgs_is_named(is, "*save* ");
    sgs_effect *effect = sgs_add_effect(saves ? sgs_save_state : sgs_restore_state);
    sgs_add_memory(effect, data[0]);
    effect->memory_bytes = 0;
    effect->constant = sgs_is_named(is, "x* ");
    effect->lane_bytes = sgs_is_named(is, "xsavec* xsaveopt* ");
    effect->control_count = sgs_is_named(is, "xsavec* ");
    unfinished = effect->constant ? effect : NULL;
}

static void plan_lea(void) {
    sgs_effect *effect = sgs_add_effect(sgs_scaled_sum);
    effect->inputs[0] = sgs_register_place(data[1]->mem.base);
    effect->inputs[1] = sgs_register_place(data[1]->mem.index);
    effect->constant = data[1]->mem.scale;
    sgs_add_output(effect, sgs_place_of(data[0]));
}

static void plan_conditional_move(void) {
    sgs_effect *effect = add_copy(sgs_place_of(data[0]), sgs_place_of(data[0]), data[1]);
    effect->rule = sgs_moved_if;
    sgs_add_input(effect, sgs_place_of(data[1]));
    sgs_add_flags(effect);
    effect->word = (uint16_t)sgs_record_condition(is->opcode & 15);
}

static void plan_bit_scan(void) {
    unfinished = add_copy(sgs_place_of(data[0]), sgs_place_of(data[1]), data[1]);
    unfinished->rule = sgs_mix_if;
    sgs_add_flags(unfinished);
}

static bool plan_bit_test(void) {
    if (data[1]->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && is->mnemonic == ZYDIS_MNEMONIC_BT) {
        sgs_effect *effect = add_copy((sgs_place){0}, sgs_place_of(data[0]), data[0]);
        effect->constant = (uint64_t)1 << data[1]->imm.value.u % data[0]->size;
        sgs_add_flags(effect);
        return true;
    }
    if (data[1]->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ||
        data[0]->type != ZYDIS_OPERAND_TYPE_MEMORY) {
        return false;
    }
    sgs_effect *effect = add_copy((sgs_place){0}, sgs_place_of(data[1]), data[0]);
    effect->rule = sgs_bit_string;
    effect->memory_bytes = 0;
    effect->constant = is->mnemonic != ZYDIS_MNEMONIC_BT;
    effect->word = (uint16_t)sgs_record_register(data[1]->reg.value);
    sgs_add_flags(effect);
    return true;
}

static void plan_uncovered(void) {
    sgs_add_effect(sgs_uncovered)->name = ZydisMnemonicGetString(is->mnemonic);
}

/* False if the instruction has no rule of its own. */
static bool plan_special(void) {
    switch (is->meta.category) {
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
        plan_push_or_pop(is->meta.category == ZYDIS_CATEGORY_PUSH);
        return true;
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_UNCOND_BR:
        plan_jump();
        return true;
    case ZYDIS_CATEGORY_STRINGOP:
        if (!plan_string()) {
            plan_uncovered();
        }
        return true;
    case ZYDIS_CATEGORY_AVX2GATHER:
    case ZYDIS_CATEGORY_GATHER:
    case ZYDIS_CATEGORY_SCATTER:
        (is->address_width == 64 ? plan_gather_or_scatter : plan_uncovered)();
        return true;
    case ZYDIS_CATEGORY_CMOV:
        plan_conditional_move();
        return true;
    case ZYDIS_CATEGORY_SETCC:
        sgs_add_operands(sgs_add_effect(sgs_lowest_bit), true);
        return true;
    default:
        break;
    }
    switch (is->mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        plan_lea();
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        plan_leave();
        return true;
    case ZYDIS_MNEMONIC_BSF:
    case ZYDIS_MNEMONIC_BSR:
        plan_bit_scan();
        return true;
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTS:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTC:
        return plan_bit_test();
    case ZYDIS_MNEMONIC_VZEROUPPER:
    case ZYDIS_MNEMONIC_VZEROALL:
        sgs_add_effect(sgs_clear_vectors)->constant =
            is->mnemonic == ZYDIS_MNEMONIC_VZEROALL ? 0 : 16;
        return true;
    case ZYDIS_MNEMONIC_LDMXCSR:
    case ZYDIS_MNEMONIC_VLDMXCSR:
        add_copy(sgs_register_place(ZYDIS_REGISTER_MXCSR), sgs_place_of(data[0]), data[0]);
        return true;
    case ZYDIS_MNEMONIC_STMXCSR:
    case ZYDIS_MNEMONIC_VSTMXCSR:
        add_copy(sgs_place_of(data[0]), sgs_register_place(ZYDIS_REGISTER_MXCSR), data[0]);
        return true;
    default:
        break;
    }
    if (data_count && data[0]->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        data[0]->size >= 8 * XSAVE_HEADER) {
        plan_state();
        return true;
    }
    return false;
}

static const ZydisDecodedOperand *immediate(void) {
    const bool has_one = data_count && data[data_count - 1]->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    return has_one ? data[data_count - 1] : NULL;
}

/* Such as xor of a register with itself. */
static bool ignores_its_sources(void) {
    if (immediate()) {
        return (uint8_t)(immediate()->imm.value.u + 1) <= 1 && sgs_is_named(is, "pternlog? ");
    }
    const ZydisDecodedOperand *const *end = data + data_count;
    return data_count >= 2 && sgs_is_same_register(end[-1], end[-2]) &&
           sgs_is_named(is,
                        "xor sub sbb cmp pxor* xorp? psub* pcmpeq? pcmpgt? *andn* kxor? kxnor? ");
}

/* Whether each place is a word at most, or else each is a vector of one size, with no mask. */
static bool is_uniform(const sgs_effect *effect, bool of_words) {
    const size_t bytes = effect->outputs[0].bytes;
    bool uniform = effect->output_count <= 1 && !sgs_is_masked(is) &&
                   (of_words ? bytes + effect->outputs[0].cleared <= 8
                             : bytes >= 16 && effect->input_count <= 3);
    for (size_t i = 0; i < effect->input_count; i++) {
        uniform &= of_words ? effect->inputs[i].bytes <= 8 : effect->inputs[i].bytes == bytes;
    }
    return uniform;
}

static void use_vector_rule(sgs_effect *effect, sgs_rule *rule) {
    if (is_uniform(effect, false)) {
        effect->rule = rule;
        for (size_t i = effect->input_count; i < 3; i++) {
            effect->inputs[i] = effect->inputs[0];
        }
    }
}

static void refine_cut(sgs_effect *effect) {
    if (follows_gather && effect->rule == sgs_bitwise_words && data_count == 3 &&
        effect->input_count == 2 && data[2]->type == ZYDIS_OPERAND_TYPE_REGISTER &&
        sgs_is_named(is, "pand* ")) {
        effect->rule = sgs_cut_words;
        effect->constant = sgs_is_named(is, "pandn* ") ? UINT64_MAX : 0;
        effect->word = (uint16_t)sgs_record_vector(data[1]->reg.value);
        sgs_record_vector(data[2]->reg.value);
    }
}

static void refine_bitwise(sgs_effect *effect) {
    if (!is_uniform(effect, true)) {
        use_vector_rule(effect, sgs_bitwise_words);
        refine_cut(effect);
        return;
    }
    const uint64_t constant = immediate() ? immediate()->imm.value.u : 0;
    const bool masks = is->mnemonic == ZYDIS_MNEMONIC_AND || is->mnemonic == ZYDIS_MNEMONIC_TEST;
    effect->rule = sgs_bitwise;
    effect->constant = immediate() && masks                ? constant
                       : is->mnemonic == ZYDIS_MNEMONIC_OR ? ~constant
                                                           : UINT64_MAX;
}

static void refine_lanewise(sgs_effect *effect) {
    const size_t bytes = sgs_lane_bytes(is);
    effect->lane_bytes = (uint8_t)bytes;
    for (size_t top = 8 * (bytes < 8 ? bytes : 8) - 1; top < 64; top += 8 * bytes) {
        effect->constant |= (uint64_t)1 << top;
    }
    use_vector_rule(effect, sgs_lanewise);
}

static const ZydisDecodedOperand *control_of(sgs_family family) {
    if (family == SGS_MOVES || family == SGS_COPIES || immediate()) {
        return NULL;
    }
    return data[family == SGS_MOVES_BY_FIRST    ? 0
                : family == SGS_MOVES_BY_SECOND ? 1
                                                : data_count - 1];
}

static bool plan_move(sgs_family family) {
    const sgs_place to = sgs_place_of(data[0]), from = sgs_place_of(data[data_count - 1]);
    const bool copies = family == SGS_COPIES || is->mnemonic == ZYDIS_MNEMONIC_MOVQ ||
                        is->mnemonic == ZYDIS_MNEMONIC_MOVD;
    if (copies && !sgs_is_masked(is) &&
        (family == SGS_COPIES || (to.bytes <= 8 && from.bytes <= 8))) {
        sgs_effect *effect = sgs_add_effect(sgs_mix);
        sgs_add_operands(effect, true);
        refine_bitwise(effect);
        return true;
    }
    /* A count past 16 leaves the result undefined. */
    if (is->operand_width == 16 && sgs_is_named(is, "sh[lr]d ")) {
        return false;
    }
    return sgs_add_stub(current, control_of(family));
}

/* vaddsd and its kin take their upper lanes from a source that may hold any stale secret. */
static bool plan_scalar_float(sgs_finding kind) {
    if (is->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY || sgs_is_masked(is) ||
        !sgs_is_vector(sgs_place_of(data[0])) || !sgs_is_named(is, "*s[sd] ") ||
        sgs_is_named(is, "*comi* ")) {
        return false;
    }
    const bool is_fused = sgs_is_named(is, "fm* fnm* ");
    const bool is_unary =
        sgs_is_named(is, "*sqrt* cvt* rcp* round* rndscale* reduce* getexp* getmant* ");
    const uint8_t bytes = sgs_is_named(is, "*d ") ? 8 : 4;
    const sgs_place scratch = {SGS_OFFSET(scratch), 16};
    sgs_effect *keep = sgs_add_effect(sgs_bitwise_words);
    keep->inputs[0] = keep->inputs[1] = keep->inputs[2] = sgs_place_of(data[!is_fused]);
    keep->outputs[0] = scratch;

    sgs_effect *low = sgs_add_effect(sgs_raises_flags);
    low->finding = kind;
    for (size_t i = is_unary ? 2 : 0; i < 3; i++) {
        sgs_place place = sgs_place_of(data[i]);
        place.bytes = !sgs_is_vector(place)       ? place.bytes
                      : sgs_is_named(is, "cvt* ") ? 12 - bytes
                                                  : bytes;
        if (data[i]->actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
            sgs_add_input(low, place);
        }
        if (data[i]->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            sgs_add_memory(low, data[i]);
        }
    }
    sgs_add_output(low, (sgs_place){scratch.offset, bytes});

    sgs_effect *result = sgs_add_effect(sgs_bitwise_words);
    result->inputs[0] = result->inputs[1] = result->inputs[2] = scratch;
    result->outputs[0] = sgs_place_of(data[0]);
    return true;
}

static void check_mask_of_access(void) {
    bool has_memory = false;
    for (size_t i = 0; i < data_count; i++) {
        has_memory |= data[i]->type == ZYDIS_OPERAND_TYPE_MEMORY;
    }
    if (has_memory && sgs_is_masked(is)) {
        add_check(SGS_FOUND_MASK, sgs_register_place(is->avx.mask.reg));
    } else if (has_memory && sgs_is_named(is, "*maskmov* ")) {
        add_check(SGS_FOUND_MASK, sgs_place_of(data[1]));
    }
}

static void plan_computation(sgs_family family) {
    const bool is_integer_division =
        is->mnemonic == ZYDIS_MNEMONIC_DIV || is->mnemonic == ZYDIS_MNEMONIC_IDIV;
    const bool is_float = family >= SGS_DIVIDES && !is_integer_division;
    /* The rounding mode steers every later operation. */
    const sgs_finding kind = family == SGS_DIVIDES                              ? SGS_FOUND_DIVISION
                             : is_float || is->mnemonic == ZYDIS_MNEMONIC_FLDCW ? SGS_FOUND_FLOAT
                             : is->meta.category == ZYDIS_CATEGORY_COND_BR      ? SGS_FOUND_BRANCH
                                                                                : SGS_FOUND_NOTHING;
    check_mask_of_access();
    if ((family >= SGS_COPIES && family <= SGS_MOVES_BY_FIRST && plan_move(family)) ||
        (is_float && plan_scalar_float(kind))) {
        return;
    }
    const bool has_inputs = family != SGS_GIVES_PUBLIC && !ignores_its_sources();
    sgs_effect *effect = sgs_add_effect(is_float ? sgs_raises_flags : sgs_mix);
    effect->finding = kind;
    sgs_add_operands(effect, has_inputs);
    if (has_inputs && family == SGS_BITWISE) {
        refine_bitwise(effect);
    } else if (has_inputs && family == SGS_LANEWISE) {
        refine_lanewise(effect);
    } else if (family == SGS_LEFTWARD && is_uniform(effect, true)) {
        effect->rule = sgs_leftward;
    }
}

void sgs_plan_before(const sgs_instruction *instruction) {
    current = instruction;
    is = &instruction->is;
    sgs_effects_for(instruction);
    data_count = 0;
    for (size_t i = 0; i < is->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (!sgs_is_write_mask(operand) &&
            (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || sgs_place_of(operand).bytes)) {
            data[data_count++] = operand;
        }
    }
    const sgs_family family = sgs_family_of(is);
    if (family == SGS_IDLE) {
        return;
    }
    if (family == SGS_UNCOVERED || (family != SGS_GIVES_PUBLIC && !sgs_has_known_registers())) {
        plan_uncovered();
    } else if (family == SGS_TOUCHES) {
        add_copy((sgs_place){0}, (sgs_place){0}, data[0])->memory_bytes = 0;
    } else if (!plan_special()) {
        plan_computation(family);
    }
}

void sgs_plan_after(const sgs_instruction *instruction) {
    if (unfinished && unfinished->rule == sgs_mix_if) {
        unfinished->word = (uint16_t)sgs_record_condition(NOT_ZERO);
    } else if (unfinished && instruction->is.meta.category == ZYDIS_CATEGORY_STRINGOP) {
        sgs_record_register(ZYDIS_REGISTER_RSI);
        sgs_record_register(ZYDIS_REGISTER_RDI);
    } else if (unfinished) {
        ZydisDecodedOperand header = instruction->operands[0];
        header.mem.disp.value += XSAVE_HEADER;
        header.mem.disp.has_displacement = true;
        header.size = 128;
        unfinished->word = (uint16_t)sgs_record_register(ZYDIS_REGISTER_RAX);
        sgs_record_contents(&header);
    }
    unfinished = NULL;
    sgs_effects_forget_written();
}
