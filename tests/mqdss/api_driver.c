/* Runs the case that its argument names, through the NIST API. Each buffer is an allocation of
 * exactly its size, so that AddressSanitizer sees any access past it. */
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "api.h"
#include "expect.h"
#include "marks.h"

enum { MESSAGE_BYTES = 33, SIGNED_BYTES = CRYPTO_BYTES + MESSAGE_BYTES };

static uint8_t *pk, *sk, *message, *signed_message;
static uint8_t drawn[CRYPTO_SECRETKEYBYTES];
static unsigned long long length;

int randombytes(unsigned char *out, unsigned long long bytes) {
    EXPECT(bytes == sizeof drawn);
    for (size_t i = 0; i < bytes; i++) {
        out[i] = drawn[i] = (uint8_t)next_random();
    }
    return 0;
}

static uint8_t *filled(size_t bytes, uint8_t value) {
    uint8_t *buffer = malloc(bytes);
    EXPECT(buffer != NULL);
    return memset(buffer, value, bytes);
}

static void keygen_ignores_old_contents(void) {
    EXPECT(memcmp(sk, drawn, sizeof drawn) == 0);
#if !MQDSS_NIST
    EXPECT(memcmp(pk, drawn + MQDSS_SEED_BYTES, MQDSS_SEED_BYTES) == 0);
#endif
}

static void short_input_is_rejected(void) {
    const size_t sizes[] = {1, 100, CRYPTO_BYTES - 1, CRYPTO_BYTES, SIGNED_BYTES - 1};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        uint8_t *cut = memcpy(filled(sizes[i], 0), signed_message, sizes[i]);
        length = 1;
        EXPECT(crypto_sign_open(NULL, &length, cut, sizes[i], pk) == -1 && length == 0);
        free(cut);
    }
    EXPECT(crypto_sign_open(NULL, &length, NULL, 0, pk) == -1);
}

static void opening_writes_only_the_message(void) {
    uint8_t *opened = filled(MESSAGE_BYTES, 0);
    EXPECT(crypto_sign_open(opened, &length, signed_message, SIGNED_BYTES, pk) == 0);
    EXPECT(length == MESSAGE_BYTES && memcmp(opened, message, MESSAGE_BYTES) == 0);
    signed_message[CRYPTO_BYTES] ^= 1;
    EXPECT(crypto_sign_open(opened, &length, signed_message, SIGNED_BYTES, pk) == -1);
    EXPECT(memcmp(opened, message, MESSAGE_BYTES) == 0);
    free(opened);
}

static void buffers_may_overlap(void) {
    const size_t offsets[] = {0, 7, CRYPTO_BYTES - 5, CRYPTO_BYTES};
    uint8_t *allocation = filled(1 + SIGNED_BYTES, 0);
    uint8_t *unaligned = allocation + 1;
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
        uint8_t *inner = memcpy(unaligned + offsets[i], message, MESSAGE_BYTES);
        const uint8_t *key = memcpy(unaligned + 100, sk, CRYPTO_SECRETKEYBYTES);
        EXPECT(crypto_sign(unaligned, &length, inner, MESSAGE_BYTES, key) == 0);
        EXPECT(length == SIGNED_BYTES && memcmp(unaligned, signed_message, SIGNED_BYTES) == 0);
        EXPECT(crypto_sign_open(inner, &length, unaligned, SIGNED_BYTES, pk) == 0);
        EXPECT(length == MESSAGE_BYTES && memcmp(inner, message, MESSAGE_BYTES) == 0);
    }
    free(allocation);
}

static void extreme_lengths(void) {
    EXPECT(crypto_sign(signed_message, &length, NULL, 0, sk) == 0 && length == CRYPTO_BYTES);
    EXPECT(crypto_sign_open(NULL, &length, signed_message, CRYPTO_BYTES, pk) == 0 && length == 0);
    EXPECT(crypto_sign(signed_message, &length, message, ULLONG_MAX, sk) == -1);
}

/* The pages are never written, so the 4 GiB take no memory. */
static void length_is_not_cut_to_32_bits(void) {
    const size_t bytes = SIGNED_BYTES + ((size_t)1 << 32);
    uint8_t *longer = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(longer != MAP_FAILED);
    memcpy(longer, signed_message, SIGNED_BYTES);
    EXPECT(crypto_sign_open(longer, &length, longer, bytes, pk) == -1);
    munmap(longer, bytes);
}

/* Under memcheck, the key is secret from here on, as it was in key generation. */
static void sign_with_secret_key(void) {
    SIGSCOPE_SECRET(sk, CRYPTO_SECRETKEYBYTES);
    EXPECT(crypto_sign(signed_message, &length, message, MESSAGE_BYTES, sk) == 0);
    EXPECT(crypto_sign_open(message, &length, signed_message, SIGNED_BYTES, pk) == 0);
}

static void branch_on_secret_key(void) {
    if (sk[0] & 1) {
        puts("odd");
    }
}

#define CASE(function) {#function, function}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    CASE(keygen_ignores_old_contents),
    CASE(short_input_is_rejected),
    CASE(opening_writes_only_the_message),
    CASE(buffers_may_overlap),
    CASE(extreme_lengths),
    CASE(length_is_not_cut_to_32_bits),
    CASE(sign_with_secret_key),
    CASE(branch_on_secret_key),
};

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    pk = filled(CRYPTO_PUBLICKEYBYTES, 0);
    sk = filled(CRYPTO_SECRETKEYBYTES, 0);
    message = filled(MESSAGE_BYTES, 0);
    signed_message = filled(SIGNED_BYTES, 0);
    for (size_t i = 0; i < MESSAGE_BYTES; i++) {
        message[i] = (uint8_t)next_random();
    }
    EXPECT(crypto_sign_keypair(pk, sk) == 0);
    EXPECT(crypto_sign(signed_message, &length, message, MESSAGE_BYTES, sk) == 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
