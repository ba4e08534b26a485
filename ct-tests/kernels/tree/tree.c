/* Biscuit's seed tree: every leaf of a secret root, and then the opening of a public party. */
#include "tree.h"
#include "sigscope_kernel.h"

#include <string.h>

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    static const uint8_t salt[2 * SGS_BISCUIT_SEED_BYTES];
    sgs_biscuit_tree tree = {.salt = salt, .root = secret, .hidden = SGS_BISCUIT_NOBODY};
    for (unsigned party = 0; party < SGS_BISCUIT_PARTIES; party++) {
        output[party] = *sgs_biscuit_tree_next_leaf(&tree, party);
    }
    sgs_biscuit_opening opening;
    sgs_biscuit_tree_open(&tree, &opening, input_bytes ? input[0] % SGS_BISCUIT_PARTIES : 0);
    memcpy(output + SGS_BISCUIT_PARTIES, opening.siblings, sizeof opening.siblings);
}
