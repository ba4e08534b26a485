#include <string.h>

#include "hash.h"
#include "map2.h"

#define WORDS (SGS_MAP2_PLANE_BYTES / sizeof(sgs_map2_word))

/* Diagonal g holds the terms x_i x_(i - g), with indices mod n. The last has only n / 2 of them.
 * The stream gives a diagonal's coefficients equation by equation. */
#define DIAGONALS (MQDSS_N / 2 + 1)

/* Terms are taken 64 at a time, with a table for every 4: 16 KiB, to fit the first-level cache. */
#define STRIP_TERMS 64
#define STRIP_TABLES (STRIP_TERMS / 4)

typedef struct {
    size_t distance, strips;
    uint8_t coefficients[MQDSS_N * MQDSS_VECTOR_BYTES];
} diagonal;

/* Little-endian, as the shared SHAKE also requires. */
static inline uint64_t load_limb(const uint8_t *bytes) {
    uint64_t limb;
    memcpy(&limb, bytes, sizeof limb);
    return limb;
}

static void read_diagonal(sgs_shake *stream, diagonal *out, size_t distance) {
    out->distance = distance;
    out->strips = distance < MQDSS_N / 2 ? MQDSS_N / STRIP_TERMS : MQDSS_N / 2 / STRIP_TERMS;
    sgs_shake_squeeze(stream, out->coefficients, MQDSS_N * out->strips * sizeof(uint64_t));
}

static inline uint64_t strip_coefficients(const diagonal *in, size_t equation, size_t strip) {
    return load_limb(in->coefficients + (equation * in->strips + strip) * sizeof(uint64_t));
}

/* Transposes a 64 by 64 matrix of bits by swapping ever smaller blocks. */
static void transpose_bits(uint64_t rows[64]) {
    uint64_t mask = UINT32_MAX;
    for (size_t width = 32; width > 0; width >>= 1, mask ^= mask << width) {
        for (size_t block = 0; block < 64; block += 2 * width) {
            for (size_t i = block; i < block + width; i++) {
                const uint64_t difference = ((rows[i] >> width) ^ rows[i + width]) & mask;
                rows[i] ^= difference << width;
                rows[i + width] ^= difference;
            }
        }
    }
}

void sgs_map2_slice(sgs_map2_plane planes[MQDSS_N], const void *vectors) {
    for (size_t first = 0; first < MQDSS_ROUNDS; first += 64) {
        for (size_t entry = 0; entry < MQDSS_N; entry += 64) {
            uint64_t rows[64] = {0};
            for (size_t i = 0; i < 64 && first + i < MQDSS_ROUNDS; i++) {
                rows[i] = load_limb((const uint8_t *)vectors + (first + i) * MQDSS_VECTOR_BYTES +
                                    (entry >> 3));
            }
            transpose_bits(rows);
            for (size_t i = 0; i < 64; i++) {
                planes[entry + i].limbs[first >> 6] = rows[i];
            }
        }
    }
}

void sgs_map2_unslice(sgs_gf2_vector vectors[MQDSS_ROUNDS], const sgs_map2_plane planes[MQDSS_N]) {
    for (size_t first = 0; first < MQDSS_ROUNDS; first += 64) {
        for (size_t entry = 0; entry < MQDSS_N; entry += 64) {
            uint64_t rows[64];
            for (size_t i = 0; i < 64; i++) {
                rows[i] = planes[entry + i].limbs[first >> 6];
            }
            transpose_bits(rows);
            for (size_t i = 0; i < 64 && first + i < MQDSS_ROUNDS; i++) {
                memcpy(&vectors[first + i][entry >> 3], &rows[i], sizeof rows[i]);
            }
        }
    }
}

/* Entry c of the table is the sum of those of four terms whose bits are set in c. */
static void fill_table(sgs_map2_plane table[16], const sgs_map2_batch *in, size_t first,
                       size_t distance) {
    for (size_t word = 0; word < WORDS; word++) {
        sgs_map2_word sums[16];
        sums[0] = (sgs_map2_word){0};
#pragma GCC unroll 4
        for (size_t bit = 0; bit < 4; bit++) {
            const size_t i = first + bit;
            const size_t j = (i - distance) & (MQDSS_N - 1);
            const sgs_map2_word x = in->x[i].words[word];
            const sgs_map2_word wx_plus_y = (in->w.words[word] & x) ^ in->y[i].words[word];
            const sgs_map2_word term =
                (wx_plus_y & in->x[j].words[word]) ^ (x & in->y[j].words[word]);
            for (size_t lower = 0; lower < (size_t)1 << bit; lower++) {
                sums[((size_t)1 << bit) + lower] = sums[lower] ^ term;
            }
        }
        for (size_t choice = 0; choice < 16; choice++) {
            table[choice].words[word] = sums[choice];
        }
    }
}

