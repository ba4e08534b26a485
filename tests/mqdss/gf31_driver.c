/* Compares one back end's arithmetic over GF(31) with the definitions. */
#include <string.h>

#include "expect.h"
#include "map31.h"

static sgs_map31 map;

/* The target's key generation is linked in, but never called. */
int randombytes(unsigned char *out, unsigned long long bytes) {
    (void)out;
    (void)bytes;
    abort();
}

static int mod31(int x) {
    return (x % 31 + 31) % 31;
}

static void reductions_are_exact(void) {
    for (int x = 0; x < SGS_GF31_REDUCE_LIMIT; x++) {
        EXPECT(sgs_gf31_reduce((uint16_t)x) == mod31(x));
    }
    for (int x = INT16_MIN; x <= INT16_MAX; x++) {
        EXPECT(sgs_gf31_reduce_signed((int16_t)x) == mod31(x));
    }
}

static void encoding_is_one_to_one(void) {
    for (size_t place = 0; place < MQDSS_N; place++) {
        for (uint8_t value = 0; value < 32; value++) {
            sgs_gf31_vector x, decoded;
            uint8_t expected[MQDSS_VECTOR_BYTES] = {0}, encoded[MQDSS_VECTOR_BYTES];
            for (size_t i = 0; i < MQDSS_N; i++) {
                x[i] = i == place ? value : next_random() % 31;
            }
            for (size_t bit = 0; bit < 8 * sizeof expected; bit++) {
                expected[bit / 8] |= (x[bit / 5] >> (4 - bit % 5) & 1) << (7 - bit % 8);
            }
            EXPECT(sgs_gf31_decode(decoded, expected) == (value != 31));
            if (value != 31) {
                sgs_gf31_encode(encoded, x);
                EXPECT(memcmp(encoded, expected, sizeof encoded) == 0);
                EXPECT(memcmp(decoded, x, sizeof x) == 0);
            }
        }
    }
}

/* Half of the bytes are skipped, so that every pattern of eight occurs. */
static void compaction_skips_31(void) {
    for (size_t count = 1; count <= SGS_GF31_COMPACT_BYTES; count++) {
        uint8_t *bytes = malloc(count), expected[SGS_GF31_COMPACT_BYTES];
        size_t kept = 0;
        EXPECT(bytes != NULL);
        for (size_t i = 0; i < count; i++) {
            bytes[i] = (uint8_t)(next_random() | (next_random() & 1) * 31);
            if ((bytes[i] & 31) != 31) {
                expected[kept++] = bytes[i] & 31;
            }
        }
        EXPECT(sgs_gf31_compact(bytes, count) == kept);
        EXPECT(memcmp(bytes, expected, kept) == 0);
        free(bytes);
    }
}

static int integer_sum(size_t equation, const uint8_t *x) {
    int sum = 0;
    for (size_t u = 0; u < SGS_MAP31_TERMS; u++) {
        const int term = x[map.pairs[u].a] * (u < MQDSS_N ? 1 : x[map.pairs[u].b]);
        sum += map.coefficients[u / 2][equation][u % 2] * mod31(term);
    }
    return sum;
}

static void expect_definition(const sgs_map31_batch *batch, size_t rounds) {
    sgs_gf31_vector values[SGS_MAP31_BATCH], x_plus_y;
    sgs_map31_evaluate(&map, values, batch, rounds);
    for (size_t round = 0; round < rounds; round++) {
        sgs_gf31_scale_add(x_plus_y, 1, batch->x[round], batch->y[round]);
        for (size_t k = 0; k < MQDSS_N; k++) {
            const int f = integer_sum(k, batch->x[round]);
            const int g = integer_sum(k, x_plus_y) - f - integer_sum(k, batch->y[round]);
            EXPECT(values[round][k] == mod31(batch->w[round] * f + g));
        }
    }
}

static void fill_map(void) {
    size_t u = 0;
    for (; u < MQDSS_N; u++) {
        map.pairs[u].a = (uint8_t)u;
        map.pairs[u].b = MQDSS_N;
    }
    for (uint8_t a = 0; a < MQDSS_N; a++) {
        for (uint8_t b = 0; b <= a; b++, u++) {
            map.pairs[u].a = a;
            map.pairs[u].b = b;
        }
    }
    for (size_t i = 0; i < sizeof map.coefficients; i++) {
        ((int8_t *)map.coefficients)[i] = (int8_t)((int)(next_random() % 31) - 15);
    }
}

static void random_points_evaluate(void) {
    sgs_map31_batch batch;
    for (size_t i = 0; i < sizeof batch; i++) {
        ((uint8_t *)&batch)[i] = next_random() % 31;
    }
    expect_definition(&batch, SGS_MAP31_BATCH);
    expect_definition(&batch, 5);
}

/* With x all ones and w = 30, every term is 30. */
static void largest_sums_do_not_overflow(void) {
    sgs_map31_batch batch = {.w = {30}};
    memset(batch.x, 1, sizeof batch.x);
    for (int coefficient = -15; coefficient <= 15; coefficient += 30) {
        memset(map.coefficients, coefficient, sizeof map.coefficients);
        expect_definition(&batch, 1);
    }
}

/* The authors' portable code gives 1 for this sum. With x all 4, each product is 16. */
static void sum_of_minus_32768_is_30(void) {
    sgs_map31_batch batch = {.w = {1}};
    memset(batch.x, 4, sizeof batch.x);
    memset(map.coefficients, 0, sizeof map.coefficients);
    memset(map.coefficients[MQDSS_N / 2], -8, 128 * sizeof map.coefficients[0]);
    EXPECT(integer_sum(0, batch.x[0]) == -32768);
    expect_definition(&batch, 1);
}

int main(void) {
    reductions_are_exact();
    encoding_is_one_to_one();
    compaction_skips_31();
    fill_map();
    random_points_evaluate();
    largest_sums_do_not_overflow();
    sum_of_minus_32768_is_30();
    return 0;
}
