/* The Fiat-Shamir digests, and the challenges that they expand to. */
#ifndef SGS_TRANSCRIPT_H
#define SGS_TRANSCRIPT_H

#include "mpc_params.h"
#include "shake.h"

#include <stdint.h>

typedef struct {
    sgs_shake sponge;
} sgs_transcript;

/* Starts the first digest with the byte 01. The schemes differ in what comes next. */
void sgs_transcript_start(sgs_transcript *transcript);

/* Starts digest 2 or 3 with its number, the salt and the digest before it. */
void sgs_transcript_chain(sgs_transcript *transcript, uint8_t number,
                          const uint8_t salt[SGS_MPC_SALT_BYTES],
                          const uint8_t previous[SGS_MPC_DIGEST_BYTES]);

void sgs_transcript_add(sgs_transcript *transcript, const void *data, size_t bytes);

/* Declassifies the digest. */
void sgs_transcript_finish(sgs_transcript *transcript, uint8_t digest[SGS_MPC_DIGEST_BYTES]);

/* The endless stream XOF(digest), read piece by piece. */
typedef struct {
    sgs_shake sponge;
} sgs_challenge;

void sgs_challenge_start(sgs_challenge *challenge, const uint8_t digest[SGS_MPC_DIGEST_BYTES]);
void sgs_challenge_read(sgs_challenge *challenge, void *out, size_t bytes);

/* Each repetition's hidden party, by rejection from XOF(digest). */
void sgs_challenge_hidden(uint16_t hidden[SGS_MPC_REPETITIONS],
                          const uint8_t digest[SGS_MPC_DIGEST_BYTES]);

#endif