static void add_strip(sgs_map2_batch *batch, const diagonal *in, size_t strip) {
    sgs_map2_plane tables[STRIP_TABLES][16];
    for (size_t table = 0; table < STRIP_TABLES; table++) {
        fill_table(tables[table], batch, STRIP_TERMS * strip + 4 * table, in->distance);
    }
    for (size_t equation = 0; equation < MQDSS_N; equation++) {
        const uint64_t coefficients = strip_coefficients(in, equation, strip);
        sgs_map2_word sum[WORDS];
        for (size_t word = 0; word < WORDS; word++) {
            sum[word] = batch->value[equation].words[word];
        }
#pragma GCC unroll 16
        for (size_t table = 0; table < STRIP_TABLES; table++) {
            /* A rotation and a mask give the offset in bytes; indexing would shift once more. */
            const size_t turn = (4 * table - 6) & 63;
            const uint64_t rotated = coefficients >> turn | coefficients << (64 - turn);
            const sgs_map2_word *chosen =
                (const sgs_map2_word *)((const uint8_t *)tables[table] + (rotated & 15 << 6));
            for (size_t word = 0; word < WORDS; word++) {
                sum[word] ^= chosen[word];
            }
        }
        for (size_t word = 0; word < WORDS; word++) {
            batch->value[equation].words[word] = sum[word];
        }
    }
}

void sgs_map2_evaluate(sgs_map2_batch *batches, size_t count,
                       const uint8_t seed[MQDSS_SEED_BYTES]) {
    sgs_shake stream;
    diagonal current;
    SGS_MQDSS_STREAM(&stream, {seed, MQDSS_SEED_BYTES});
    for (size_t distance = 0; distance < DIAGONALS; distance++) {
        read_diagonal(&stream, &current, distance);
        for (size_t batch = 0; batch < count; batch++) {
            for (size_t strip = 0; strip < current.strips; strip++) {
                add_strip(&batches[batch], &current, strip);
            }
        }
    }
}

/* The 64 entries of x from this one on, wrapping around. */
static uint64_t window(const sgs_gf2_vector x, size_t first) {
    const size_t byte = (first >> 6) * 8;
    const uint64_t low = load_limb(x + byte);
    const uint64_t high = load_limb(x + ((byte + 8) & (MQDSS_VECTOR_BYTES - 1)));
    return low >> (first & 63) | high << 1 << (63 - (first & 63));
}

void sgs_map2_evaluate_one(sgs_gf2_vector out, const sgs_gf2_vector x,
                           const uint8_t seed[MQDSS_SEED_BYTES]) {
    sgs_shake stream;
    diagonal current;
    uint64_t products[MQDSS_N] = {0}; /* the parity of each is an equation's value */
    SGS_MQDSS_STREAM(&stream, {seed, MQDSS_SEED_BYTES});
    for (size_t distance = 0; distance < DIAGONALS; distance++) {
        read_diagonal(&stream, &current, distance);
        for (size_t strip = 0; strip < current.strips; strip++) {
            const size_t first = STRIP_TERMS * strip;
            const uint64_t terms = window(x, first) & window(x, (first - distance) & (MQDSS_N - 1));
            for (size_t equation = 0; equation < MQDSS_N; equation++) {
                products[equation] ^= terms & strip_coefficients(&current, equation, strip);
            }
        }
    }
    memset(out, 0, MQDSS_VECTOR_BYTES);
    for (size_t equation = 0; equation < MQDSS_N; equation++) {
        uint64_t parity = products[equation];
        for (size_t width = 32; width > 0; width >>= 1) {
            parity ^= parity >> width;
        }
        out[equation >> 3] |= (uint8_t)((parity & 1) << (equation & 7));
    }
}
