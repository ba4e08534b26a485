/* No share is lifted to K. A value of E is a sum of fixed elements, one for each of its bits, so
 * the weights are applied to one bit of all values at a time, and the lifts of those elements last.
 */
#include "polynomials.h"

#include "gf256/extension.h"
#include "gf256/gf256.h"

enum {
    GROUPS = SGS_HELIUM_GROUPS,
    POINTS = SGS_HELIUM_POINTS,
    FURTHER = SGS_HELIUM_FURTHER_POINTS,
    FURTHER_LANES = SGS_ROUND_UP(FURTHER, 32),
    FACTOR_OCTETS = SGS_CEIL_DIV(GROUPS, 8),
    PRODUCT_OCTETS = SGS_CEIL_DIV(POINTS, 8),
    INPUT_BITS = 3 * SGS_RMFE_SLOTS,
    VALUE_BITS = SGS_RMFE_BITS,
    BYTES = SGS_FIELD_BYTES,
};

_Static_assert(GROUPS == SGS_RMFE_GROUPS && BYTES == SGS_EXT_BYTES, "the sizes disagree");

/* The root in K of E's modulus that the authors take as the image of X. */
static const uint8_t root[BYTES] = {0xd9, 0x14, 0xaa, 0xa1, 0x4c, 0x8d, 0x10, 0xad, 0x66,
                                    0x23, 0xb0, 0xc9, 0x5b, 0xa2, 0x29, 0xc6, 0x49, 0x01};

static sgs_ext points[POINTS], factor_scales[GROUPS], product_scales[POINTS];
static sgs_field left_basis[INPUT_BITS], right_basis[INPUT_BITS], value_basis[VALUE_BITS];
/* extension[n][k] is the weight of point n at the further point k. */
static uint16_t extension[GROUPS][FURTHER_LANES];

static sgs_ext lift_var(uint64_t value) {
    sgs_ext image = {0};
    for (unsigned bit = VALUE_BITS; bit-- > 0;) {
        image = sgs_ext_mul(image, sgs_ext_load(root));
        if (value >> bit & 1) {
            image = sgs_ext_add(image, sgs_ext_one());
        }
    }
    return image;
}

static sgs_field lift_to_lanes_var(uint64_t value) {
    uint8_t bytes[BYTES];
    sgs_ext_store(bytes, lift_var(value));
    return sgs_field_load(bytes);
}

static uint64_t invert(uint64_t a) {
    uint64_t inverse = 1;
    for (unsigned i = 1; i < VALUE_BITS; i++) {
        a = sgs_rmfe_mul(a, a);
        inverse = sgs_rmfe_mul(inverse, a);
    }
    return inverse;
}

/* The product of at - n over the first `count` points n but `at` itself. */
static uint64_t product_of_differences(size_t at, size_t count) {
    uint64_t product = 1;
    for (size_t n = 0; n < count; n++) {
        product = sgs_rmfe_mul(product, n == at ? 1 : at ^ n);
    }
    return product;
}

SGS_BUILDS_SCHEME_TABLES static void build_tables(void) {
    uint64_t numerators[FURTHER];
    for (size_t k = 0; k < FURTHER; k++) {
        numerators[k] = product_of_differences(GROUPS + k, GROUPS);
    }
    for (size_t n = 0; n < GROUPS; n++) {
        const uint64_t scale = invert(product_of_differences(n, GROUPS));
        factor_scales[n] = lift_var(scale);
        for (size_t k = 0; k < FURTHER; k++) {
            const uint64_t numerator = sgs_rmfe_mul(numerators[k], invert((GROUPS + k) ^ n));
            extension[n][k] = (uint16_t)sgs_rmfe_mul(numerator, scale);
        }
    }
    for (size_t n = 0; n < POINTS; n++) {
        points[n] = lift_var(n);
        product_scales[n] = lift_var(invert(product_of_differences(n, POINTS)));
    }
    for (unsigned bit = 0; bit < VALUE_BITS; bit++) {
        value_basis[bit] = lift_to_lanes_var(1U << bit);
    }
    for (unsigned bit = 0; bit < INPUT_BITS; bit++) {
        uint8_t inputs[SGS_LOWMC_SBOXES] = {0};
        sgs_rmfe_factors factors;
        inputs[bit / 3] = (uint8_t)(1U << bit % 3);
        sgs_rmfe_encode(&factors, inputs);
        left_basis[bit] = lift_to_lanes_var(factors.left[0]);
        right_basis[bit] = lift_to_lanes_var(factors.right[0]);
    }
}

