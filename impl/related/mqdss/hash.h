/* MQDSS's hash function H and its stream X.
 *
 * The paper's format has SHA3-256 and SHAKE128, and NIST's has SHAKE256 for both. Inputs are plain
 * concatenations, written as a list of {address, bytes}:
 *
 *     SGS_MQDSS_HASH(digest, {randomiser, 32}, {message, message_bytes});
 */
#ifndef SGS_MQDSS_HASH_H
#define SGS_MQDSS_HASH_H

#include "params.h"
#include "shake_lanes.h"

typedef uint8_t sgs_mqdss_digest[MQDSS_DIGEST_BYTES];

typedef struct {
    const void *address;
    size_t bytes;
} sgs_mqdss_part;

#define SGS_MQDSS_PARTS(...)                                                                       \
    (const sgs_mqdss_part[]){__VA_ARGS__},                                                         \
        sizeof((const sgs_mqdss_part[]){__VA_ARGS__}) / sizeof(sgs_mqdss_part)
#define SGS_MQDSS_HASH(out, ...) sgs_mqdss_hash(out, SGS_MQDSS_PARTS(__VA_ARGS__))
#define SGS_MQDSS_STREAM(stream, ...) sgs_mqdss_stream(stream, SGS_MQDSS_PARTS(__VA_ARGS__))

void sgs_mqdss_hash(sgs_mqdss_digest out, const sgs_mqdss_part *parts, size_t count);

/* Leaves the stream ready for sgs_shake_squeeze. */
void sgs_mqdss_stream(sgs_shake *stream, const sgs_mqdss_part *parts, size_t count);

/* Commitments of one length, waiting until they fill the lanes. */
typedef struct {
    size_t input_bytes, waiting;
    uint8_t *outputs[SGS_LANES];
    uint8_t inputs[SGS_LANES][MQDSS_BLINDER_BYTES + 3 * MQDSS_VECTOR_BYTES];
} sgs_mqdss_queue;

void sgs_mqdss_queue_init(sgs_mqdss_queue *queue, size_t input_bytes);

/* Returns the place for the input. Its hash is in `out` after the next flush, at the latest. */
uint8_t *sgs_mqdss_queue_add(sgs_mqdss_queue *queue, sgs_mqdss_digest out);

void sgs_mqdss_queue_flush(sgs_mqdss_queue *queue);

#endif
