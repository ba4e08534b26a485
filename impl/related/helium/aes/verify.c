#include "helium_aes.h"

typedef struct {
    sgs_helium_group groups[SGS_GROUPS];
    sgs_helium_scratch scratch;
    sgs_seeds seeds;
    sgs_backlog backlog;
    sgs_helium_commitments commitments;
    sgs_helium_response responses[PARTIES];
} verifier;

const size_t sgs_scheme_verify_work_bytes = sizeof(verifier);

/* The hidden party's lane computes from a tape of zeros. Its results are replaced. */
static void replay(verifier *self, const sgs_helium_proof *proof, size_t e, size_t hidden,
                   sgs_ext point, const sgs_ext epsilons[HALVES], const uint8_t *pk) {
    for (size_t group = 0; group < SGS_GROUPS; group++) {
        sgs_group_tape(self->groups[group].tape, NULL, TAPE_WORDS, &self->seeds, e, group);
    }
    sgs_helium_evaluate(self->groups, &self->scratch, &proof->offsets, point, pk);

    sgs_helium_response sum, *missing = &self->responses[hidden];
    sgs_helium_open_alphas(self->responses, sum.alphas, self->groups, &self->scratch, epsilons);
    sgs_add_bytes(sum.alphas, missing->alphas, sizeof sum.alphas);
    sgs_add_bytes(sum.alphas, proof->hidden_alphas, sizeof sum.alphas);
    memcpy(missing->alphas, proof->hidden_alphas, sizeof sum.alphas);

    sgs_helium_open_v(self->responses, sum.v, self->groups, &self->scratch, epsilons, sum.alphas,
                      proof->c_offset);
    sgs_add_bytes(missing->v, sum.v, sizeof sum.v);
}

int sgs_scheme_verify(void *work, const uint8_t signature[SGS_SCHEME_SIGNATURE_BYTES],
                      const uint8_t *message, size_t message_bytes,
                      const uint8_t pk[SGS_SCHEME_PK_BYTES]) {
    verifier *self = work;
    const sgs_helium_signature *in = (const sgs_helium_signature *)signature;
    uint8_t digest[DIGEST_BYTES], second_digest[DIGEST_BYTES];

    uint16_t hidden[REPETITIONS];
    sgs_challenge_hidden(hidden, in->third_digest);
    if (sgs_seeds_regrow(&self->seeds, in->salt, (const uint8_t *)in->proofs, sizeof *in->proofs,
                         hidden) != 0) {
        return -1;
    }
    sgs_helium_first_digest(digest, &self->commitments, &self->seeds, in, pk, message,
                            message_bytes);
    if (memcmp(digest, in->first_digest, sizeof digest) != 0) {
        return -1;
    }
    sgs_helium_second_digest(second_digest, in);

    sgs_challenge point_stream, epsilon_stream;
    sgs_transcript transcript;
    sgs_challenge_start(&point_stream, in->first_digest);
    sgs_challenge_start(&epsilon_stream, second_digest);
    sgs_transcript_chain(&transcript, 3, in->salt, second_digest);
    sgs_seeds_carry(&self->seeds, &transcript, &self->backlog);
    for (size_t e = 0; e < REPETITIONS; e++) {
        sgs_ext point, epsilons[HALVES];
        sgs_helium_draw(&point, 1, &point_stream);
        sgs_helium_draw(epsilons, HALVES, &epsilon_stream);
        replay(self, &in->proofs[e], e, hidden[e], point, epsilons, pk);
        sgs_transcript_add(&transcript, self->responses, sizeof self->responses);
    }
    sgs_transcript_finish(&transcript, digest);
    return memcmp(digest, in->third_digest, sizeof digest) == 0 ? 0 : -1;
}
