/* Checks of Banquet and Helium+AES that need C. The argument names the check. */
#include "aes/aes.h"
#include "gf256/extension_lanes.h"
#include "kz/mpc_driver.h"

/* Every hash of these proofs is honest, so only the algebra can reject them. */
static void false_statements(void) {
    uint8_t *plaintext = sk + SGS_AES_KEY_BYTES, *ciphertext = plaintext + SGS_AES_TEXT_BYTES;
    EXPECT(proof_is_accepted());
    ciphertext[SGS_AES_TEXT_BYTES - 1] ^= 1;
    EXPECT(!proof_is_accepted());
    /* The first S-box of the data now has the input 0, which has no inverse. */
    plaintext[0] = sk[0];
    EXPECT(sgs_scheme_encrypt(ciphertext, sk, plaintext) == 0);
    EXPECT(!proof_is_accepted());
}

static sgs_ext random_element(void) {
    uint8_t bytes[SGS_EXT_BYTES];
    fill(bytes, sizeof bytes);
    return sgs_ext_load(bytes);
}

static int equal(sgs_ext a, sgs_ext b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

static sgs_ext shift_and_add(sgs_ext a, sgs_ext b) {
    sgs_ext product = {0};
    for (size_t bit = 0; bit < SGS_EXT_BITS; bit++, a = sgs_ext_mul_y(a)) {
        if (sgs_ext_word(&b, bit / 64) >> bit % 64 & 1) {
            product = sgs_ext_add(product, a);
        }
    }
    return product;
}

static void field(void) {
    for (size_t i = 0; i < 200; i++) {
        const sgs_ext a = random_element(), b = random_element();
        EXPECT(equal(sgs_ext_mul(a, b), shift_and_add(a, b)));
    }
    const sgs_ext a = random_element();
    EXPECT(equal(sgs_ext_mul(a, sgs_ext_invert(a)), sgs_ext_one()));
    /* x^7 x = x^4 + x^3 + x + 1, so the lift respects products. */
    EXPECT(equal(sgs_ext_mul(sgs_ext_lift(0x80), sgs_ext_lift(2)), sgs_ext_lift(0x1b)));
}

/* A challenge may be an interpolation point, though no known answer has one. */
static void numerators_at_a_point(void) {
    sgs_ext points[6], numerators[6];
    for (size_t count = 5; count <= 6; count++) {
        for (size_t k = 0; k < count; k++) {
            points[k] = random_element();
        }
        sgs_ext expected = random_element();
        sgs_lagrange_numerators(numerators, points, count, points[2], expected);
        for (size_t k = 0; k < count; k++) {
            if (k != 2) {
                EXPECT(equal(numerators[k], (sgs_ext){0}));
                expected = sgs_ext_mul(expected, sgs_ext_add(points[2], points[k]));
            }
        }
        EXPECT(equal(numerators[2], expected));
    }
}

int main(int argc, char **argv) {
    static const named_check checks[] = {
        {"round-trip", round_trip},
        {"false-statements", false_statements},
        {"field", field},
        {"numerators", numerators_at_a_point},
        {"stack-depth", stack_depth},
    };
    return run_named(checks, sizeof checks / sizeof *checks, argc, argv);
}
