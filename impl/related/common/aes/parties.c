#include "aes/parties.h"

static void add_words(uint8_t sum[8], const sgs_bytes words[8]) {
    const sgs_byte_words partial = (sgs_byte_words)(words[0] ^ words[1] ^ words[2] ^ words[3] ^
                                                    words[4] ^ words[5] ^ words[6] ^ words[7]);
    uint64_t total;
    memcpy(&total, sum, sizeof total);
    for (size_t i = 0; i < SGS_BYTE_LANES / 8; i++) {
        total ^= partial[i];
    }
    memcpy(sum, &total, sizeof total);
}

void sgs_group_tape(sgs_bytes *rows, uint8_t *sum, size_t words, const sgs_seeds *seeds,
                    size_t repetition, size_t group) {
    sgs_seeds_tapes(seeds, (uint64_t *)rows, words, repetition, group * SGS_BYTE_LANES,
                    SGS_BYTE_LANES);
    for (size_t word = 0; sum != NULL && word < words; word++) {
        add_words(sum + 8 * word, rows + 8 * word);
    }
    sgs_rows_from_words(rows, words);
}
