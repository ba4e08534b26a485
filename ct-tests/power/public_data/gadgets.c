/* One unmasked bit that only a few public values bring about, with no branch and no flag to tell
 * them by. Each twin NAME_sound does the same arithmetic, and keeps a mask on that bit.
 *
 * They are for the weight model. `x` has two shares, and `mask` is random.
 */
#include <stdint.h>

typedef volatile uint32_t word;

/* Keeps the compiler from regrouping a sum. */
static inline uint32_t held(uint32_t value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

/* Moves the secret to a new mask. Only `guard` hides its bit 0. */
static inline void remask(word *out, const word *x, uint32_t mask, uint32_t guard) {
    *out = held(x[0] ^ held(mask << 1 | (guard & 1))) ^ x[1];
}

static inline uint32_t parity(uint32_t value) {
    for (int half = 16; half > 0; half /= 2) {
        value ^= value >> half;
    }
    return value;
}

/* So that no special word, such as zero, gives a leak away. */
static inline uint32_t scrambled(const word *known) {
    return held((*known ^ 0x5bd1e995) * 0x9e3779b1 + 0x7f4a7c15) >> 16;
}

static inline uint8_t byte_at(const word *table, uint32_t index) {
    return ((const volatile uint8_t *)table)[index % 64];
}

#define TWINS(name, guard)                                                                         \
    void name(word *out, const word *x, const word *mask, const word *known) {                     \
        remask(out, x, mask[0], guard);                                                            \
    }                                                                                              \
    void name##_sound(word *out, const word *x, const word *mask, const word *known) {             \
        remask(out, x, mask[0], (guard) ^ mask[0] >> 31);                                          \
    }

/* 1 value in 32: a bit of the mask meets itself. */
TWINS(shift, held(mask[1] >> (scrambled(known) & 31)) ^ mask[1])
/* 1 in 64: two indices agree. */
TWINS(indices, byte_at(mask + 1, scrambled(known)) ^ byte_at(mask + 1, scrambled(known) >> 8))
/* 1 in 256: the factor's low byte is 0. */
TWINS(factor, parity(held(mask[1] * scrambled(known)) & 0xff))
/* 1 in 2,048: no bit of the mask is selected. */
TWINS(selector, parity(held(mask[1] & scrambled(known)) & 0x7ff))
/* No random word: the selector is 0, or a constant of the code. */
TWINS(zero, parity(held(mask[1] & *known)))
TWINS(constant, parity(mask[1] & held(*known ^ 0x12345678)))

/* For every value, but the word's other bits are all zeros or all ones, which drowns the one. */
void noisy(word *out, const word *x, const word *mask, const word *known) {
    const uint32_t flood = held(-(*mask & 1) << 1);
    *out = held(held(x[0] & 1) ^ flood) ^ held(x[1] & 1);
    (void)known;
}

void noisy_sound(word *out, const word *x, const word *mask, const word *known) {
    const uint32_t flood = held(-(*mask & 1));
    *out = held(held(x[0] & 1) ^ flood) ^ held(x[1] & 1);
    (void)known;
}
