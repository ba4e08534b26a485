#include <immintrin.h>
#include <string.h>

#include "gf31.h"
#include "marks.h"

void sgs_gf31_encode(uint8_t out[MQDSS_VECTOR_BYTES], const sgs_gf31_vector x) {
    const __m128i big_endian =
        _mm_setr_epi8(4, 3, 2, 1, 0, 12, 11, 10, 9, 8, -1, -1, -1, -1, -1, -1);
    for (size_t group = 0; group < MQDSS_N / 16; group++) {
        const __m128i entries = _mm_loadu_si128((const __m128i *)(x + 16 * group));
        const __m128i twos = _mm_maddubs_epi16(entries, _mm_set1_epi16(1 << 8 | 32));
        const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 1024));
        const __m128i eights = _mm_or_si128(_mm_slli_epi64(fours, 20), _mm_srli_epi64(fours, 32));
        const __m128i bytes = _mm_shuffle_epi8(eights, big_endian);
        const uint16_t tail = (uint16_t)_mm_extract_epi16(bytes, 4);
        _mm_storeu_si64(out + 10 * group, bytes);
        memcpy(out + 10 * group + 8, &tail, sizeof tail);
    }
}

bool sgs_gf31_decode(sgs_gf31_vector x, const uint8_t in[MQDSS_VECTOR_BYTES]) {
    /* Each word takes the two bytes around its field, and a product lifts the field to the top. */
    const __m128i around = _mm_setr_epi8(1, 0, 1, 0, 2, 1, 2, 1, 3, 2, 4, 3, 4, 3, 5, 4);
    const __m128i lift = _mm_setr_epi16(1, 32, 4, 128, 16, 2, 64, 8);
    __m128i largest = _mm_setzero_si128();
    for (size_t group = 0; group < MQDSS_N / 16; group++) {
        /* The second load starts 3 bytes early, so that it ends with the group. */
        const __m128i first = _mm_loadu_si64(in + 10 * group);
        const __m128i second = _mm_srli_epi64(_mm_loadu_si64(in + 10 * group + 2), 24);
        const __m128i entries = _mm_packus_epi16(
            _mm_srli_epi16(_mm_mullo_epi16(_mm_shuffle_epi8(first, around), lift), 11),
            _mm_srli_epi16(_mm_mullo_epi16(_mm_shuffle_epi8(second, around), lift), 11));
        _mm_storeu_si128((__m128i *)(x + 16 * group), entries);
        largest = _mm_max_epu8(largest, entries);
    }
    return _mm_movemask_epi8(_mm_cmpeq_epi8(largest, _mm_set1_epi8(31))) == 0;
}

/* gathers[keep] is the shuffle that moves the bytes whose bits are set in keep to the front. */
#define PLACE(keep, i)                                                                             \
    ((uint64_t)((keep) >> (i) & 1) * (i) << 8 * __builtin_popcount((keep) & ((1 << (i)) - 1)))
#define GATHER(k)                                                                                  \
    (PLACE(k, 1) | PLACE(k, 2) | PLACE(k, 3) | PLACE(k, 4) | PLACE(k, 5) | PLACE(k, 6) |           \
     PLACE(k, 7))
#define GATHER_4(k) GATHER(k), GATHER((k) + 1), GATHER((k) + 2), GATHER((k) + 3)
#define GATHER_16(k) GATHER_4(k), GATHER_4((k) + 4), GATHER_4((k) + 8), GATHER_4((k) + 12)
#define GATHER_64(k) GATHER_16(k), GATHER_16((k) + 16), GATHER_16((k) + 32), GATHER_16((k) + 48)
static const uint64_t gathers[256] = {GATHER_64(0), GATHER_64(64), GATHER_64(128), GATHER_64(192)};

size_t sgs_gf31_compact(uint8_t *bytes, size_t count) {
    const __m256i low_bits = _mm256_set1_epi8(31);
    const size_t blocks = count / 32;
    const size_t tail = count % 32;
    /* A bit for each byte of the whole blocks, and then a byte for each that is left. */
    uint8_t keep[SGS_GF31_COMPACT_BYTES / 8 + 32];
    for (size_t i = 0; i < blocks; i++) {
        __m256i *block = (__m256i *)(bytes + 32 * i);
        const __m256i values = _mm256_and_si256(_mm256_loadu_si256(block), low_bits);
        const int mask = _mm256_movemask_epi8(_mm256_cmpgt_epi8(low_bits, values));
        _mm256_storeu_si256(block, values);
        memcpy(keep + 4 * i, &mask, sizeof mask);
    }
    for (size_t i = 0; i < tail; i++) {
        bytes[32 * blocks + i] &= 31;
        keep[4 * blocks + i] = (uint8_t)(bytes[32 * blocks + i] - 31) >> 7;
    }
    SIGSCOPE_DECLASSIFY(keep, 4 * blocks + tail, SGS_GF31_SKIPS_ARE_PUBLIC);

    size_t kept = 0;
    for (size_t i = 0; i < 4 * blocks; i++) {
        const uint8_t mask = keep[i];
        const __m128i values = _mm_loadu_si64(bytes + 8 * i);
        _mm_storeu_si64(bytes + kept, _mm_shuffle_epi8(values, _mm_loadu_si64(&gathers[mask])));
        kept += (size_t)__builtin_popcount(mask);
    }
    for (size_t i = 0; i < tail; i++) {
        bytes[kept] = bytes[32 * blocks + i];
        kept += keep[4 * blocks + i];
    }
    return kept;
}
