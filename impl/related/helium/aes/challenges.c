#include "helium_aes.h"

void sgs_helium_first_digest(uint8_t digest[DIGEST_BYTES], sgs_helium_commitments *scratch,
                             sgs_seeds *seeds, const sgs_helium_signature *signature,
                             const uint8_t pk[SGS_SCHEME_PK_BYTES], const uint8_t *message,
                             size_t message_bytes) {
    sgs_transcript transcript;
    sgs_transcript_start(&transcript);
    sgs_transcript_add(&transcript, message, message_bytes);
    sgs_transcript_add(&transcript, pk, SGS_SCHEME_PK_BYTES);
    sgs_transcript_add(&transcript, signature->salt, sizeof signature->salt);
    sgs_seeds_carry(seeds, &transcript, &scratch->backlog);
    for (size_t e = 0; e < REPETITIONS; e++) {
        sgs_seeds_commit(seeds, (uint8_t *)scratch->parties, DIGEST_BYTES, e, 0, PARTIES);
        sgs_transcript_add(&transcript, scratch->parties, sizeof scratch->parties);
        sgs_transcript_add(&transcript, &signature->proofs[e].offsets, sizeof(sgs_helium_offsets));
    }
    sgs_transcript_finish(&transcript, digest);
}

void sgs_helium_second_digest(uint8_t digest[DIGEST_BYTES], const sgs_helium_signature *signature) {
    sgs_transcript transcript;
    sgs_transcript_chain(&transcript, 2, signature->salt, signature->first_digest);
    for (size_t e = 0; e < REPETITIONS; e++) {
        sgs_transcript_add(&transcript, signature->proofs[e].c_offset, ELEMENT_BYTES);
    }
    sgs_transcript_finish(&transcript, digest);
}

void sgs_helium_draw(sgs_ext *elements, size_t count, sgs_challenge *stream) {
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[ELEMENT_BYTES];
        sgs_challenge_read(stream, bytes, sizeof bytes);
        elements[i] = sgs_ext_load(bytes);
    }
}
