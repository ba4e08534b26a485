/* Checks in which verification must say no, and read nothing past its input. */
#include "check.h"
#include "random.h"

#include <string.h>

enum { OTHER_KEYS = 4, TRUNCATIONS = 64, SHORT_EDGES = 8, LEAST_FLIPS = 8192 };

static const size_t extra_lengths[] = {1, 2, 16, 136, 5000};

static const char *must_reject(const sgs_fixture *fixture, sgs_buffer input, int placement) {
    return sgs_must_reject(&fixture->target, sgs_buffer_copy(input, placement),
                           sgs_buffer_copy(fixture->good.pk, SGS_ALIGNED));
}

static size_t greatest_common_divisor(size_t a, size_t b) {
    while (b != 0) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Visits every place below `size` once: the last, the first, and then by a stride near the golden
 * section, so that any first few are spread evenly. */
static size_t spread(size_t index, size_t size) {
    if (index == 0 || size == 1) {
        return size - 1;
    }
    size_t rest = size - 1;
    size_t stride = (size_t)((double)rest * 0.618) + 1;
    while (greatest_common_divisor(stride, rest) != 1) {
        stride++;
    }
    return (index - 1) * stride % rest;
}

static size_t wrong_key_count(const sgs_fixture *fixture) {
    (void)fixture;
    return OTHER_KEYS;
}

static const char *wrong_key(const sgs_fixture *fixture, size_t index) {
    sgs_describe_case("another key pair's public key");
    sgs_signed other = sgs_signed_new(&fixture->target, 0, SGS_ALIGNED, 0);
    const char *fault = sgs_make_keys(&fixture->target, &other, ~fixture->seed - index);
    if (!fault && sgs_buffer_equal(other.pk, fixture->good.pk)) {
        return "other random bytes gave the same public key";
    }
    sgs_buffer input = sgs_buffer_copy(fixture->good.signed_message, SGS_ALIGNED);
    return fault ? fault : sgs_must_reject(&fixture->target, input, other.pk);
}

const sgs_check sgs_check_wrong_key = {"wrong-key", wrong_key_count, wrong_key};

static const char *cut_to(const sgs_fixture *fixture, size_t size) {
    sgs_buffer whole = fixture->good.signed_message;
    sgs_describe_case("the first %zu of %zu bytes", size, whole.size);
    return must_reject(fixture, (sgs_buffer){whole.bytes, size}, SGS_AT_GUARD);
}

static size_t empty_input_count(const sgs_fixture *fixture) {
    (void)fixture;
    return 1;
}

static const char *empty_input(const sgs_fixture *fixture, size_t index) {
    return cut_to(fixture, index);
}

const sgs_check sgs_check_empty_input = {"empty-input", empty_input_count, empty_input};

static size_t truncated_count(const sgs_fixture *fixture) {
    (void)fixture;
    return TRUNCATIONS;
}

static const char *truncated(const sgs_fixture *fixture, size_t index) {
    size_t size = fixture->good.signed_message.size;
    size_t signature = size - fixture->good.message.size;
    size_t edges[SHORT_EDGES] = {5, size - 1, signature - 1, signature, 1, 2, signature / 2, 43};
    size_t kept = index < SHORT_EDGES ? edges[index] % size : spread(index, size);
    const char *fault = cut_to(fixture, kept == 0 && size > 1 ? 1 : kept);
    return fault || index > 0 ? fault : sgs_must_reject_resized(fixture, -1);
}

const sgs_check sgs_check_truncated = {"truncated", truncated_count, truncated};

static size_t lengthened_count(const sgs_fixture *fixture) {
    (void)fixture;
    return 2 * sizeof extra_lengths / sizeof extra_lengths[0];
}

static const char *lengthened(const sgs_fixture *fixture, size_t index) {
    sgs_buffer whole = fixture->good.signed_message;
    size_t extra = extra_lengths[index / 2];
    sgs_buffer longer = sgs_buffer_new(whole.size + extra, SGS_ALIGNED);
    memcpy(longer.bytes, whole.bytes, whole.size);
    if (index % 2) {
        sgs_random_fill(longer.bytes + whole.size, extra, fixture->seed + index);
    }
    sgs_describe_case("%zu %s bytes appended", extra, index % 2 ? "random" : "zero");
    const char *fault = must_reject(fixture, longer, SGS_AT_GUARD);
    return fault || index % 2 ? fault : sgs_must_reject_resized(fixture, (long)extra);
}

const sgs_check sgs_check_lengthened = {"lengthened", lengthened_count, lengthened};

/* One bit of every byte; for a short signature, further passes take its other bits. */
static size_t bit_flips_count(const sgs_fixture *fixture) {
    size_t size = fixture->good.signed_message.size;
    size_t passes = LEAST_FLIPS / size;
    return size * (passes < 1 ? 1 : passes > 8 ? 8 : passes);
}

static const char *bit_flips(const sgs_fixture *fixture, size_t index) {
    sgs_buffer flipped = sgs_buffer_copy(fixture->good.signed_message, SGS_ALIGNED);
    size_t place = spread(index % flipped.size, flipped.size);
    unsigned bit = (sgs_random_word(fixture->seed, place) + index / flipped.size) % 8;
    flipped.bytes[place] ^= 1U << bit;
    sgs_describe_case("bit %u of byte %zu of %zu flipped", bit, place, flipped.size);
    return must_reject(fixture, flipped, SGS_ALIGNED);
}

const sgs_check sgs_check_bit_flips = {"bit-flips", bit_flips_count, bit_flips};
