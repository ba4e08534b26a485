/* What the code on an emulated core and the emulator agree on. image.ld has the same addresses. */
#ifndef SGS_GUEST_H
#define SGS_GUEST_H

#include <stdint.h>

/* One map serves every core. Flash and RAM are where a Cortex-M has them. */
#define SGS_FLASH 0x08000000U
#define SGS_FLASH_END 0x10000000U
#define SGS_RAM 0x20000000U
#define SGS_RAM_END 0x28000000U
#define SGS_STACK 0x38000000U
#define SGS_STACK_END 0x40000000U
/* AddressSanitizer's shadow of all the rest, in a build that has redzones. A byte stands for eight:
 * 0 if all may be used, 1 to 7 if only that many, and else none. cross.py has the same number. */
#define SGS_SHADOW 0x40000000U
#define SGS_SHADOW_END (SGS_SHADOW + SGS_ARENA_END / 8)
/* Buffers and the heap. */
#define SGS_ARENA 0x60000000U
#define SGS_ARENA_END 0xa0000000U

/* Services are asked for with the mark of marks.h. These are its `code`, with what its `address`
 * and `bytes` then are. Its `line` is where the service returns to. */
enum {
    SGS_REQUEST_RANDOM = 0x53470001, /* where to put random bytes, and how many */
    SGS_REQUEST_PRINT,               /* text, and its length */
    SGS_REQUEST_FORMAT,              /* the same, for a format whose values are left out */
    SGS_REQUEST_ALLOCATE,            /* a null pointer to set to a zeroed block, and its size */
    SGS_REQUEST_FREE,                /* a block */
    SGS_REQUEST_REPLACE, /* a zero size_t to set to a block's size, and the block to realloc() */
    SGS_REQUEST_ABORT,
    SGS_REQUEST_UNDEFINED, /* what UBSan found, in words, and their length */
    SGS_REQUEST_EXIT,      /* nothing, and the status */
};

/* valgrind.h: VG_USERREQ__RUNNING_ON_VALGRIND. The answer is no, as on a device. */
#define SGS_REQUEST_IS_VALGRIND 0x1001

static inline uint8_t *sgs_shadow_at(uintptr_t address) {
    return (uint8_t *)(SGS_SHADOW + address / 8); /* NOLINT(performance-no-int-to-ptr) */
}

/* Both take an `end` that is a multiple of 8. */
static inline void sgs_shadow_allow(uintptr_t start, uintptr_t end) {
    for (; start < end; start += 8) {
        *sgs_shadow_at(start) = 0;
    }
}

static inline void sgs_shadow_forbid(uintptr_t start, uintptr_t end) {
    for (; start < end; start += 8 - start % 8) {
        *sgs_shadow_at(start) = start % 8 ? start % 8 : 0xff;
    }
}

#endif
