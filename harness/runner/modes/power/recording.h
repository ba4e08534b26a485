/* Records the values that one call writes to registers and to the data bus.
 *
 * Each such write is a *point*. A first call, the reference, lays the points out; later ones must
 * take its path. Only a window of the instructions is kept, so memory has a bound.
 */
#ifndef SGS_POWER_RECORDING_H
#define SGS_POWER_RECORDING_H

#include "emulator.h"

/* The places: r0 to r15, s0 to s31, and the bus. */
enum { SGS_SP = 13, SGS_LR, SGS_PC, SGS_FIRST_FLOAT, SGS_BUS = 48, SGS_PLACES };

/* Unicorn's. */
static inline int sgs_register_name(uint32_t place) {
    return place >= SGS_FIRST_FLOAT ? UC_ARM_REG_S0 + (int)place - SGS_FIRST_FLOAT
           : place == SGS_SP        ? UC_ARM_REG_SP
           : place == SGS_LR        ? UC_ARM_REG_LR
           : place == SGS_PC        ? UC_ARM_REG_PC
                                    : UC_ARM_REG_R0 + (int)place;
}

typedef struct {
    int name; /* Unicorn's, or 0 for the register that was just read */
    uint32_t mask, place;
} sgs_write;

typedef struct {
    const sgs_write *first, *end;
} sgs_writes;

typedef struct {
    uint32_t address, instruction; /* the instruction's number is within the window */
    uint32_t place;                /* as sigscope/audit/power/writes.py numbers them */
} sgs_point;

/* The values are preceded by what each place held before the window. */
typedef struct {
    size_t count;
    uint32_t *values;
    sgs_point *points;
    int32_t *earlier;      /* for each value, the index of the one that it replaced */
    uint64_t end, total;   /* instructions up to the window's end, and in all */
    uint32_t parted;       /* the branch at which the last call left the path, or 0 */
    uint64_t parted_after; /* how many instructions, with that branch */
} sgs_recording;

/* Receives the table of what each instruction writes. The window starts at instruction `first`. */
const sgs_recording *sgs_recording_open(uint64_t first, size_t most_points);
sgs_writes sgs_recording_writes(uint32_t address);

/* Brackets a call. Starting again, as from `on_mark`, forgets what came before. */
void sgs_recording_start(bool is_reference, void (*on_mark)(const sgs_guest_mark *, uint32_t));
void sgs_recording_stop(void);

/* `arrive` is called before each instruction that is watched. It may write to registers. */
void sgs_recording_on_watched(void (*arrive)(uint32_t address));
void sgs_recording_watch(uint32_t address);

#endif
