/* A loaded target, and one round of its three operations on seeded inputs. */
#ifndef SGS_TARGET_H
#define SGS_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { SGS_KEYGEN, SGS_SIGN, SGS_VERIFY, SGS_OP_COUNT } sgs_op;
extern const char *const sgs_op_names[SGS_OP_COUNT];

typedef struct {
    size_t index; /* among the `library` arguments */
    void *handle;
    size_t pk_bytes, sk_bytes, sig_bytes;
    int (*keypair)(uint8_t *pk, uint8_t *sk);
    int (*sign)(uint8_t *sm, unsigned long long *smlen, const uint8_t *m, unsigned long long mlen,
                const uint8_t *sk);
    int (*open)(uint8_t *m, unsigned long long *mlen, const uint8_t *sm, unsigned long long smlen,
                const uint8_t *pk);
} sgs_target;

/* Loads the index-th `library` argument. If it picks a back end at run time, the event "backend"
 * names that one. */
sgs_target sgs_target_load(size_t index);

/* The buffers of one key, one message and its signature. A round does keygen, sign and verify in
 * that order, each as prepare, call, check; only the call belongs in a measured region. */
typedef struct {
    const sgs_target *target;
    uint8_t *pk, *sk, *message, *signed_message, *opened;
    unsigned long long message_bytes, signed_bytes, opened_bytes;
    uint64_t seed;
    sgs_op op;
    int status;
} sgs_round;

sgs_round sgs_round_create(const sgs_target *target, size_t message_bytes);
/* Derives the operation's message and coins from `seed`. */
void sgs_round_prepare(sgs_round *round, sgs_op op, uint64_t seed);
/* Runs the prepared operation. `argument` is an sgs_round. */
void sgs_round_call(void *argument);
/* Whether the call succeeded, and verification gave the message back. If not, the event "invalid"
 * says what went wrong. */
bool sgs_round_check(const sgs_round *round);

/* A target whose operations return at once: measure it to learn the harness's own share. */
extern const sgs_target sgs_empty_target;

#endif
