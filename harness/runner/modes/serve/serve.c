/* Runs operations on the parent's inputs, and asks the parent for every random byte.
 *
 * A request on `request_fd` is three 64-bit words (the operation, the key's length and the
 * input's), then the key and the input. The answer is the event "output", or "rejected".
 */
#include "random.h"
#include "runner.h"
#include "target.h"
#include "watch.h"

#include <string.h>

static uint8_t *receive_buffer(size_t size) {
    uint8_t *buffer = sgs_pages(size);
    if (!sgs_receive(buffer, size)) {
        sgs_fail("a request ended early");
    }
    return buffer;
}

int randombytes(uint8_t *out, size_t size) {
    sgs_emit("\"event\":\"random\",\"size\":%zu", size);
    if (!sgs_receive(out, size)) {
        sgs_fail("no random bytes came");
    }
    return 0;
}

static void answer(int status, const uint8_t *output, size_t size, size_t capacity) {
    if (status != 0 || size > capacity) {
        sgs_emit("\"event\":\"rejected\",\"status\":%d", status);
    } else {
        sgs_emit_bytes("output", output, size);
    }
}

static void serve_keygen(const sgs_target *target) {
    /* Each key has a buffer of its own, as aligned as in every other mode. */
    size_t both_bytes = target->pk_bytes + target->sk_bytes;
    uint8_t *pk = sgs_pages(both_bytes);
    uint8_t *sk = sgs_pages(target->sk_bytes);
    int status = target->keypair(pk, sk);
    memcpy(pk + target->pk_bytes, sk, target->sk_bytes);
    answer(status, pk, both_bytes, both_bytes);
    sgs_release_pages(sk, target->sk_bytes);
    sgs_release_pages(pk, both_bytes);
}

static void serve_keyed(const sgs_target *target, sgs_op op, size_t key_bytes, size_t in_bytes) {
    uint8_t *key = receive_buffer(key_bytes);
    uint8_t *in = receive_buffer(in_bytes);
    size_t capacity = in_bytes + (op == SGS_SIGN ? target->sig_bytes : 0);
    uint8_t *out = sgs_pages(capacity);
    unsigned long long out_bytes = 0;
    int status = (op == SGS_SIGN ? target->sign : target->open)(out, &out_bytes, in, in_bytes, key);
    answer(status, out, out_bytes, capacity);
    sgs_release_pages(out, capacity);
    sgs_release_pages(in, in_bytes);
    sgs_release_pages(key, key_bytes);
}

void sgs_run_mode(void) {
    sgs_target target = sgs_target_load(0);
    struct {
        uint64_t op, key_bytes, in_bytes;
    } request;
    while (sgs_receive(&request, sizeof request) && request.op < SGS_OP_COUNT) {
        sgs_watch(0, sgs_op_names[request.op], 0);
        if (request.op == SGS_KEYGEN) {
            serve_keygen(&target);
        } else {
            serve_keyed(&target, (sgs_op)request.op, request.key_bytes, request.in_bytes);
        }
    }
}
