#include "target.h"
#include "random.h"
#include "runner.h"
#include "watch.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 +-._"

enum { MAX_BACKEND_NAME = 64 };

const char *const sgs_op_names[SGS_OP_COUNT] = {"keygen", "sign", "verify"};

static void *required_symbol(void *handle, const char *name) {
    void *symbol = dlsym(handle, name);
    if (!symbol) {
        sgs_fail("%s", dlerror());
    }
    return symbol;
}

sgs_target sgs_target_load(size_t index) {
    sgs_watch(index, "loading", 0);
    /* RTLD_NOW keeps the lazy binder, and its kilobytes of stack, out of every measurement. */
    void *handle = dlopen(sgs_option("library", index), RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        sgs_fail("%s", dlerror());
    }
    const uint64_t *sizes = required_symbol(handle, "sigscope_sizes");
    const char *(*backend)(void) = dlsym(handle, "sigscope_backend");
    if (backend) {
        const char *name = backend();
        int length = (int)strspn(name, PLAIN_CHARACTERS);
        sgs_emit("\"event\":\"backend\",\"target\":%zu,\"name\":\"%.*s\"", index,
                 length < MAX_BACKEND_NAME ? length : MAX_BACKEND_NAME, name);
    }
    return (sgs_target){.index = index,
                        .handle = handle,
                        .pk_bytes = sizes[0],
                        .sk_bytes = sizes[1],
                        .sig_bytes = sizes[2],
                        .keypair = required_symbol(handle, "sigscope_target_keypair"),
                        .sign = required_symbol(handle, "sigscope_target_sign"),
                        .open = required_symbol(handle, "sigscope_target_open")};
}

sgs_round sgs_round_create(const sgs_target *target, size_t message_bytes) {
    size_t signed_bytes = target->sig_bytes + message_bytes;
    return (sgs_round){.target = target,
                       .pk = sgs_pages(target->pk_bytes),
                       .sk = sgs_pages(target->sk_bytes),
                       .message = sgs_pages(message_bytes),
                       .signed_message = sgs_pages(signed_bytes),
                       /* Verifiers may use smlen bytes of their output as scratch space. */
                       .opened = sgs_pages(signed_bytes),
                       .message_bytes = message_bytes};
}

void sgs_round_prepare(sgs_round *round, sgs_op op, uint64_t seed) {
    round->op = op;
    round->seed = seed;
    if (op == SGS_SIGN) {
        sgs_random_fill(round->message, round->message_bytes, sgs_random_word(seed, SGS_OP_COUNT));
        round->signed_bytes = 0;
    } else if (op == SGS_VERIFY) {
        memset(round->opened, 0, round->message_bytes);
        round->opened_bytes = ~0ULL;
    }
    sgs_random_start(sgs_random_word(seed, op));
    sgs_watch(round->target->index, sgs_op_names[op], seed);
}

void sgs_round_call(void *argument) {
    sgs_round *round = argument;
    const sgs_target *target = round->target;
    if (round->op == SGS_KEYGEN) {
        round->status = target->keypair(round->pk, round->sk);
    } else if (round->op == SGS_SIGN) {
        round->status = target->sign(round->signed_message, &round->signed_bytes, round->message,
                                     round->message_bytes, round->sk);
    } else {
        round->status = target->open(round->opened, &round->opened_bytes, round->signed_message,
                                     round->signed_bytes, round->pk);
    }
}

static const char *fault_of(const sgs_round *round) {
    if (round->status != 0) {
        return round->op == SGS_VERIFY ? "its own signature does not verify"
                                       : "the call returned an error";
    }
    if (round->op == SGS_SIGN &&
        round->signed_bytes > round->target->sig_bytes + round->message_bytes) {
        return "the signature is longer than its declared size";
    }
    if (round->op == SGS_VERIFY &&
        (round->opened_bytes != round->message_bytes ||
         memcmp(round->opened, round->message, round->message_bytes) != 0)) {
        return "verification gave back another message";
    }
    return NULL;
}

bool sgs_round_check(const sgs_round *round) {
    const char *fault = fault_of(round);
    if (fault) {
        sgs_emit("\"event\":\"invalid\",\"target\":%zu,\"op\":\"%s\",\"seed\":%" PRIu64
                 ",\"detail\":\"%s\"",
                 round->target->index, sgs_op_names[round->op], round->seed, fault);
    }
    return !fault;
}

static int empty_keypair(uint8_t *pk, uint8_t *sk) {
    (void)pk, (void)sk;
    return 0;
}

static int empty_call(uint8_t *out, unsigned long long *out_bytes, const uint8_t *in,
                      unsigned long long in_bytes, const uint8_t *key) {
    (void)out, (void)out_bytes, (void)in, (void)in_bytes, (void)key;
    return 0;
}

const sgs_target sgs_empty_target = {
    .keypair = empty_keypair, .sign = empty_call, .open = empty_call};
