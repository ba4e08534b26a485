/* Sizes of MQDSS (Chen, Hülsing, Rijneveld, Samardjiska and Schwabe, "From 5-pass MQ-based
 * identification to MQ-based signatures"), from the values that the manifest defines.
 *
 *   MQDSS_PASSES   5, over GF(31), or 3, over GF(2)
 *   MQDSS_N        variables, and also equations
 *   MQDSS_ROUNDS   parallel repetitions
 *   MQDSS_LEVEL    NIST security level, which fixes the sizes of seeds and digests if MQDSS_NIST
 *   MQDSS_NIST     1 for the format of NIST's second round, 0 for the paper's
 */
#ifndef SGS_MQDSS_PARAMS_H
#define SGS_MQDSS_PARAMS_H

#if MQDSS_NIST
#define MQDSS_SEED_BYTES (12 + 4 * MQDSS_LEVEL)
#define MQDSS_DIGEST_BYTES (2 * MQDSS_SEED_BYTES)
#define MQDSS_BLINDER_BYTES MQDSS_DIGEST_BYTES
#define MQDSS_SECRET_KEY_BYTES MQDSS_SEED_BYTES
#else
#define MQDSS_SEED_BYTES 32
#define MQDSS_DIGEST_BYTES 32
#define MQDSS_BLINDER_BYTES 0
#define MQDSS_SECRET_KEY_BYTES (2 * MQDSS_SEED_BYTES)
#endif

#if MQDSS_PASSES == 5
#define MQDSS_VECTOR_BYTES (5 * MQDSS_N / 8)
#elif MQDSS_PASSES == 3
#define MQDSS_VECTOR_BYTES (MQDSS_N / 8)
#else
#error "MQDSS_PASSES must be 3 or 5"
#endif

#define MQDSS_PUBLIC_KEY_BYTES (MQDSS_SEED_BYTES + MQDSS_VECTOR_BYTES)
#define MQDSS_SIGNATURE_BYTES                                                                      \
    (2 * MQDSS_DIGEST_BYTES +                                                                      \
     MQDSS_ROUNDS * (3 * MQDSS_VECTOR_BYTES + MQDSS_DIGEST_BYTES + MQDSS_BLINDER_BYTES))

#endif
