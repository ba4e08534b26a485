/* Biscuit's uses of SHAKE256. Each function leaves its sponge ready for the next step. */
#ifndef SGS_BISCUIT_HASHES_H
#define SGS_BISCUIT_HASHES_H

#include "scheme.h"
#include "shake.h"

/* To squeeze: the expansion of a seed or a hash. */
void sgs_biscuit_expand(sgs_shake *stream, const uint8_t *seed, size_t seed_bytes);

/* To squeeze: the salt, then each repetition's root. It takes the key as stored. */
void sgs_biscuit_prf(sgs_shake *stream, const uint8_t *coins,
                     const uint8_t sk[SGS_BISCUIT_SK_BYTES], const uint8_t *message,
                     size_t message_bytes);

/* To squeeze: the two children of the node at this level and position of a repetition's tree. */
void sgs_biscuit_hash_node(sgs_shake *stream, const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                           unsigned repetition, unsigned level, unsigned position,
                           const uint8_t node[SGS_BISCUIT_SEED_BYTES]);

/* To squeeze: a party's commitment or its tape, as the domain says. */
void sgs_biscuit_hash_leaf(sgs_shake *stream, uint8_t domain,
                           const uint8_t salt[SGS_BISCUIT_SALT_BYTES], unsigned repetition,
                           unsigned party, const uint8_t leaf[SGS_BISCUIT_SEED_BYTES]);

/* To absorb: each repetition's commitments and offsets. */
void sgs_biscuit_h1_start(sgs_shake *hash, const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                          const uint8_t *message, size_t message_bytes);

/* To absorb: each repetition's shares of alpha and v. */
void sgs_biscuit_h2_start(sgs_shake *hash, const uint8_t salt[SGS_BISCUIT_SALT_BYTES],
                          const uint8_t h1[SGS_BISCUIT_HASH_BYTES]);

void sgs_biscuit_hash_finish(sgs_shake *hash, uint8_t digest[SGS_BISCUIT_HASH_BYTES]);

/* Draws the next hidden party from the expansion of h2, by rejection. */
unsigned sgs_biscuit_next_hidden_var(sgs_shake *stream);

#endif
