/* Checks in which the caller does nothing wrong, so every signature must verify. */
#include "check.h"
#include "random.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Either side of the block sizes of AES, SHA-2 and Keccak, and of one- and two-byte lengths. */
static const size_t edge_lengths[] = {0,   1,   65537, 136,  2,    15,    16,    17,     31,  33,
                                      55,  56,  63,    64,   65,   71,    72,    73,     111, 112,
                                      127, 128, 129,   135,  137,  167,   168,   169,    255, 256,
                                      257, 272, 1000,  4095, 4096, 65535, 65536, 1 << 20};
static const size_t guarded_lengths[] = {33, 0, 1, 7, 136, 1001};
static const int odd_offsets[] = {1, 3, 4, 8, 17};
static const size_t overlapped_lengths[] = {33, 1, 200, 70000};

enum { MAX_OTHER_LENGTH = 600 };

static uint64_t case_seed(const sgs_fixture *fixture, size_t index) {
    return sgs_random_word(fixture->seed, SGS_OP_COUNT + 1 + index);
}

static const char *fresh_round_trip(const sgs_fixture *fixture, size_t index, size_t length,
                                    int placement) {
    uint64_t seed = case_seed(fixture, index);
    sgs_signed item = sgs_signed_new(&fixture->target, length, placement, seed);
    return sgs_round_trip(&fixture->target, &item, placement, seed);
}

static size_t round_trip_count(const sgs_fixture *fixture) {
    return fixture->round_trips;
}

static const char *round_trip(const sgs_fixture *fixture, size_t index) {
    size_t length = index < COUNT(edge_lengths) ? edge_lengths[index]
                                                : case_seed(fixture, index) % MAX_OTHER_LENGTH;
    sgs_describe_case("case %zu, a message of %zu bytes", index + 1, length);
    return fresh_round_trip(fixture, index, length, SGS_ALIGNED);
}

const sgs_check sgs_check_round_trip = {"round-trip", round_trip_count, round_trip};

static size_t unaligned_count(const sgs_fixture *fixture) {
    (void)fixture;
    return COUNT(odd_offsets);
}

static const char *unaligned(const sgs_fixture *fixture, size_t index) {
    sgs_describe_case("every buffer %d past a page boundary", odd_offsets[index]);
    return fresh_round_trip(fixture, index, fixture->good.message.size, odd_offsets[index]);
}

const sgs_check sgs_check_unaligned = {"unaligned", unaligned_count, unaligned};

static size_t guard_pages_count(const sgs_fixture *fixture) {
    (void)fixture;
    return COUNT(guarded_lengths);
}

static const char *guard_pages(const sgs_fixture *fixture, size_t index) {
    size_t length = guarded_lengths[index];
    sgs_describe_case("buffers that end at guard pages, a message of %zu bytes", length);
    return fresh_round_trip(fixture, index, length, SGS_AT_GUARD);
}

const sgs_check sgs_check_guard_pages = {"guard-pages", guard_pages_count, guard_pages};

static size_t one_case(const sgs_fixture *fixture) {
    (void)fixture;
    return 1;
}

static const char *repeatable(const sgs_fixture *fixture, size_t index) {
    (void)index;
    const sgs_signed *first = &fixture->good;
    sgs_signed again =
        sgs_signed_new(&fixture->target, first->message.size, SGS_ALIGNED, fixture->seed);
    /* The first buffers held zeros, so this also finds output bytes that are never written. */
    memset(again.pk.bytes, 0xa5, again.pk.size);
    memset(again.sk.bytes, 0xa5, again.sk.size);
    memset(again.signed_message.bytes, 0xa5, again.signed_message.size);
    sgs_describe_case("the same random bytes again");
    const char *fault = sgs_make_keys(&fixture->target, &again, fixture->seed);
    if (!fault &&
        !(sgs_buffer_equal(again.pk, first->pk) && sgs_buffer_equal(again.sk, first->sk))) {
        return "the keys differ: it has another source of randomness, or leaves bytes unwritten";
    }
    fault = fault ? fault : sgs_sign(&fixture->target, &again, fixture->seed);
    if (!fault && !sgs_buffer_equal(again.signed_message, first->signed_message)) {
        return "the signature differs: it has other randomness or state, or leaves bytes unwritten";
    }
    return fault;
}

