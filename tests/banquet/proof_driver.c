/* Checks of Banquet and Helium+AES that need C. The argument names the check. */
#include <string.h>

#include "aes/aes.h"
#include "api.h"
#include "biscuit/expect.h"
#include "gf256/extension_lanes.h"
#include "marks.h"
#include "wipe.h"

static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];

static void fill(void *out, size_t bytes) {
    static uint64_t state = 1;
    for (size_t i = 0; i < bytes; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        ((uint8_t *)out)[i] = (uint8_t)(state >> 56);
    }
}

int randombytes(unsigned char *out, unsigned long long bytes) {
    fill(out, bytes);
    SIGSCOPE_SECRET(out, bytes);
    return 0;
}

static uint8_t *allocate(size_t bytes) {
    void *block = NULL;
    if (posix_memalign(&block, 64, bytes) != 0) {
        abort();
    }
    return block;
}

/* The buffers have their exact size, for ASan, and the key is secret, for memcheck. */
static void round_trip(void) {
    uint8_t *block = allocate(1 + CRYPTO_BYTES + 1), *sm = block + 1, message = 7;
    unsigned long long length = 0;
    SIGSCOPE_SECRET(sk, sizeof sk);
    EXPECT(crypto_sign(sm, &length, &message, 1, sk) == 0);
    message = 0;
    EXPECT(crypto_sign_open(&message, &length, sm, length, pk) == 0 && message == 7);
    memset(sm, 0xff, CRYPTO_BYTES);
    EXPECT(crypto_sign_open(&message, &length, sm, CRYPTO_BYTES, pk) != 0);
    free(block);
}

/* Signs without crypto_sign's check of the key. */
static int proof_is_accepted(void) {
    static uint8_t signed_message[CRYPTO_BYTES + 1];
    uint8_t *work = allocate(sgs_scheme_sign_work_bytes), message = 0;
    unsigned long long length = 0;
    sgs_scheme_sign(work, signed_message, &message, 1, sk);
    free(work);
    return crypto_sign_open(&message, &length, signed_message, sizeof signed_message,
                            sk + SGS_AES_KEY_BYTES) == 0;
}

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

enum { PAINTED_BYTES = 4 * SGS_SCHEME_STACK_BYTES, PAINT = 0xa5 };

static SGS_NOINLINE uintptr_t paint_stack(void) {
    uint8_t area[PAINTED_BYTES];
    uintptr_t bottom = (uintptr_t)area;
    memset(area, PAINT, sizeof area);
    __asm__ volatile("" : "+r"(bottom) : : "memory");
    return bottom;
}

/* crypto_sign wipes SGS_SCHEME_STACK_BYTES, which must also cover its own helpers' frames. */
static void stack_depth(void) {
    static uint8_t signature[CRYPTO_BYTES];
    uint8_t *work = allocate(sgs_scheme_sign_work_bytes);
    const volatile uint8_t *bottom =
        (const uint8_t *)paint_stack(); // NOLINT(performance-no-int-to-ptr)
    sgs_scheme_sign(work, signature, pk, 1, sk);
    size_t untouched = 0;
    while (bottom[untouched] == PAINT) {
        untouched++;
    }
    printf("%zu %d\n", PAINTED_BYTES - untouched, SGS_SCHEME_STACK_BYTES);
    free(work);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } checks[] = {
        {"round-trip", round_trip},
        {"false-statements", false_statements},
        {"field", field},
        {"numerators", numerators_at_a_point},
        {"stack-depth", stack_depth},
    };
    EXPECT(crypto_sign_keypair(pk, sk) == 0);
    for (size_t i = 0; argc == 2 && i < sizeof checks / sizeof *checks; i++) {
        if (strcmp(argv[1], checks[i].name) == 0) {
            checks[i].run();
            return 0;
        }
    }
    return 2;
}
