/* gf256.h on every pair of elements, and ct.h on the edges of its range. */
#include "ct.h"
#include "expect.h"
#include "gf256.h"

enum { WORDS = SGS_GF256_WORDS(256) };

typedef union {
    sgs_gf256_word words[WORDS];
    uint8_t elements[256];
} vector;

/* The product of polynomials, then long division by 0x11d. */
static uint8_t multiply(unsigned a, unsigned b) {
    unsigned product = 0;
    for (int bit = 0; bit < 8; bit++) {
        product ^= (b >> bit & 1) * (a << bit);
    }
    for (int bit = 6; bit >= 0; bit--) {
        product ^= (product >> (bit + 8) & 1) * (0x11dU << bit);
    }
    return (uint8_t)product;
}

static void check_field(void) {
    EXPECT(multiply(0x02, 0x80) == 0x1d && multiply(0x53, 0xca) == 0x8f);
    for (unsigned shift = 0; shift < 256; shift++) {
        vector a, b;
        for (unsigned i = 0; i < 256; i++) {
            a.elements[i] = (uint8_t)i;
            b.elements[i] = (uint8_t)(i + shift);
        }
        vector sum = a;
        sgs_gf256_add_product(sum.words, a.words, b.words, WORDS);
        uint8_t dot = 0;
        for (unsigned i = 0; i < 256; i++) {
            const uint8_t product = multiply(a.elements[i], b.elements[i]);
            EXPECT(sum.elements[i] == (i ^ product));
            dot ^= product;
        }
        EXPECT(sgs_gf256_dot(a.words, b.words, WORDS) == dot);
    }
}

static uint64_t mask(int condition) {
    return condition ? UINT64_MAX : 0;
}

static void check_masks(void) {
    const uint64_t top = UINT64_C(1) << 63;
    const uint64_t edges[] = {0, 1, 2, 256, top >> 31, top - 1, top, top + 1, UINT64_MAX};
    const size_t count = sizeof edges / sizeof *edges;
    for (size_t i = 0; i < count * count; i++) {
        const uint64_t a = edges[i / count], b = edges[i % count];
        EXPECT(sgs_ct_mask_bit(a) == mask(a % 2 == 1));
        EXPECT(sgs_ct_mask_nonzero(a) == mask(a != 0));
        EXPECT(sgs_ct_mask_equal(a, b) == mask(a == b));
        EXPECT(sgs_ct_mask_less(a, b) == mask(a < b));
        EXPECT(sgs_ct_select(mask(1), a, b) == a && sgs_ct_select(mask(0), a, b) == b);
        EXPECT(sgs_ct_equal(&a, &b, sizeof a) == (a == b));
        uint64_t copy = a;
        sgs_ct_copy_if(mask(0), &copy, &b, sizeof copy);
        EXPECT(copy == a);
        sgs_ct_copy_if(mask(1), &copy, &b, sizeof copy);
        EXPECT(copy == b);
    }
}

int main(void) {
    check_field();
    check_masks();
    return 0;
}
