/* Where xsave puts the vector and mask registers: volume 1, chapter 13, of Intel's manual. */
#ifndef SGS_XSAVE_H
#define SGS_XSAVE_H

#include <cpuid.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    SGS_X87_PART,
    SGS_XMM_PART,
    SGS_YMM_PART,
    SGS_MASK_PART = 5,
    SGS_ZMM_PART,
    SGS_HIGH_ZMM_PART,
    SGS_XSAVE_PARTS
};
enum { SGS_MXCSR_AT = 24, SGS_X87_AT = 32, SGS_XMM_AT = 160, SGS_XSAVE_HEADER_AT = 512 };

/* 0 if this CPU lacks the part. `compacted` has the parts that a compacted area holds, and is 0 for
 * the standard form. */
static inline size_t sgs_start_of_part(size_t part, uint64_t compacted) {
    static unsigned sizes[SGS_XSAVE_PARTS], starts[SGS_XSAVE_PARTS], known = SGS_XMM_PART;
    size_t start = SGS_XSAVE_HEADER_AT + 64;
    for (size_t each = SGS_YMM_PART; each <= part; each++) {
        if (each > known) {
            unsigned ecx, edx;
            __cpuid_count(0xd, each, sizes[each], starts[each], ecx, edx);
            known++;
        }
        start += each < part && compacted >> each & 1 ? sizes[each] : 0;
    }
    return part == SGS_XMM_PART ? SGS_XMM_AT : compacted ? start : starts[part];
}

/* The next three take an area in the standard form, as plain xsave leaves it. */

/* NULL if this CPU lacks the part. What is written there counts at the next xrstor. */
static inline uint8_t *sgs_saved_part(uint8_t *area, size_t part, size_t bytes) {
    const size_t start = sgs_start_of_part(part, 0);
    if (start && !(area[SGS_XSAVE_HEADER_AT] >> part & 1)) {
        memset(area + start, 0, bytes);
        area[SGS_XSAVE_HEADER_AT] |= 1 << part;
    }
    return start ? area + start : NULL;
}

/* Of a vector register, the 16 bytes with this number. NULL if this CPU lacks them. */
static inline uint8_t *sgs_saved_quarter(uint8_t *area, size_t vector, size_t quarter) {
    const size_t part = vector >= 16  ? SGS_HIGH_ZMM_PART
                        : quarter < 2 ? SGS_XMM_PART + quarter
                                      : SGS_ZMM_PART;
    const size_t quarters = part == SGS_HIGH_ZMM_PART ? 4 : part == SGS_ZMM_PART ? 2 : 1;
    uint8_t *start = sgs_saved_part(area, part, quarters * 16 * 16);
    return start ? start + 16 * (vector % 16 * quarters + quarter % quarters) : NULL;
}

/* k0 to k7, or NULL. */
static inline uint64_t *sgs_saved_masks(uint8_t *area) {
    return (uint64_t *)sgs_saved_part(area, SGS_MASK_PART, 8 * sizeof(uint64_t));
}

#endif
