/* The registers of the traced code, and the way from the runner into the code cache and back.
 *
 * Code in the cache keeps the target's registers, flags and stack as the original would. To use a
 * register for itself, it parks the target's value in `registers`. */
#ifndef SGS_MACHINE_H
#define SGS_MACHINE_H

#include "assembler.h"

enum { SGS_BUCKETS = 1 << 16 };

typedef struct {
    _Alignas(64) uint8_t vectors[4096]; /* as xsave lays them out */
    _Alignas(16) uint8_t x87[512];      /* for fxsave, the one way to read a full x87 stack */
    uint64_t registers[16], flags;
    const uint8_t *next; /* the address of the target's next instruction */
    uint64_t *cursor;    /* where the running block's record goes */
    int32_t excess;      /* words in the chunk less those that fill it */
    uint64_t runner_stack;
    const uint8_t *entry;
    /* By the low bits of a block's address: code that finds the block, or else leaves. */
    const uint8_t *buckets[SGS_BUCKETS];
} sgs_machine_state;

extern sgs_machine_state *sgs_machine;

/* The target's value of a 64-bit register, while that is parked or the runner runs. */
#define SGS_PARKED(name) (sgs_machine->registers[(name) - ZYDIS_REGISTER_RAX])
#define SGS_TARGET(name) SGS_PARKED(ZYDIS_REGISTER_##name)

void sgs_machine_open(void);
void sgs_machine_empty_buckets(void);
/* Zeroes every register, so that all runs start alike, in the target's floating-point mode. */
void sgs_machine_reset(void);
/* Runs from `code` until the chunk is full, or the next block is in no bucket. */
void sgs_machine_run(const uint8_t *code);

void sgs_put_park(ZydisRegister name);
void sgs_put_unpark(ZydisRegister name);
/* With rax and rcx parked, and the target's next address in rax: returns to the runner. */
void sgs_put_leave(void);

#endif