/* Horner's rule over the bits of the secret values. */
static void extend(uint16_t further[FURTHER_LANES], const uint64_t values[GROUPS]) {
    uint16_t sums[FURTHER_LANES] = {0};
    for (unsigned bit = VALUE_BITS; bit-- > 0;) {
        for (size_t k = 0; k < FURTHER; k++) {
            const uint64_t overflow = sgs_ct_mask_bit(sums[k] >> (VALUE_BITS - 1));
            sums[k] = (uint16_t)(sums[k] << 1 ^ (overflow & (1U << VALUE_BITS | SGS_RMFE_TAIL)));
        }
        for (size_t n = 0; n < GROUPS; n++) {
            const uint16_t mask = (uint16_t)sgs_ct_mask_bit(values[n] >> bit);
            for (size_t k = 0; k < FURTHER_LANES; k++) {
                sums[k] ^= extension[n][k] & mask;
            }
        }
    }
    memcpy(further, sums, sizeof sums);
}

void sgs_helium_further_products(uint8_t products[2 * SGS_HELIUM_FURTHER_POINTS],
                                 const sgs_rmfe_factors *factors) {
    uint16_t left[FURTHER_LANES], right[FURTHER_LANES];
    extend(left, factors->left);
    extend(right, factors->right);
    for (size_t k = 0; k < FURTHER; k++) {
        const uint64_t product = sgs_rmfe_mul(left[k], right[k]);
        memcpy(products + 2 * k, &product, 2);
    }
}

static void build_octets(sgs_helium_octet *octets, const sgs_ext *scales, size_t count,
                         sgs_ext at) {
    sgs_ext numerators[POINTS];
    uint8_t images[PRODUCT_OCTETS][BYTES][8] = {0};
    sgs_lagrange_numerators(numerators, points, count, at, sgs_ext_one());
    for (size_t n = 0; n < count; n++) {
        uint8_t weight[BYTES];
        sgs_ext_store(weight, sgs_ext_mul(numerators[n], scales[n]));
        for (size_t c = 0; c < BYTES; c++) {
            images[n / 8][c][n % 8] = weight[c];
        }
    }
    for (size_t octet = 0; 8 * octet < count; octet++) {
        for (size_t c = 0; c < BYTES; c++) {
            sgs_byte_map_init(&octets[octet].maps[c], images[octet][c]);
        }
    }
}

void sgs_helium_weights_init(sgs_helium_weights *weights, const uint8_t point[SGS_FIELD_BYTES]) {
    build_octets(weights->factors, factor_scales, GROUPS, sgs_ext_load(point));
    build_octets(weights->product, product_scales, POINTS, sgs_ext_load(point));
}

/* For each party, the sum of the weights whose bits are set in rows[0], rows[stride], ... */
static void weigh(sgs_column sum[SGS_FIELD_WORDS], const sgs_helium_octet *octets, size_t count,
                  const sgs_bytes *rows, size_t stride) {
    enum { AT_ONCE = 9 };
    sgs_bytes *out = (sgs_bytes *)sum;
    for (size_t done = 0; done < BYTES; done += AT_ONCE) {
        sgs_bytes sums[AT_ONCE] = {0};
        for (size_t octet = 0; octet < count; octet++) {
            const sgs_byte_operand operand = sgs_bytes_prepare(rows[octet * stride]);
            SGS_UNROLL
            for (size_t c = 0; c < AT_ONCE; c++) {
                sums[c] ^= sgs_byte_map_apply(&octets[octet].maps[done + c], &operand);
            }
        }
        SGS_UNROLL
        for (size_t c = 0; c < AT_ONCE; c++) {
            out[done + c] = sums[c];
        }
    }
    for (size_t c = BYTES; c < 8 * SGS_FIELD_WORDS; c++) {
        out[c] = (sgs_bytes){0};
    }
    sgs_columns_transpose(sum, sum, SGS_FIELD_WORDS);
}

