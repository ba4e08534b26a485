#define _GNU_SOURCE
#include "calls.h"
#include "detours.h"
#include "emulator.h"
#include "replay.h"
#include "rules.h"
#include "runner.h"
#include "tracker.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DEPTH = 1 << 16, MAX_RULED_DEPTH = 256, DWARF_REGISTERS = 32 };

typedef struct {
    uint32_t site, back, sp; /* `back` is 0 for a tail call */
} frame;

/* A rule may name a label that starts no function, so these are kept apart from the frames. */
typedef struct {
    uint32_t back, sp;
    sgs_call call;
} ruled_call;

bool sgs_is_return_site[(SGS_FLASH_END - SGS_FLASH) / 2];
static bool is_start[(SGS_FLASH_END - SGS_FLASH) / 2]; /* of a function of the first image */
static frame frames[MAX_DEPTH];
static ruled_call ruled[MAX_RULED_DEPTH];
static size_t depth, ruled_depth;

/* By their numbers in DWARF. Each argument `general` gives that number, Unicorn's and the slot. */
static uint64_t copies[DWARF_REGISTERS];
static struct {
    int name;
    size_t slot;
} generals[DWARF_REGISTERS];

static uint64_t value_of(int name) {
    return sgs_guest_register(sgs_guest_engine(), name);
}

void sgs_calls_reset(void) {
    depth = ruled_depth = 0;
}

/* The file `functions` has their addresses, in 32 bits each. */
static void read_functions(void) {
    FILE *file = fopen(sgs_option("functions", 0), "rb");
    if (!file) {
        sgs_fail("cannot read the list of functions");
    }
    for (uint32_t address; fread(&address, sizeof address, 1, file) == 1;) {
        if (address >= SGS_FLASH && address < SGS_FLASH_END) {
            is_start[(address - SGS_FLASH) / 2] = true;
        }
    }
    fclose(file);
}

void sgs_calls_open(void) {
    read_functions();
    const char *text;
    for (size_t i = 0; (text = sgs_option("general", i)) != NULL; i++) {
        const size_t number = sgs_next_number(&text) % DWARF_REGISTERS;
        generals[number].name = (int)sgs_next_number(&text);
        generals[number].slot = sgs_next_number(&text);
    }
}

size_t sgs_slot_of_register(int name) {
    for (size_t i = 0; i < DWARF_REGISTERS; i++) {
        if (generals[i].name == name) {
            return generals[i].slot;
        }
    }
    sgs_fail("Unicorn's register %d is no general one", name);
}

static uint64_t *register_at(uint64_t number) {
    if (number >= DWARF_REGISTERS || !generals[number].name) {
        sgs_fail("a rule's variable is in register %d, which is no general one", (int)number);
    }
    copies[number] = value_of(generals[number].name);
    return &copies[number];
}

uint8_t *sgs_calls_shadow_of(const void *bytes, uint64_t *slots) {
    const uintptr_t offset = (uintptr_t)bytes - (uintptr_t)copies;
    return offset < sizeof copies ? (uint8_t *)&slots[generals[offset / 8].slot] + offset % 8
                                  : NULL;
}

/* Thumb-1 code also uses a call for a long jump, and its switches return elsewhere. What such a
 * call leaves here goes when the stack shrinks, or when it is made again. */
static void push(uint32_t site, uint32_t back) {
    const uint32_t sp = (uint32_t)value_of(sgs_guest_core()->sp);
    while (depth > 0 && frames[depth - 1].sp < sp) {
        depth--;
    }
    for (size_t i = depth; i > 0 && frames[i - 1].sp == sp; i--) {
        depth = frames[i - 1].site == site ? i - 1 : depth;
    }
    if (depth == MAX_DEPTH) {
        sgs_end_if_detour();
        sgs_fail("calls are nested over %d deep", MAX_DEPTH);
    }
    frames[depth++] = (frame){site, back, sp};
}

