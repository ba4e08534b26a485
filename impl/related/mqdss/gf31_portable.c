#include "gf31.h"
#include "marks.h"

void sgs_gf31_encode(uint8_t out[MQDSS_VECTOR_BYTES], const sgs_gf31_vector x) {
    for (size_t group = 0; group < MQDSS_N / 8; group++) {
        uint64_t fields = 0;
        for (size_t i = 0; i < 8; i++) {
            fields = fields << 5 | x[8 * group + i];
        }
        for (size_t i = 0; i < 5; i++) {
            out[5 * group + i] = (uint8_t)(fields >> (32 - 8 * i));
        }
    }
}

bool sgs_gf31_decode(sgs_gf31_vector x, const uint8_t in[MQDSS_VECTOR_BYTES]) {
    unsigned carries = 0;
    for (size_t group = 0; group < MQDSS_N / 8; group++) {
        uint64_t fields = 0;
        for (size_t i = 0; i < 5; i++) {
            fields = fields << 8 | in[5 * group + i];
        }
        for (size_t i = 0; i < 8; i++) {
            const uint8_t entry = (fields >> (35 - 5 * i)) & 31;
            x[8 * group + i] = entry;
            carries |= entry + 1U;
        }
    }
    return carries < 32;
}

size_t sgs_gf31_compact(uint8_t *bytes, size_t count) {
    uint8_t skipped[SGS_GF31_COMPACT_BYTES];
    for (size_t i = 0; i < count; i++) {
        bytes[i] &= 31;
        skipped[i] = (uint8_t)(bytes[i] + 1) >> 5;
    }
    SIGSCOPE_DECLASSIFY(skipped, count, SGS_GF31_SKIPS_ARE_PUBLIC);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bytes[kept] = bytes[i];
        kept += 1U - skipped[i];
    }
    return kept;
}
