/* A shift right or an `and` may leave only a truth value of its operand, as 0 and 1 or as a mask:
 * compilers make `x < 0` into one, and authors write `(d - 1) >> 8`. */
#ifndef SGS_TRUTH_BITS_H
#define SGS_TRUTH_BITS_H

#include <stdbool.h>
#include <stdint.h>

/* The bits of the operand to flip for the other outcome, or 0 if the bits that are `left` make a
 * number. If it `makes_mask`, they are all set for true, and else the lowest is. */
static inline uint64_t sgs_bits_to_flip(uint64_t operand, uint64_t left, bool makes_mask) {
    const uint64_t when_true = makes_mask ? left : left & -left, value = operand & left;
    return !value ? when_true : value == when_true || value == left ? value : 0;
}

/* Those who shift by whole bytes take the borrow of a narrower value. */
static inline bool sgs_shift_makes_mask(bool is_signed, unsigned count) {
    return is_signed || count % 8 == 0;
}

#endif
