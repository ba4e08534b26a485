/* Hashes a fixed pattern in pieces, for test_shake.py to compare with hashlib.
 * Reads lines of "rate in_bytes out_bytes piece"; prints one line of hex for each way to hash. */
#include <stdio.h>
#include <stdlib.h>

#include "shake.h"
#ifndef SGS_KECCAK_ONE_LANE_AVX2
#include "shake_lanes.h"
#endif

enum { MOST = 1024, ROWS = 8 };
static uint8_t in[ROWS][MOST], out[ROWS][MOST];

static void show(const char *way, size_t row, size_t bytes) {
    printf("%s %zu ", way, row);
    for (size_t i = 0; i <= bytes; i++) { /* one more, to show an overrun */
        printf("%02x", out[row][i]);
    }
    printf("\n");
    memset(out[row], 0, MOST);
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static void one_lane(size_t rate, size_t in_bytes, size_t out_bytes, size_t piece) {
    sgs_shake hash;
    sgs_shake_init(&hash, (uint32_t)rate);
    for (size_t done = 0; done < in_bytes; done += piece) {
        sgs_shake_absorb(&hash, in[0] + done, least(piece, in_bytes - done));
    }
    sgs_shake_finish(&hash);
    for (size_t done = 0; done < out_bytes; done += piece) {
        sgs_shake_squeeze(&hash, out[0] + done, least(piece, out_bytes - done));
    }
    show("pieces", 0, out_bytes);
    (rate == SGS_SHAKE128_RATE ? sgs_shake128 : sgs_shake256)(out[0], out_bytes, in[0], in_bytes);
    show("whole", 0, out_bytes);
    sgs_sha3_256(out[0], in[0], in_bytes);
    show("sha3", 0, 32);
}

#ifndef SGS_KECCAK_ONE_LANE_AVX2
static void all_lanes(size_t rate, size_t in_bytes, size_t out_bytes, size_t piece) {
    sgs_shake_lanes hash;
    /* Rows share their first 40 bytes. */
    const size_t same = least(least(piece, 40), in_bytes);
    sgs_shake_lanes_init(&hash, rate);
    sgs_shake_lanes_absorb_same(&hash, in[0], same);
    for (size_t done = same; done < in_bytes; done += piece) {
        sgs_shake_lanes_absorb(&hash, in[0] + done, MOST, least(piece, in_bytes - done));
    }
    sgs_shake_lanes_finish(&hash);
    for (size_t done = 0; done < out_bytes; done += piece) {
        sgs_shake_lanes_squeeze(&hash, out[0] + done, MOST, least(piece, out_bytes - done));
    }
    for (size_t k = 0; k < SGS_LANES; k++) {
        show("lanes", k, out_bytes);
    }
    if (in_bytes < rate && out_bytes <= rate) {
        sgs_lanes state[SGS_KECCAK_WORDS], words[SGS_KECCAK_WORDS] = {0};
        sgs_lanes_begin(state, in_bytes, rate);
        sgs_lanes_put_bytes(state, 0, in[0], same);
        sgs_lanes_load(words, in[0] + same, MOST, in_bytes - same);
        sgs_lanes_put_words(state, same, words, in_bytes - same);
        sgs_lanes_permute_last(state, out_bytes);
        sgs_lanes_store(out, MOST, out_bytes, state);
        for (size_t k = 0; k < SGS_LANES; k++) {
            show("block", k, out_bytes);
        }
    }
}
#endif

int main(void) {
    for (size_t k = 0; k < ROWS; k++) {
        for (size_t i = 0; i < MOST; i++) {
            in[k][i] = (uint8_t)(i * i + 7 * i + (i < 40 ? 0 : 31 * k));
        }
    }
    size_t rate, in_bytes, out_bytes, piece;
    while (scanf("%zu %zu %zu %zu", &rate, &in_bytes, &out_bytes, &piece) == 4) {
        printf("case %zu %zu %zu\n", rate, in_bytes, out_bytes);
        one_lane(rate, in_bytes, out_bytes, piece);
#ifndef SGS_KECCAK_ONE_LANE_AVX2
        all_lanes(rate, in_bytes, out_bytes, piece);
#endif
    }
    return 0;
}
