/* Calls into the target, and what each call must give. */
#include "check.h"
#include "random.h"
#include "watch.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char description[80];

void sgs_describe_case(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(description, sizeof description, format, values);
    va_end(values);
}

const char *sgs_case_description(void) {
    return description;
}

static void announce(sgs_op op, uint64_t seed) {
    char activity[sizeof description + 16];
    snprintf(activity, sizeof activity, "%s, %s", sgs_op_names[op], description);
    sgs_random_start(sgs_random_word(seed, op));
    sgs_watch(0, activity, seed);
}

const char *sgs_make_keys(const sgs_target *target, sgs_signed *keys, uint64_t seed) {
    announce(SGS_KEYGEN, seed);
    return target->keypair(keys->pk.bytes, keys->sk.bytes) ? "key generation returned an error"
                                                           : NULL;
}

const char *sgs_sign(const sgs_target *target, sgs_signed *item, uint64_t seed) {
    unsigned long long size = 0;
    announce(SGS_SIGN, seed);
    if (target->sign(item->signed_message.bytes, &size, item->message.bytes, item->message.size,
                     item->sk.bytes)) {
        return "signing returned an error";
    }
    if (size > target->sig_bytes + item->message.size) {
        return "the signature is longer than its declared size";
    }
    item->signed_message.size = size;
    return NULL;
}

static bool opens(const sgs_target *target, sgs_buffer *opened, sgs_buffer input, sgs_buffer pk) {
    unsigned long long size = ~0ULL;
    announce(SGS_VERIFY, 0);
    int status = target->open(opened->bytes, &size, input.bytes, input.size, pk.bytes);
    opened->size = size;
    return status == 0;
}

const char *sgs_must_open(const sgs_target *target, const sgs_signed *item, sgs_buffer opened) {
    if (!opens(target, &opened, item->signed_message, item->pk)) {
        return "its own signature does not verify";
    }
    return sgs_buffer_equal(opened, item->message) ? NULL : "verification gave another message";
}

const char *sgs_must_reject(const sgs_target *target, sgs_buffer signed_message, sgs_buffer pk) {
    sgs_buffer opened = sgs_buffer_new(signed_message.size, SGS_ALIGNED);
    return opens(target, &opened, signed_message, pk) ? "verification accepted it" : NULL;
}

sgs_signed sgs_signed_new(const sgs_target *target, size_t message_bytes, int placement,
                          uint64_t seed) {
    sgs_signed item = {sgs_buffer_new(target->pk_bytes, placement),
                       sgs_buffer_new(target->sk_bytes, placement),
                       sgs_buffer_new(message_bytes, placement),
                       sgs_buffer_new(target->sig_bytes + message_bytes, placement)};
    sgs_random_fill(item.message.bytes, message_bytes, sgs_random_word(seed, SGS_OP_COUNT));
    return item;
}

const char *sgs_round_trip(const sgs_target *target, sgs_signed *item, int placement,
                           uint64_t seed) {
    const char *fault = sgs_make_keys(target, item, seed);
    fault = fault ? fault : sgs_sign(target, item, seed);
    if (fault) {
        return fault;
    }
    /* A signature may be shorter than its buffer, and then it does not yet end at the guard. */
    sgs_signed placed = *item;
    placed.signed_message = sgs_buffer_copy(item->signed_message, placement);
    return sgs_must_open(target, &placed, sgs_buffer_new(placed.signed_message.size, placement));
}
