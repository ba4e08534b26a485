#include "aes/aes.h"

#include "ct.h"
#include "gf256/gf256.h"
#include "marks.h"

typedef uint8_t cell;
typedef sgs_aes_witness run;
typedef uint8_t block __attribute__((vector_size(SGS_AES_BLOCK_BYTES)));

static cell times_x(cell a) {
    return (cell)(a << 1 ^ ((0 - sgs_ct_barrier(a >> 7)) & 0x1b));
}

static cell constant(const run *witness, uint8_t byte) {
    (void)witness;
    return byte;
}

static block invert(block inputs) {
#if defined(__AES__) && defined(__AVX2__)
    /* The last round under the key 63...63 is ShiftRows after the S-box without its constant. */
    const __m128i unshift = _mm_setr_epi8(0, 13, 10, 7, 4, 1, 14, 11, 8, 5, 2, 15, 12, 9, 6, 3);
    const block linear = (block)_mm_aesenclast_si128(_mm_shuffle_epi8((__m128i)inputs, unshift),
                                                     _mm_set1_epi8(SGS_AES_CONSTANT));
    return SGS_AES_LINEAR_INVERSE(linear);
#else
    sgs_bytes lanes = {0};
    memcpy(&lanes, &inputs, sizeof inputs);
    lanes = sgs_gf256_invert(lanes);
    memcpy(&inputs, &lanes, sizeof inputs);
    return inputs;
#endif
}

static inline void substitute(run *witness, cell *cells, size_t first, size_t count) {
    block inputs = {0};
    memcpy(&inputs, cells, count);
    const block inverses = invert(inputs);
    const block outputs = SGS_AES_LINEAR(inverses) ^ SGS_AES_CONSTANT;
    memcpy(witness->inputs + first, &inputs, count);
    memcpy(witness->inverses + first, &inverses, count);
    memcpy(cells, &outputs, count);
}

#include "aes/rounds.h"

int sgs_aes_encrypt(sgs_aes_witness *witness, const uint8_t key[SGS_AES_KEY_BYTES],
                    const uint8_t plaintext[SGS_AES_TEXT_BYTES]) {
    encrypt(witness, witness->ciphertext, key, plaintext);
    SIGSCOPE_SECRET(witness->inputs, sizeof witness->inputs);
    SIGSCOPE_SECRET(witness->inverses, sizeof witness->inverses);
    /* Subtracting 1 borrows from bit 8 only if the byte is 0. */
    uint64_t borrows = 0;
    for (size_t i = 0; i < SGS_AES_SBOXES; i++) {
        borrows = sgs_ct_barrier(borrows | ((uint64_t)witness->inputs[i] - 1));
    }
    return (int)(~borrows >> 8 & 1);
}
