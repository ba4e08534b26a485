#include <string.h>

#include "hash.h"

#if MQDSS_NIST
#define HASH_SUFFIX SGS_SHAKE_SUFFIX
#define STREAM_RATE SGS_SHAKE256_RATE
#else
#define HASH_SUFFIX SGS_SHA3_SUFFIX
#define STREAM_RATE SGS_SHAKE128_RATE
#endif

static void absorb_parts(sgs_shake *sponge, const sgs_mqdss_part *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sgs_shake_absorb(sponge, parts[i].address, parts[i].bytes);
    }
}

void sgs_mqdss_hash(sgs_mqdss_digest out, const sgs_mqdss_part *parts, size_t count) {
    sgs_shake sponge;
    sgs_shake256_init(&sponge);
    absorb_parts(&sponge, parts, count);
    sgs_shake_pad(&sponge, HASH_SUFFIX);
    sgs_shake_squeeze(&sponge, out, MQDSS_DIGEST_BYTES);
    sgs_wipe(&sponge, sizeof sponge);
}

void sgs_mqdss_stream(sgs_shake *stream, const sgs_mqdss_part *parts, size_t count) {
    sgs_shake_init(stream, STREAM_RATE);
    absorb_parts(stream, parts, count);
    sgs_shake_finish(stream);
}

void sgs_mqdss_queue_init(sgs_mqdss_queue *queue, size_t input_bytes) {
    memset(queue, 0, sizeof *queue);
    queue->input_bytes = input_bytes;
}

uint8_t *sgs_mqdss_queue_add(sgs_mqdss_queue *queue, sgs_mqdss_digest out) {
    if (queue->waiting == SGS_LANES) {
        sgs_mqdss_queue_flush(queue);
    }
    queue->outputs[queue->waiting] = out;
    return queue->inputs[queue->waiting++];
}

void sgs_mqdss_queue_flush(sgs_mqdss_queue *queue) {
    sgs_shake_lanes sponges;
    sgs_mqdss_digest digests[SGS_LANES];
    sgs_shake_lanes_init(&sponges, SGS_SHAKE256_RATE);
    sgs_shake_lanes_absorb(&sponges, queue->inputs, sizeof *queue->inputs, queue->input_bytes);
    sgs_shake_lanes_pad(&sponges, HASH_SUFFIX);
    sgs_shake_lanes_squeeze(&sponges, digests, sizeof *digests, sizeof *digests);
    for (size_t lane = 0; lane < queue->waiting; lane++) {
        memcpy(queue->outputs[lane], digests[lane], sizeof *digests);
    }
    queue->waiting = 0;
}