const sgs_check sgs_check_repeatable = {"repeatable", one_case, repeatable};

/* The fixture's keys, with a seeded message that is not yet signed. */
static sgs_signed with_known_keys(const sgs_fixture *fixture, size_t length, uint64_t seed) {
    sgs_signed item = sgs_signed_new(&fixture->target, length, SGS_ALIGNED, seed);
    memcpy(item.pk.bytes, fixture->good.pk.bytes, item.pk.size);
    memcpy(item.sk.bytes, fixture->good.sk.bytes, item.sk.size);
    return item;
}

static const char *changed_by_opening(const sgs_fixture *fixture, const sgs_signed *item) {
    sgs_buffer before = sgs_buffer_copy(item->signed_message, SGS_ALIGNED);
    (void)sgs_must_reject(&fixture->target, item->signed_message, item->pk); /* either verdict */
    if (!sgs_buffer_equal(item->pk, fixture->good.pk)) {
        return "verification changed the public key";
    }
    return sgs_buffer_equal(item->signed_message, before) ? NULL : "verification changed its input";
}

static const char *unchanged_inputs(const sgs_fixture *fixture, size_t index) {
    uint64_t seed = case_seed(fixture, index);
    sgs_signed item = with_known_keys(fixture, fixture->good.message.size + 1, seed);
    sgs_buffer message = sgs_buffer_copy(item.message, SGS_ALIGNED);
    sgs_describe_case("a valid signature");
    const char *fault = sgs_sign(&fixture->target, &item, seed);
    if (!sgs_buffer_equal(item.sk, fixture->good.sk)) {
        return "signing changed the secret key";
    }
    if (!sgs_buffer_equal(item.message, message)) {
        return "signing changed the message";
    }
    fault = fault ? fault : changed_by_opening(fixture, &item);
    if (fault) {
        return fault;
    }
    sgs_describe_case("an invalid signature");
    item.signed_message.bytes[item.signed_message.size / 2] ^= 1;
    return changed_by_opening(fixture, &item);
}

const sgs_check sgs_check_unchanged_inputs = {"unchanged-inputs", one_case, unchanged_inputs};

static size_t sign_in_place_count(const sgs_fixture *fixture) {
    (void)fixture;
    return 2 * COUNT(overlapped_lengths);
}

static const char *sign_in_place(const sgs_fixture *fixture, size_t index) {
    size_t length = overlapped_lengths[index / 2];
    size_t offset = index % 2 ? fixture->target.sig_bytes : 0;
    sgs_describe_case("m = sm + %zu, a message of %zu bytes", offset, length);
    sgs_signed item = with_known_keys(fixture, length, case_seed(fixture, index));
    sgs_buffer message = item.message;
    item.message.bytes = memcpy(item.signed_message.bytes + offset, message.bytes, length);
    const char *fault = sgs_sign(&fixture->target, &item, case_seed(fixture, index));
    item.message = message;
    sgs_buffer opened = sgs_buffer_new(item.signed_message.size, SGS_ALIGNED);
    return fault ? fault : sgs_must_open(&fixture->target, &item, opened);
}

const sgs_check sgs_check_sign_in_place = {"sign-in-place", sign_in_place_count, sign_in_place};

static size_t open_in_place_count(const sgs_fixture *fixture) {
    (void)fixture;
    return 1 + COUNT(overlapped_lengths);
}

static const char *open_in_place(const sgs_fixture *fixture, size_t index) {
    sgs_signed item = fixture->good;
    const char *fault = NULL;
    size_t length = index ? overlapped_lengths[index - 1] : item.message.size;
    sgs_describe_case("m = sm, a message of %zu bytes", length);
    if (index > 0) {
        item = with_known_keys(fixture, length, case_seed(fixture, index));
        fault = sgs_sign(&fixture->target, &item, case_seed(fixture, index));
    }
    item.signed_message = sgs_buffer_copy(item.signed_message, SGS_ALIGNED);
    return fault ? fault : sgs_must_open(&fixture->target, &item, item.signed_message);
}

const sgs_check sgs_check_open_in_place = {"open-in-place", open_in_place_count, open_in_place};
