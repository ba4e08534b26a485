#include "keys.h"

#include "hashes.h"
#include "marks.h"
#include "system.h"
#include "wipe.h"

static SGS_NOINLINE void expand_key(sgs_biscuit_expanded_key *key, const uint8_t *seeds) {
    sgs_shake stream;
    sgs_nvec s;
    sgs_biscuit_expand(&stream, seeds + SGS_BISCUIT_SEED_BYTES, SGS_BISCUIT_SEED_BYTES);
    sgs_nvec_squeeze(&stream, &s);

    sgs_mvec x, y, t;
    sgs_biscuit_system_evaluate(&x, &y, &t, seeds, &s);
    SIGSCOPE_SECRET(s.elements, sizeof s.elements);
    SIGSCOPE_SECRET(x.elements, sizeof x.elements);
    SIGSCOPE_SECRET(y.elements, sizeof y.elements);

    memcpy(key->system_seed, seeds, sizeof key->system_seed);
    memcpy(key->s, s.elements, sizeof key->s);
    memcpy(key->t, t.elements, sizeof key->t);
#if SGS_BISCUIT_SK_HOLDS_X
    memcpy(key->x, x.elements, sizeof key->x);
#endif
    memcpy(key->y, y.elements, sizeof key->y);
}

void sgs_biscuit_key_load(sgs_biscuit_expanded_key *key, const uint8_t sk[SGS_BISCUIT_SK_BYTES]) {
#if SGS_BISCUIT_COMPACT_SK
    expand_key(key, sk);
#else
    memcpy(key, sk, sizeof *key);
#endif
}

static SGS_NOINLINE void generate(sgs_biscuit_expanded_key *key, sgs_biscuit_public_key *pk,
                                  uint8_t *sk, const uint8_t *seeds) {
    expand_key(key, seeds);
    memcpy(pk->system_seed, key->system_seed, sizeof pk->system_seed);
    memcpy(pk->t, key->t, sizeof pk->t);
    memcpy(sk, SGS_BISCUIT_COMPACT_SK ? seeds : (const uint8_t *)key, SGS_BISCUIT_SK_BYTES);
}

void sgs_biscuit_keygen(uint8_t pk[SGS_BISCUIT_PK_BYTES], uint8_t sk[SGS_BISCUIT_SK_BYTES],
                        const uint8_t seeds[SGS_BISCUIT_KEY_SEEDS_BYTES]) {
    sgs_biscuit_expanded_key key;
    generate(&key, (sgs_biscuit_public_key *)pk, sk, seeds);
    sgs_wipe(&key, sizeof key);
    sgs_scrub(SGS_BISCUIT_BURN_BYTES);
}
