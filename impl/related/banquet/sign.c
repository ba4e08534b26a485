#include "banquet.h"

typedef struct {
    /* Keeping the tapes costs less than expanding them twice. Running AES again costs less than
     * keeping its shares. */
    sgs_bytes tapes[REPETITIONS][SGS_GROUPS][TAPE_ROWS];
    uint8_t tape_sums[REPETITIONS][TAPE_ROWS];
    sgs_seeds seeds;
    sgs_backlog backlog;
    sgs_aes_witness witness;
    sgs_banquet_columns columns;
    sgs_banquet_challenges challenges;
    sgs_aes_shares aes;
    sgs_banquet_evaluation evaluation;
    sgs_banquet_first_view first_view;
    sgs_banquet_third_view third_view;
} signer;

const size_t sgs_scheme_sign_work_bytes = sizeof(signer);

/* Shares the key and the inverses, and runs AES on the shares. */
static void share_witness(signer *self, sgs_banquet_proof *proof, size_t e, const uint8_t *sk) {
    memset(self->tape_sums[e], 0, TAPE_ROWS);
    for (size_t group = 0; group < SGS_GROUPS; group++) {
        sgs_group_tape(self->tapes[e][group], self->tape_sums[e], TAPE_WORDS, &self->seeds, e,
                       group);
    }
    memcpy(proof->witness_offsets, sk, SGS_AES_KEY_BYTES);
    memcpy(proof->witness_offsets + TAPE_INVERSES, self->witness.inverses, SGS_AES_SBOXES);
    sgs_add_bytes(proof->witness_offsets, self->tape_sums[e], WITNESS_BYTES);
    sgs_lead_add(self->tapes[e][0], 1, proof->witness_offsets, WITNESS_BYTES);

    for (size_t group = 0; group < SGS_GROUPS; group++) {
        sgs_banquet_run_aes(&self->aes, group, self->tapes[e][group], sk + SGS_AES_KEY_BYTES);
        sgs_banquet_add_first_view(&self->first_view, &self->seeds, e, group, &self->aes);
    }
}

static void share_product(signer *self, sgs_banquet_proof *proof, size_t e) {
    const uint8_t *tape_sum = self->tape_sums[e];
    sgs_banquet_product(proof->product_offsets, &self->columns, self->challenges.r[e],
                        tape_sum + TAPE_MASKS);
    sgs_add_bytes(proof->product_offsets, tape_sum + TAPE_PRODUCT, sizeof proof->product_offsets);
}

static void open_polynomials(signer *self, sgs_banquet_proof *proof, size_t e, const uint8_t *pk) {
    sgs_lead_add(self->tapes[e][0] + TAPE_PRODUCT, 1, proof->product_offsets,
                 sizeof proof->product_offsets);
    sgs_banquet_prepare_evaluation(&self->evaluation, self->challenges.r[e],
                                   self->challenges.point[e]);
    for (size_t group = 0; group < SGS_GROUPS; group++) {
        sgs_banquet_run_aes(&self->aes, group, self->tapes[e][group], pk);
        sgs_banquet_add_third_view(&self->third_view, &self->evaluation, group,
                                   self->tapes[e][group], &self->aes);
    }
    memcpy(proof->c, self->third_view.c_sum, ELEMENT_BYTES);
    for (size_t j = 0; j < M1; j++) {
        memcpy(proof->a[j], self->third_view.columns[j].ab_sum, ELEMENT_BYTES);
        memcpy(proof->b[j], self->third_view.columns[j].ab_sum + ELEMENT_BYTES, ELEMENT_BYTES);
    }
}

void sgs_scheme_sign(void *work, uint8_t signature[SGS_SCHEME_SIGNATURE_BYTES],
                     const uint8_t *message, size_t message_bytes,
                     const uint8_t sk[SGS_SCHEME_SK_BYTES]) {
    signer *self = work;
    sgs_banquet_signature *out = (sgs_banquet_signature *)signature;
    const uint8_t *pk = sk + SGS_AES_KEY_BYTES;
    sgs_transcript transcript;

    sgs_aes_encrypt(&self->witness, sk, pk);
    sgs_banquet_extend_columns(&self->columns, &self->witness);
    sgs_banquet_plant(&self->seeds, sk, message, message_bytes);
    memcpy(out->salt, self->seeds.salt, sizeof out->salt);

    sgs_banquet_start_first_digest(&transcript, out->salt, pk, message, message_bytes);
    sgs_seeds_carry(&self->seeds, &transcript, &self->backlog);
    for (size_t e = 0; e < REPETITIONS; e++) {
        share_witness(self, &out->proofs[e], e, sk);
        sgs_banquet_hash_first_view(&transcript, &self->first_view, &out->proofs[e]);
    }
    sgs_transcript_finish(&transcript, out->first_digest);

    uint8_t second_digest[DIGEST_BYTES];
    sgs_banquet_draw_r(&self->challenges, out->first_digest);
    for (size_t e = 0; e < REPETITIONS; e++) {
        share_product(self, &out->proofs[e], e);
    }
    sgs_banquet_second_digest(second_digest, out);

    sgs_banquet_draw_points(&self->challenges, second_digest);
    sgs_transcript_chain(&transcript, 3, out->salt, second_digest);
    for (size_t e = 0; e < REPETITIONS; e++) {
        open_polynomials(self, &out->proofs[e], e, pk);
        sgs_transcript_add(&transcript, &self->third_view, sizeof self->third_view);
    }
    sgs_transcript_finish(&transcript, out->third_digest);

    uint16_t hidden[REPETITIONS];
    sgs_challenge_hidden(hidden, out->third_digest);
    sgs_seeds_open(&self->seeds, (uint8_t *)out->proofs, sizeof *out->proofs, hidden);
}
