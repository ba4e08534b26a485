/* Comparison and selection with no branch or address that depends on the values.
 *
 * A mask is all ones for true and zero for false; a cast narrows it. Lengths are public.
 */
#ifndef SGS_CT_H
#define SGS_CT_H

#include <stddef.h>
#include <stdint.h>

/* Returns value, but hides its range from the optimiser, which could turn a mask into a branch. */
static inline uint64_t sgs_ct_barrier(uint64_t value) {
    __asm__("" : "+r"(value));
    return value;
}

/* The mask of the lowest bit of value. */
static inline uint64_t sgs_ct_mask_bit(uint64_t value) {
    return sgs_ct_barrier(0 - (sgs_ct_barrier(value) & 1));
}

static inline uint64_t sgs_ct_mask_nonzero(uint64_t value) {
    return sgs_ct_mask_bit((value | sgs_ct_barrier(0 - value)) >> 63);
}

static inline uint64_t sgs_ct_mask_equal(uint64_t a, uint64_t b) {
    return ~sgs_ct_mask_nonzero(a ^ b);
}

/* The mask of a < b, which is the borrow out of a - b. */
static inline uint64_t sgs_ct_mask_less(uint64_t a, uint64_t b) {
    return sgs_ct_mask_bit(((~a & b) | (~(a ^ b) & sgs_ct_barrier(a - b))) >> 63);
}

static inline uint64_t sgs_ct_select(uint64_t mask, uint64_t if_set, uint64_t if_clear) {
    return if_clear ^ (sgs_ct_barrier(mask) & (if_set ^ if_clear));
}

/* Copies in to out if the mask is set. Both are read, and out is written, either way. */
static inline void sgs_ct_copy_if(uint64_t mask, void *out, const void *in, size_t bytes) {
    uint8_t *to = out;
    const uint8_t *from = in;
    const uint8_t byte_mask = (uint8_t)sgs_ct_barrier(mask);
    for (size_t i = 0; i < bytes; i++) {
        to[i] ^= byte_mask & (to[i] ^ from[i]);
    }
}

/* 1 if the buffers are equal, else 0. The answer is as secret as they are. */
static inline int sgs_ct_equal(const void *a, const void *b, size_t bytes) {
    const uint8_t *left = a;
    const uint8_t *right = b;
    uint64_t difference = 0;
    for (size_t i = 0; i < bytes; i++) {
        difference = sgs_ct_barrier(difference | (uint8_t)(left[i] ^ right[i]));
    }
    return (int)(sgs_ct_mask_equal(difference, 0) & 1);
}

#endif
