/* Signing is deterministic, and two openings of one tree give the key away. So every shape and
 * mode must derive its own trees, even from the same key and message. The verifier never sees how.
 */
#include "banquet.h"

enum { UNLISTED_TAG = 255, REPAIRED_TAG_OFFSET = 256 };

typedef struct {
    uint32_t level, parties, repetitions, m1, element_bytes;
} shape;

/* A listed shape's tag is its place here, from 1. The first 23 are the authors' numbers. */
static const shape listed_shapes[] = {
    {1, 64, 31, 10, 4},  {1, 64, 31, 20, 4},  {1, 64, 29, 10, 5},  {1, 64, 27, 10, 6},
    {1, 16, 41, 10, 4},  {1, 32, 35, 10, 4},  {1, 128, 24, 10, 6}, {1, 128, 28, 10, 4},
    {1, 256, 23, 10, 5}, {1, 256, 21, 10, 6}, {3, 64, 46, 16, 4},  {3, 64, 46, 26, 4},
    {3, 16, 62, 26, 4},  {3, 32, 53, 26, 4},  {3, 64, 40, 26, 6},  {3, 128, 36, 26, 6},
    {3, 256, 32, 26, 6}, {5, 64, 63, 20, 4},  {5, 16, 84, 25, 4},  {5, 32, 63, 25, 6},
    {5, 64, 54, 25, 6},  {5, 128, 48, 25, 6}, {5, 256, 43, 25, 6}, {1, 57, 31, 10, 4},
    {1, 107, 24, 10, 6}, {1, 255, 21, 10, 6},
};

static const shape own_shape = {SGS_MPC_LEVEL, PARTIES, REPETITIONS, M1, ELEMENT_BYTES};

static uint16_t own_tag(void) {
    for (size_t i = 0; i < sizeof listed_shapes / sizeof *listed_shapes; i++) {
        if (memcmp(&listed_shapes[i], &own_shape, sizeof own_shape) == 0) {
            return (uint16_t)(i + 1);
        }
    }
    return UNLISTED_TAG;
}

void sgs_banquet_plant(sgs_seeds *seeds, const uint8_t sk[SGS_SCHEME_SK_BYTES],
                       const uint8_t *message, size_t message_bytes) {
    /* Unlisted shapes share a tag, so they hash the shape itself after the key. */
    const uint16_t tag = own_tag();
    uint8_t secret[SGS_SCHEME_SK_BYTES + sizeof own_shape];
    memcpy(secret, sk, SGS_SCHEME_SK_BYTES);
    memcpy(secret + SGS_SCHEME_SK_BYTES, &own_shape, sizeof own_shape);
    sgs_seeds_plant(seeds, tag + SGS_BANQUET_REPAIRED * REPAIRED_TAG_OFFSET, secret,
                    tag == UNLISTED_TAG ? sizeof secret : SGS_SCHEME_SK_BYTES, message,
                    message_bytes);
    sgs_wipe(secret, sizeof secret);
}
