#define _GNU_SOURCE
#include "coverage.h"
#include "library.h"
#include "runner.h"
#include "served.h"
#include "shadow.h"
#include "tracker.h"
#include "walk.h"

#include <link.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): program headers and operands hold addresses. */

enum { MAX_SEGMENTS = 1024, MAX_RANGES = 1 << 21 };

typedef struct {
    const uint8_t *start, *end;
} range;

/* Of code. The first `runners` were there before any target. */
static range segments[MAX_SEGMENTS];
static size_t segment_count, runners;

static uintptr_t glue_start, glue_end;
static range *ranges;
static const sgs_block **reached;
static size_t reached_count, reported_count;

static int note_segments(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (size_t i = 0; i < object->dlpi_phnum && segment_count < MAX_SEGMENTS; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const uint8_t *start = (const uint8_t *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            segments[segment_count++] = (range){start, start + segment->p_memsz};
        }
    }
    return 0;
}

void sgs_coverage_open(void) {
    ranges = sgs_pages(MAX_RANGES * sizeof *ranges);
    reached = (const sgs_block **)sgs_pages(SGS_MAX_BLOCKS * sizeof *reached);
    dl_iterate_phdr(note_segments, NULL);
    runners = segment_count;
}

static bool is_among(const uint8_t *address, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (address >= segments[i].start && address < segments[i].end) {
            return true;
        }
    }
    return false;
}

bool sgs_is_runners(const void *address) {
    return is_among(address, runners);
}

void sgs_locate_glue(void) {
    const char *text = sgs_option("glue", 0);
    const uintptr_t base = sgs_library_base(sgs_option("library", 0));
    glue_start = base + sgs_next_number(&text);
    glue_end = base + sgs_next_number(&text);
}

bool sgs_may_be_forced(const void *address) {
    return !sgs_is_runners(address) && (uintptr_t)address - glue_start >= glue_end - glue_start;
}

void sgs_note_reached(const sgs_block *block) {
    if (!sgs_is_runners(block->address)) {
        reached[reached_count++] = block;
    }
}

bool sgs_is_unreached(const uint8_t *address) {
    for (size_t i = 0; i < reached_count; i++) {
        if (address >= reached[i]->address && address < reached[i]->end) {
            return false;
        }
    }
    return !sgs_is_runners(address);
}

bool sgs_tracker_has_news(void) {
    return reported_count < reached_count;
}

static int read_loads(struct dl_phdr_info *object, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

void sgs_tracker_report_reached(void) {
    /* A call may have loaded a library. */
    static unsigned long long reported_loads;
    unsigned long long loads = 0;
    dl_iterate_phdr(read_loads, &loads);
    if (loads != reported_loads) {
        reported_loads = loads;
        sgs_report_objects();
    }
    size_t count = 0;
    for (; reported_count < reached_count; reported_count++) {
        const sgs_block *block = reached[reported_count];
        ranges[count++] = (range){block->address, block->end};
    }
    sgs_emit_bytes("reached", ranges, count * sizeof *ranges);
}

/* The shadow of code is otherwise unused, so it serves to mark what has been seen. */
static void mark_seen(const uint8_t *start, const uint8_t *end) {
    sgs_shadow_set((uintptr_t)start, (size_t)(end - start), true);
}

static bool is_unseen(const uint8_t *address) {
    return is_among(address, segment_count) && !sgs_is_runners(address) &&
           !*sgs_shadow_of((uintptr_t)address);
}

static const uint8_t *destination_of(const sgs_instruction *branch) {
    ZyanU64 address;
    const ZydisDecodedOperand *operand = &branch->operands[0];
    if (branch->is.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE ||
        branch->is.meta.category == ZYDIS_CATEGORY_RET ||
        !ZYAN_SUCCESS(
            ZydisCalcAbsoluteAddress(&branch->is, operand, (uintptr_t)branch->address, &address))) {
        return NULL;
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY) {
        return (const uint8_t *)address;
    }
    return operand->mem.base == ZYDIS_REGISTER_RIP ? *(const uint8_t *const *)address : NULL;
}

/* What follows a call that never returns is another function, or padding. */
static bool goes_on(const sgs_instruction *instruction) {
    const ZydisInstructionCategory category = instruction->is.meta.category;
    const uint8_t *after = instruction->address + instruction->is.length;
    return category != ZYDIS_CATEGORY_RET && category != ZYDIS_CATEGORY_UNCOND_BR &&
           instruction->is.mnemonic != ZYDIS_MNEMONIC_UD2 &&
           instruction->is.mnemonic != ZYDIS_MNEMONIC_INT3 &&
           (category != ZYDIS_CATEGORY_CALL ||
            sgs_function_at(after) == sgs_function_at(instruction->address));
}

/* `ranges` is the queue too: one that is yet to be read has no end. */
static size_t enqueue(size_t count, const uint8_t *address) {
    if (address && count < MAX_RANGES && is_unseen(address)) {
        ranges[count++] = (range){address, address};
    }
    return count;
}

/* Only its table says where the cases of a `switch` are, so they may be anywhere in its function.
 */
static size_t enqueue_cases(size_t count, const sgs_instruction *jump) {
    if (jump->is.meta.category != ZYDIS_CATEGORY_UNCOND_BR || destination_of(jump)) {
        return count;
    }
    const uint8_t *function = sgs_function_at(jump->address);
    sgs_instruction each;
    bool may_start_case = false;
    for (const uint8_t *at = function;
         at && sgs_function_at(at) == function && sgs_decode(&each, at); at += each.is.length) {
        if (each.is.mnemonic != ZYDIS_MNEMONIC_NOP && each.is.mnemonic != ZYDIS_MNEMONIC_INT3) {
            count = enqueue(count, may_start_case ? at : NULL);
            may_start_case = !goes_on(&each);
        }
    }
    return count;
}

void sgs_report_unreached(void) {
    sgs_instruction instruction;
    size_t count = 0;
    dl_iterate_phdr(note_segments, NULL);
    for (size_t i = 0; i < reached_count; i++) {
        mark_seen(reached[i]->address, reached[i]->end);
    }
    for (size_t i = 0; i < reached_count; i++) {
        const uint8_t *end = reached[i]->end;
        sgs_decode(&instruction, reached[i]->last);
        count = enqueue_cases(enqueue(count, destination_of(&instruction)), &instruction);
        /* The runner does the work of a served instruction, so that is in no block that ran. */
        count = enqueue(count, goes_on(&instruction) && !sgs_is_served(end) ? end : NULL);
    }
    for (size_t i = 0; i < count; i++) {
        for (bool more = true;
             more && is_unseen(ranges[i].end) && sgs_decode(&instruction, ranges[i].end);) {
            ranges[i].end += instruction.is.length;
            mark_seen(instruction.address, ranges[i].end);
            count = enqueue_cases(enqueue(count, destination_of(&instruction)), &instruction);
            more = goes_on(&instruction);
            if (instruction.is.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) {
                count = enqueue(count, more ? ranges[i].end : NULL);
                more = false;
            }
        }
    }
    sgs_emit_bytes("unreached", ranges, count * sizeof *ranges);
}

/* NOLINTEND(performance-no-int-to-ptr) */
