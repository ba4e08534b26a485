#include "lowmc/packing.h"

#include "lowmc/rmfe.h"

#include <string.h>

enum { BITS = SGS_RMFE_BITS, BYTES = SGS_RMFE_BYTES };

_Static_assert(BITS + 7 <= 64, "an element and its offset in a byte fit one word");

void sgs_pack(uint8_t *packed, size_t first, const uint8_t *elements, size_t count) {
    for (size_t n = 0, bit = first * BITS; n < count; n++, bit += BITS) {
        uint64_t word = 0;
        memcpy(&word, elements + n * BYTES, BYTES);
        word <<= bit % 8;
        for (size_t byte = bit / 8; 8 * byte < bit + BITS; byte++, word >>= 8) {
            packed[byte] |= (uint8_t)word;
        }
    }
}

void sgs_unpack(uint8_t *elements, size_t count, const uint8_t *packed, size_t first) {
    for (size_t n = 0, bit = first * BITS; n < count; n++, bit += BITS) {
        uint64_t word = 0;
        for (size_t byte = SGS_CEIL_DIV(bit + BITS, 8); byte-- > bit / 8;) {
            word = word << 8 | packed[byte];
        }
        word = word >> bit % 8 & ((UINT64_C(1) << BITS) - 1);
        memcpy(elements + n * BYTES, &word, BYTES);
    }
}

int sgs_packing_is_canonical(const uint8_t *packed, size_t count) {
    const size_t bits = count * BITS;
    return bits % 8 == 0 || packed[bits / 8] >> bits % 8 == 0;
}