/* Row 9n + b gets bit b of the product's values 8n to 8n + 7. */
static void split_values(sgs_bytes planes[PRODUCT_OCTETS * VALUE_BITS], const sgs_block *block) {
    for (size_t octet = 0; octet < PRODUCT_OCTETS; octet++) {
        /* The 16 bytes of eight values start one byte into a word. */
        const sgs_column *tape = &block->columns[SGS_LOWMC_BYTES / 8 + 2 * octet];
        sgs_column low, high;
        for (size_t i = 0; i < 8; i++) {
            const uint64_t even = 0x00ff00ff00ff00ff;
            const sgs_byte_words first = tape[0].vectors[i] >> 8 | tape[1].vectors[i] << 56;
            const sgs_byte_words second = tape[1].vectors[i] >> 8 | tape[2].vectors[i] << 56;
            low.vectors[i] = (first & even) | (second & even) << 8;
            high.vectors[i] = (first >> 8 & even) | (second & ~even);
        }
        sgs_columns_transpose(&low, &low, 1);
        sgs_columns_transpose(&high, &high, 1);
        sgs_byte_words bits[8], ninth = {0};
        SGS_UNROLL
        for (size_t n = 0; n < 8; n++) {
            const size_t row = n % 4 * 2 + n / 4;
            bits[n] = low.vectors[row];
            ninth |= (high.vectors[row] & 0x0101010101010101) << n;
        }
        sgs_rows_transpose_bits(bits);
        SGS_UNROLL
        for (size_t b = 0; b < 8; b++) {
            planes[octet * VALUE_BITS + b] = (sgs_bytes)bits[b];
        }
        planes[octet * VALUE_BITS + 8] = (sgs_bytes)ninth;
    }
}

/* Adds the sum of basis[b] sums[b] to each view. */
static void combine(sgs_block *block, size_t at, const sgs_field *basis, const sgs_column *sums,
                    size_t count) {
    for (size_t i = 0; i < SGS_BLOCK_PARTIES; i += SGS_FIELD_LANES) {
        sgs_field_sum value = {0};
        for (size_t b = 0; b < count; b++) {
            sgs_field_add_product(&value, basis[b],
                                  sgs_field_get(sums + b * SGS_FIELD_WORDS, i, 0));
        }
        sgs_field_put(block->columns, i, at, sgs_field_reduce(&value));
    }
}

void sgs_helium_evaluate(sgs_block *block, const sgs_helium_weights *weights) {
    const sgs_bytes *inputs = (const sgs_bytes *)&block->columns[SGS_LOWMC_INPUTS_COLUMN];
    sgs_bytes planes[PRODUCT_OCTETS * VALUE_BITS];
    sgs_column sums[VALUE_BITS * SGS_FIELD_WORDS];
    split_values(planes, block);
    memset(block->columns, 0, SGS_HELIUM_VALUES_END / 8 * sizeof(sgs_column));

    for (size_t b = 0; b < VALUE_BITS; b++) {
        weigh(sums + b * SGS_FIELD_WORDS, weights->product, PRODUCT_OCTETS, planes + b, VALUE_BITS);
    }
    combine(block, SGS_HELIUM_Z_AT, value_basis, sums, VALUE_BITS);

    /* Both factors are linear in the same S-box inputs. */
    for (size_t b = 0; b < INPUT_BITS; b++) {
        weigh(sums + b * SGS_FIELD_WORDS, weights->factors, FACTOR_OCTETS, inputs + b, INPUT_BITS);
    }
    combine(block, SGS_HELIUM_X_AT, left_basis, sums, INPUT_BITS);
    combine(block, SGS_HELIUM_Y_AT, right_basis, sums, INPUT_BITS);
}
