/* The public system and key generation. */
#include "marks.h"
#include "ref.h"
#include "wipe.h"

void sgs_ref_draw_system(sgs_ref_system *system, const uint8_t seed[KAPPA]) {
    sgs_shake stream;
    sgs_biscuit_expand(&stream, seed, KAPPA);
    sgs_biscuit_squeeze(&stream, system, sizeof *system);
}

void sgs_ref_evaluate(uint8_t out[m], const sgs_ref_forms *forms, const uint8_t s[n],
                      bool with_constants) {
    for (int k = 0; k < m; k++) {
        uint8_t sum = with_constants ? forms->constant[k] : 0;
        for (int j = 0; j < n; j++) {
            sum ^= sgs_ref_mul(forms->coefficient[k][j], s[j]);
        }
        out[k] = sum;
    }
}

void sgs_ref_expand_key(sgs_biscuit_expanded_key *key, sgs_ref_system *system,
                        const uint8_t seeds[2 * KAPPA]) {
    memcpy(key->system_seed, seeds, KAPPA);
    sgs_ref_draw_system(system, key->system_seed);

    sgs_shake stream;
    sgs_biscuit_expand(&stream, seeds + KAPPA, KAPPA);
    sgs_biscuit_squeeze(&stream, key->s, n);

    uint8_t x[m];
    sgs_ref_evaluate(x, &system->a1, key->s, true);
    sgs_ref_evaluate(key->y, &system->a2, key->s, true);
    sgs_ref_evaluate(key->t, &system->a0, key->s, true);
    for (int k = 0; k < m; k++) {
        key->t[k] ^= sgs_ref_mul(x[k], key->y[k]);
    }
    SIGSCOPE_SECRET(key->s, n);
    SIGSCOPE_SECRET(x, m);
    SIGSCOPE_SECRET(key->y, m);
}

typedef struct {
    sgs_ref_system system;
    sgs_biscuit_expanded_key key;
} keygen_state;

static SGS_NOINLINE void generate(keygen_state *state, uint8_t *pk, uint8_t *sk,
                                  const uint8_t *seeds) {
    sgs_ref_expand_key(&state->key, &state->system, seeds);
    memcpy(pk, state->key.system_seed, KAPPA);
    memcpy(pk + KAPPA, state->key.t, m);
    memcpy(sk, SGS_BISCUIT_COMPACT_SK ? seeds : (const uint8_t *)&state->key, SGS_BISCUIT_SK_BYTES);
}

void sgs_biscuit_keygen(uint8_t pk[SGS_BISCUIT_PK_BYTES], uint8_t sk[SGS_BISCUIT_SK_BYTES],
                        const uint8_t seeds[SGS_BISCUIT_KEY_SEEDS_BYTES]) {
    keygen_state state;
    generate(&state, pk, sk, seeds);
    sgs_wipe(&state, sizeof state);
    sgs_scrub(SGS_BISCUIT_BURN_BYTES);
}
