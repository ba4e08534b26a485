/* The seed trees of one signature, and the commitments and tapes of their parties.
 *
 * The signer plants the forest, and opens it once the hidden parties are known. The verifier
 * regrows it from those openings. In between, both ask for commitments and tapes in the same way.
 * With u16 little-endian, e the repetition, n a node in heap order and i a party:
 *
 *     salt | roots = XOF(u16(tag) | sk | message)
 *     children     = XOF(01 | node | salt | u16(e) | u16(n))
 *     commitment   = XOF(salt | u16(e) | u16(i) | seed)
 *     tape         = XOF(seed | salt | u16(e) | u16(i))
 */
#ifndef SGS_FOREST_H
#define SGS_FOREST_H

#include "mpc_params.h"

#include <stdint.h>

/* Each level holds the nodes of all trees in a row, so that the few nodes near the roots still fill
 * the SHAKE lanes. The gap after a level takes what its last, partly filled batch spills. */
#define SGS_FOREST_LEVEL_START(level)                                                              \
    (SGS_ROUND_UP((size_t)SGS_MPC_REPETITIONS << (level), 8) + 24 * (size_t)(level))

/* Large, and secret in the signer: keep it in the work area. Only `salt` is for callers. */
typedef struct {
    uint8_t salt[SGS_MPC_SALT_BYTES];
    const uint8_t *openings; /* NULL in the signer */
    size_t opening_stride;
    uint16_t hidden[SGS_MPC_REPETITIONS];
    _Alignas(64) uint64_t nodes[SGS_MPC_SEED_BYTES / 8][SGS_FOREST_LEVEL_START(SGS_MPC_DEPTH + 1)];
} sgs_forest;

/* Derives the salt and the roots from sk = key | pk, and grows every tree. */
void sgs_forest_plant(sgs_forest *forest, uint16_t tag, const uint8_t *sk, size_t sk_bytes,
                      const uint8_t *message, size_t message_bytes);

/* Writes repetition e's SGS_MPC_OPENING_BYTES at openings + e * stride, for every e. */
void sgs_forest_open(const sgs_forest *forest, uint8_t *openings, size_t stride,
                     const uint16_t hidden[SGS_MPC_REPETITIONS]);

/* Grows all but the hidden parties' seeds from openings, which must outlive the forest.
 * Returns 0, or -1 if a path slot that no node fills is not zero. */
__attribute__((warn_unused_result)) int
sgs_forest_regrow(sgs_forest *forest, const uint8_t salt[SGS_MPC_SALT_BYTES],
                  const uint8_t *openings, size_t stride,
                  const uint16_t hidden[SGS_MPC_REPETITIONS]);

/* The next two take the parties first .. first + count - 1, where first is a multiple of 8.
 * Parties from N on may be asked for, so that callers can work in whole vectors. */

/* Writes party first + i's commitment at out + i * stride; nothing for parties from N on.
 * A regrown forest takes the hidden party's from its opening. */
void sgs_forest_commit(const sgs_forest *forest, uint8_t *out, size_t stride, size_t repetition,
                       size_t first, size_t count);

/* Sets out[w * count + i] to the little-endian word w of party first + i's tape, for w < words.
 * count is a multiple of 8. Parties from N on, and a regrown forest's hidden party, get zeros. */
void sgs_forest_tapes(const sgs_forest *forest, uint64_t *out, size_t words, size_t repetition,
                      size_t first, size_t count);

#endif
