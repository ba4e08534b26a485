/* Signing and verification. */
#include "marks.h"
#include "ref.h"
#include "wipe.h"

typedef struct {
    sgs_ref_system system;
    sgs_biscuit_expanded_key key;
    sgs_ref_repetition repetitions[TAU];
} signer_state;
SGS_BISCUIT_ASSERT_FITS_STACK(signer_state);

/* What the random shares lack to sum to s, and to c = y a. */
static void compute_offsets(sgs_biscuit_offsets *offsets, const sgs_ref_party parties[N],
                            const sgs_biscuit_expanded_key *key) {
    for (int j = 0; j < n; j++) {
        uint8_t s = 0;
        for (int i = 0; i < N; i++) {
            s ^= parties[i].s[j];
        }
        offsets->s[j] = key->s[j] ^ s;
    }
    for (int k = 0; k < m; k++) {
        uint8_t a = 0, c = 0;
        for (int i = 0; i < N; i++) {
            a ^= parties[i].a[k];
            c ^= parties[i].c[k];
        }
        offsets->c[k] = sgs_ref_mul(key->y[k], a) ^ c;
    }
}

static SGS_NOINLINE void sign(signer_state *signer, sgs_biscuit_signature *proof,
                              const uint8_t *message, size_t message_bytes, const uint8_t *sk,
                              const uint8_t *coins) {
#if SGS_BISCUIT_COMPACT_SK
    sgs_ref_expand_key(&signer->key, &signer->system, sk);
#else
    memcpy(&signer->key, sk, sizeof signer->key);
    sgs_ref_draw_system(&signer->system, signer->key.system_seed);
#endif
    sgs_shake stream, hash;

    /* Commit to the parties. */
    sgs_biscuit_prf(&stream, coins, sk, message, message_bytes);
    sgs_biscuit_squeeze(&stream, proof->salt, 2 * KAPPA);
    sgs_biscuit_h1_start(&hash, proof->salt, message, message_bytes);
    for (unsigned e = 0; e < TAU; e++) {
        sgs_ref_repetition *repetition = &signer->repetitions[e];
        sgs_biscuit_squeeze(&stream, repetition->tree[1], KAPPA);
        sgs_ref_derive_parties(repetition, proof->salt, e, SGS_REF_NOBODY);
        compute_offsets(&proof->offsets[e], repetition->parties, &signer->key);
        sgs_ref_commit(repetition, &hash, &proof->offsets[e]);
    }
    sgs_biscuit_hash_finish(&hash, proof->h1);

    /* Run the check on the first challenge. */
    sgs_biscuit_expand(&stream, proof->h1, 2 * KAPPA);
    sgs_biscuit_h2_start(&hash, proof->salt, proof->h1);
    for (unsigned e = 0; e < TAU; e++) {
        uint8_t epsilon[m];
        sgs_biscuit_squeeze(&stream, epsilon, m);
        sgs_ref_check(&signer->repetitions[e], &hash, &signer->system, signer->key.t, epsilon,
                      SGS_REF_NOBODY);
    }
    sgs_biscuit_hash_finish(&hash, proof->h2);
    SIGSCOPE_DECLASSIFY(proof->h2, 2 * KAPPA,
                        "h2 is part of the signature, so every verifier knows the hidden parties");

    /* Open every party but the one that the second challenge names. */
    sgs_biscuit_expand(&stream, proof->h2, 2 * KAPPA);
    for (unsigned e = 0; e < TAU; e++) {
        const sgs_ref_repetition *repetition = &signer->repetitions[e];
        const unsigned hidden = sgs_biscuit_next_hidden_var(&stream);
        SIGSCOPE_SECRET(repetition->tree[1], KAPPA);
        for (unsigned level = 1; level <= D; level++) {
            const unsigned node = sgs_ref_path_node(hidden, level);
            SIGSCOPE_SECRET(repetition->tree[node], KAPPA);
            memcpy(proof->openings[e].siblings[level - 1], repetition->tree[node ^ 1], KAPPA);
        }
        memcpy(proof->openings[e].commitment, repetition->commitments[hidden], 2 * KAPPA);
        memcpy(proof->hidden_alphas[e], repetition->parties[hidden].alpha, m);
    }
}

void sgs_biscuit_sign(uint8_t signature[SGS_BISCUIT_SIGNATURE_BYTES], const uint8_t *message,
                      size_t message_bytes, const uint8_t sk[SGS_BISCUIT_SK_BYTES],
                      const uint8_t *coins) {
    signer_state signer;
    sign(&signer, (sgs_biscuit_signature *)signature, message, message_bytes, sk, coins);
    sgs_wipe(&signer, sizeof signer);
    sgs_scrub(SGS_BISCUIT_BURN_BYTES);
}

bool sgs_biscuit_verify(const uint8_t signature[SGS_BISCUIT_SIGNATURE_BYTES],
                        const uint8_t *message, size_t message_bytes,
                        const uint8_t pk[SGS_BISCUIT_PK_BYTES]) {
    const sgs_biscuit_signature *proof = (const sgs_biscuit_signature *)signature;
    const uint8_t *t = pk + KAPPA;
    sgs_ref_system system;
    sgs_ref_draw_system(&system, pk);

    sgs_shake first_challenge, second_challenge, h1, h2;
    sgs_biscuit_expand(&first_challenge, proof->h1, 2 * KAPPA);
    sgs_biscuit_expand(&second_challenge, proof->h2, 2 * KAPPA);
    sgs_biscuit_h1_start(&h1, proof->salt, message, message_bytes);
    sgs_biscuit_h2_start(&h2, proof->salt, proof->h1);

    for (unsigned e = 0; e < TAU; e++) {
        uint8_t epsilon[m];
        sgs_biscuit_squeeze(&first_challenge, epsilon, m);
        const unsigned hidden = sgs_biscuit_next_hidden_var(&second_challenge);

        sgs_ref_repetition repetition;
        memset(&repetition, 0, sizeof repetition);
        for (unsigned level = 1; level <= D; level++) {
            const unsigned node = sgs_ref_path_node(hidden, level);
            memcpy(repetition.tree[node ^ 1], proof->openings[e].siblings[level - 1], KAPPA);
        }
        memcpy(repetition.commitments[hidden], proof->openings[e].commitment, 2 * KAPPA);
        memcpy(repetition.parties[hidden].alpha, proof->hidden_alphas[e], m);

        sgs_ref_derive_parties(&repetition, proof->salt, e, hidden);
        sgs_ref_commit(&repetition, &h1, &proof->offsets[e]);
        sgs_ref_check(&repetition, &h2, &system, t, epsilon, hidden);
    }

    uint8_t digest1[2 * KAPPA], digest2[2 * KAPPA];
    sgs_biscuit_hash_finish(&h1, digest1);
    sgs_biscuit_hash_finish(&h2, digest2);
    return memcmp(digest1, proof->h1, 2 * KAPPA) == 0 && memcmp(digest2, proof->h2, 2 * KAPPA) == 0;
}
