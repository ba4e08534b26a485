/* Runs targets on an emulated core, with Unicorn. The argument `core` names it.
 *
 * This folder's library.c, pages.c and convention.c take the place of those in core/. A target is
 * then an image that sigscope/builders/cross.py linked, and `target->call` runs the emulator. All
 * else in core/ works as it does natively, because an address means the same to the guest and to
 * the runner: whatever sgs_pages() gives can be passed to the target, and the target's pointers can
 * be read.
 *
 * A mode that wants to see more than results sets an observer.
 */
#ifndef SGS_EMULATOR_H
#define SGS_EMULATOR_H

#include "guest.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unicorn/unicorn.h>

typedef enum { SGS_THUMB, SGS_RISCV, SGS_A64 } sgs_instruction_set;

typedef struct {
    const char *name;
    sgs_instruction_set set;
    uc_arch arch;
    uc_mode mode;
    int model;
    size_t word_bytes;
    /* Unicorn's names of registers. Those that pass arguments are consecutive. */
    int sp, link, first_argument, argument_count, mark_request;
} sgs_core;

const sgs_core *sgs_guest_core(void);

/* A mark of marks.h, with its pointers widened. */
typedef struct {
    uintptr_t code;
    uint8_t *bytes;
    size_t size;
    const char *reason, *file;
    uintptr_t line;
} sgs_guest_mark;

/* Any member may be NULL. */
typedef struct {
    /* Before each instruction: registers and memory are as the one before left them. It is not
     * called for an instruction that an IT block skips. */
    void (*instruction)(uint32_t address, uint32_t size);
    /* At each SIGSCOPE_SECRET and SIGSCOPE_DECLASSIFY, before the mark's first instruction. */
    void (*mark)(const sgs_guest_mark *mark, uint32_t site);
    /* After the emulator has copied the buffers' addresses and sizes, for a call. */
    void (*passed)(uint8_t *copy, const uint8_t *original, size_t size);
    /* Before it serves any request. For a service of guest.h, where its pointer and size lie. */
    void (*request)(const sgs_guest_mark *mark, const uint8_t *arguments, size_t size);
    /* Before sgs_guest_fault() reports anything. */
    void (*fault)(void);
    /* After a heap block has been given out, and before it is taken back. With these the heap has
     * no guard pages, as on a device: stray accesses are for the observer to judge. */
    void (*allocated)(uint8_t *block, size_t size), (*released)(uint8_t *block, size_t size);
} sgs_guest_observer;

/* It holds from the next instruction on, and may be changed at any time. */
void sgs_guest_observe(sgs_guest_observer next);

/* Of the target that runs, or last ran. Each call starts with the registers that its set-up had. */
uc_engine *sgs_guest_engine(void);
/* That target's place among the `library` arguments. All images have the same addresses, so
 * sgs_report_objects() places image i at i * SGS_IMAGE_SPACING. */
size_t sgs_guest_image(void);
#define SGS_IMAGE_SPACING ((uint64_t)1 << 32)
/* Where its code and constants end. They start at SGS_FLASH. */
uint32_t sgs_guest_flash_end(void);
/* Where its static data ends. That starts at SGS_RAM. */
uint32_t sgs_guest_ram_end(void);
/* The first live block of the heap that starts at `address` or later, and its size; or NULL. */
uint8_t *sgs_guest_block_from(uintptr_t address, size_t *size);

/* For an observer of instructions: runs the rest of the call from `address`, in place of the
 * instruction at hand. The first takes effect when the observer returns, and not in an IT block.
 * The second works anywhere, but only some 60 times in a process. */
void sgs_guest_jump(uint32_t address);
__attribute__((noreturn)) void sgs_guest_divert(uint32_t address);

/* Those of a Thumb core's CPSR that hold the state of an IT block. */
#define SGS_IT_BITS 0x0600fc00U

/* For a register of at most 64 bits. */
static inline uint64_t sgs_guest_register(uc_engine *engine, int name) {
    uint64_t value = 0;
    uc_reg_read(engine, name, &value);
    return value;
}

static inline uint8_t *sgs_guest_pointer(uint64_t address) {
    return (uint8_t *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Whether the guest has memory at all these addresses. */
bool sgs_guest_has(uint64_t address, uint64_t size);

/* Ends the runner with a fault of the target, at the instruction that it has reached. `kind` is a
 * FaultKind of sigscope/platforms/faults.py. */
__attribute__((format(printf, 2, 3), noreturn)) void sgs_guest_fault(const char *kind,
                                                                     const char *format, ...);

/* The most stack, and the most heap beyond what was already live, since each was last asked for.
 * The stack is painted afresh. */
size_t sgs_guest_stack_used(void);
size_t sgs_guest_heap_used(void);
size_t sgs_guest_heap_live(void);

/* From now on, this thread of the runner's makes its calls as the guest's first or second thread.
 * Each has a processor and half of the stack. The two must not run at the same time. */
void sgs_guest_become_thread(size_t index);

#endif