void sgs_calls_push(uint32_t site, uint32_t back) {
    push(site, back);
    sgs_is_return_site[(back - SGS_FLASH) / 2] = true;
}

size_t sgs_calls_depth(void) {
    return depth;
}

bool sgs_starts_function(uint32_t address) {
    return sgs_guest_image() == 0 && is_start[(address - SGS_FLASH) / 2];
}

uint32_t sgs_function_around(uint32_t address) {
    const bool *start = memrchr(is_start, true, (address - SGS_FLASH) / 2 + 1);
    return start ? SGS_FLASH + 2 * (uint32_t)(start - is_start) : 0;
}

void sgs_calls_note_entry(uint32_t site, uint32_t function) {
    const bool is_call = depth > 0 && frames[depth - 1].site == site;
    if (!is_call && sgs_function_around(site) != function) {
        push(site, 0);
    }
}

static size_t result_register(void) {
    size_t number = 0;
    while (generals[number].name != sgs_guest_core()->first_argument) {
        number++;
    }
    return number;
}

void sgs_calls_return_to(uint32_t address) {
    const uint32_t sp = (uint32_t)value_of(sgs_guest_core()->sp);
    for (size_t i = depth; i > 0 && frames[i - 1].sp <= sp; i--) {
        depth = frames[i - 1].back == address ? i - 1 : depth;
        if (sgs_is_stepping && frames[i - 1].back == address && frames[i - 1].sp == sp &&
            sgs_awaits_result(depth)) {
            sgs_note_result(depth, register_at(result_register()));
        }
    }
    while (ruled_depth > 0 && ruled[ruled_depth - 1].back == address &&
           ruled[ruled_depth - 1].sp == sp) {
        sgs_rules_leave(&ruled[--ruled_depth].call, register_at(result_register()));
    }
}

/* The slots are the registers that pass arguments, and then the words of the stack. */
static void enter(uintptr_t function) {
    const sgs_core *core = sgs_guest_core();
    const uint32_t sp = (uint32_t)value_of(core->sp);
    const uint32_t back = (uint32_t)value_of(core->link) & ~1U;
    const ruled_call *last = ruled_depth > 0 ? &ruled[ruled_depth - 1] : NULL;
    if (last && last->sp == sp && last->back == back && last->call.function == function) {
        return; /* A loop that starts at the function's first instruction. */
    }
    if (ruled_depth == MAX_RULED_DEPTH) {
        sgs_end_if_detour();
        sgs_fail("the functions of rules are nested over %d deep", MAX_RULED_DEPTH);
    }
    ruled_call *entered = &ruled[ruled_depth++];
    *entered = (ruled_call){back, sp, {.function = function}};
    for (int i = 0; i < SGS_ARGUMENT_SLOTS; i++) {
        const uint64_t address = sp + (size_t)(i - core->argument_count) * core->word_bytes;
        if (i < core->argument_count) {
            entered->call.slots[i] = value_of(core->first_argument + i);
        } else if (sgs_guest_has(address, core->word_bytes)) {
            memcpy(&entered->call.slots[i], sgs_guest_pointer(address), core->word_bytes);
        }
    }
    if (back >= SGS_FLASH && back < SGS_FLASH_END) {
        sgs_is_return_site[(back - SGS_FLASH) / 2] = true;
    }
    sgs_rules_enter(&entered->call);
}

void sgs_calls_apply_rules(uintptr_t instruction) {
    if (sgs_rules_has_hook(instruction)) {
        enter(instruction);
    }
    sgs_rules_pass_site(instruction, register_at);
}

size_t sgs_tracker_callers(uintptr_t callers[SGS_SHOWN_DEPTH]) {
    size_t count = 0;
    for (; count < depth && count < SGS_SHOWN_DEPTH; count++) {
        callers[count] = sgs_guest_image() * SGS_IMAGE_SPACING + frames[depth - 1 - count].site;
    }
    return count;
}
