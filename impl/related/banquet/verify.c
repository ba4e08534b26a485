#include "banquet.h"

typedef struct {
    sgs_bytes tape[TAPE_ROWS];
    sgs_seeds seeds;
    sgs_backlog first_backlog, third_backlog;
    sgs_banquet_challenges challenges;
    sgs_aes_shares aes;
    sgs_banquet_evaluation evaluation;
    sgs_banquet_first_view first_view;
    sgs_banquet_third_view third_view;
} verifier;

const size_t sgs_scheme_verify_work_bytes = sizeof(verifier);

static int product_holds(const sgs_banquet_proof *proof) {
    sgs_poly128 sum = {0};
    for (size_t j = 0; j < M1; j++) {
        sum ^= sgs_ext_mul_wide(sgs_ext_load(proof->a[j]), sgs_ext_load(proof->b[j]));
    }
    return sgs_ext_reduce(sum) == sgs_ext_load(proof->c);
}

static void replay_parties(verifier *self, const sgs_banquet_proof *proof, size_t e,
                           const uint8_t *pk) {
    sgs_banquet_prepare_evaluation(&self->evaluation, self->challenges.r[e],
                                   self->challenges.point[e]);
    for (size_t group = 0; group < SGS_GROUPS; group++) {
        sgs_group_tape(self->tape, NULL, TAPE_WORDS, &self->seeds, e, group);
        if (group == 0) {
            sgs_lead_add(self->tape, 1, proof->witness_offsets, WITNESS_BYTES);
            sgs_lead_add(self->tape + TAPE_PRODUCT, 1, proof->product_offsets,
                         sizeof proof->product_offsets);
        }
        sgs_banquet_run_aes(&self->aes, group, self->tape, pk);
        sgs_banquet_add_first_view(&self->first_view, &self->seeds, e, group, &self->aes);
        sgs_banquet_add_third_view(&self->third_view, &self->evaluation, group, self->tape,
                                   &self->aes);
    }
}

/* Changes one share, whatever it was, so that the sum of all becomes `claimed`. */
static void force_sum(uint8_t *share, uint8_t *sum, const uint8_t *claimed, size_t bytes) {
    sgs_add_bytes(share, sum, bytes);
    sgs_add_bytes(share, claimed, bytes);
    memcpy(sum, claimed, bytes);
}

static void infer_hidden_party(verifier *self, const sgs_banquet_proof *proof, size_t hidden,
                               const uint8_t *pk) {
    sgs_banquet_first_view *first = &self->first_view;
    sgs_banquet_third_view *third = &self->third_view;
    force_sum(first->parties[hidden].ciphertext, first->ciphertext_sum, pk + SGS_AES_TEXT_BYTES,
              SGS_AES_TEXT_BYTES);
    force_sum(third->c[hidden], third->c_sum, proof->c, ELEMENT_BYTES);
    for (size_t j = 0; j < M1; j++) {
        uint8_t *share = third->columns[j].ab[hidden], *sum = third->columns[j].ab_sum;
        force_sum(share, sum, proof->a[j], ELEMENT_BYTES);
        force_sum(share + ELEMENT_BYTES, sum + ELEMENT_BYTES, proof->b[j], ELEMENT_BYTES);
    }
}

int sgs_scheme_verify(void *work, const uint8_t signature[SGS_SCHEME_SIGNATURE_BYTES],
                      const uint8_t *message, size_t message_bytes,
                      const uint8_t pk[SGS_SCHEME_PK_BYTES]) {
    verifier *self = work;
    const sgs_banquet_signature *in = (const sgs_banquet_signature *)signature;

    for (size_t e = 0; e < REPETITIONS; e++) {
        if (!product_holds(&in->proofs[e])) {
            return -1;
        }
    }
    uint16_t hidden[REPETITIONS];
    sgs_challenge_hidden(hidden, in->third_digest);
    if (sgs_seeds_regrow(&self->seeds, in->salt, (const uint8_t *)in->proofs, sizeof *in->proofs,
                         hidden) != 0) {
        return -1;
    }
    uint8_t second_digest[DIGEST_BYTES];
    sgs_banquet_second_digest(second_digest, in);
    sgs_banquet_draw_r(&self->challenges, in->first_digest);
    sgs_banquet_draw_points(&self->challenges, second_digest);

    sgs_transcript first, third;
    sgs_banquet_start_first_digest(&first, in->salt, pk, message, message_bytes);
    sgs_transcript_chain(&third, 3, in->salt, second_digest);
    sgs_seeds_carry(&self->seeds, &first, &self->first_backlog);
    sgs_seeds_carry(&self->seeds, &third, &self->third_backlog);
    for (size_t e = 0; e < REPETITIONS; e++) {
        replay_parties(self, &in->proofs[e], e, pk);
        infer_hidden_party(self, &in->proofs[e], hidden[e], pk);
        sgs_banquet_hash_first_view(&first, &self->first_view, &in->proofs[e]);
        sgs_transcript_add(&third, &self->third_view, sizeof self->third_view);
    }
    uint8_t first_digest[DIGEST_BYTES], third_digest[DIGEST_BYTES];
    sgs_transcript_finish(&first, first_digest);
    sgs_transcript_finish(&third, third_digest);
    const int matches = memcmp(first_digest, in->first_digest, DIGEST_BYTES) == 0 &&
                        memcmp(third_digest, in->third_digest, DIGEST_BYTES) == 0;
    return matches ? 0 : -1;
}
