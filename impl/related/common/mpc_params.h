/* The sizes that Banquet, BN++ and Helium have in common. mpc.toml defines SGS_MPC_PARTIES (N),
 * SGS_MPC_REPETITIONS (tau) and SGS_MPC_LEVEL. */
#ifndef SGS_MPC_PARAMS_H
#define SGS_MPC_PARAMS_H

#include <stddef.h>

/* Party, repetition and inner-node numbers are hashed as 16 bits. */
_Static_assert(SGS_MPC_PARTIES >= 2 && SGS_MPC_PARTIES <= 65536, "N must be 2 to 65536");
_Static_assert(SGS_MPC_REPETITIONS >= 1 && SGS_MPC_REPETITIONS <= 65536, "tau must be 1 to 65536");
_Static_assert(SGS_MPC_LEVEL == 1 || SGS_MPC_LEVEL == 3 || SGS_MPC_LEVEL == 5,
               "level must be 1, 3 or 5");

#define SGS_MPC_SEED_BYTES (12 + 4 * SGS_MPC_LEVEL)
#define SGS_MPC_DIGEST_BYTES (2 * SGS_MPC_SEED_BYTES) /* commitments too */
#define SGS_MPC_SALT_BYTES 32
#define SGS_MPC_RATE (SGS_MPC_LEVEL == 1 ? 168 : 136) /* SHAKE128 or SHAKE256 */

/* ceil(log2 N), as the number of powers of two below N. */
#define SGS_MPC_FOUR_BITS(n) (((n) >= 1) + ((n) >= 2) + ((n) >= 4) + ((n) >= 8))
#define SGS_MPC_DEPTH                                                                              \
    (SGS_MPC_FOUR_BITS(SGS_MPC_PARTIES - 1) + SGS_MPC_FOUR_BITS((SGS_MPC_PARTIES - 1) >> 4) +      \
     SGS_MPC_FOUR_BITS((SGS_MPC_PARTIES - 1) >> 8) +                                               \
     SGS_MPC_FOUR_BITS((SGS_MPC_PARTIES - 1) >> 12))

/* A signature starts with the salt, the first digest and the last. Each repetition's record starts
 * with an opening: the path round the hidden party, then that party's commitment. */
#define SGS_MPC_HEADER_BYTES (SGS_MPC_SALT_BYTES + 2 * SGS_MPC_DIGEST_BYTES)
#define SGS_MPC_PATH_BYTES (SGS_MPC_DEPTH * SGS_MPC_SEED_BYTES)
#define SGS_MPC_OPENING_BYTES (SGS_MPC_PATH_BYTES + SGS_MPC_DIGEST_BYTES)

#define SGS_CEIL_DIV(n, unit) (((n) + (unit) - 1) / (unit))
#define SGS_ROUND_UP(n, unit) (SGS_CEIL_DIV(n, unit) * (unit))

#endif
