#include "banquet.h"

/* The authors' second digest leaves out the last of P's offsets. A forger can then choose it after
 * R is known, and meet the product check with any shares. */
enum { HASHED_OFFSETS = SGS_BANQUET_REPAIRED ? M2 + 1 : M2 };

void sgs_banquet_start_first_digest(sgs_transcript *transcript,
                                    const uint8_t salt[SGS_MPC_SALT_BYTES],
                                    const uint8_t pk[SGS_SCHEME_PK_BYTES], const uint8_t *message,
                                    size_t message_bytes) {
    sgs_transcript_start(transcript);
    sgs_transcript_add(transcript, salt, SGS_MPC_SALT_BYTES);
    sgs_transcript_add(transcript, pk, SGS_SCHEME_PK_BYTES);
    sgs_transcript_add(transcript, message, message_bytes);
}

void sgs_banquet_draw_r(sgs_banquet_challenges *challenges,
                        const uint8_t first_digest[DIGEST_BYTES]) {
    sgs_challenge stream;
    sgs_challenge_start(&stream, first_digest);
    for (size_t e = 0; e < REPETITIONS; e++) {
        uint8_t elements[M1][ELEMENT_BYTES];
        sgs_challenge_read(&stream, elements, sizeof elements);
        for (size_t j = 0; j < M1; j++) {
            challenges->r[e][j] = sgs_ext_load(elements[j]);
        }
    }
}

void sgs_banquet_second_digest(uint8_t digest[DIGEST_BYTES],
                               const sgs_banquet_signature *signature) {
    sgs_transcript transcript;
    sgs_transcript_chain(&transcript, 2, signature->salt, signature->first_digest);
    for (size_t e = 0; e < REPETITIONS; e++) {
        sgs_transcript_add(&transcript, signature->proofs[e].product_offsets,
                           HASHED_OFFSETS * ELEMENT_BYTES);
    }
    sgs_transcript_finish(&transcript, digest);
}

void sgs_banquet_draw_points(sgs_banquet_challenges *challenges,
                             const uint8_t second_digest[DIGEST_BYTES]) {
    sgs_challenge stream;
    sgs_challenge_start(&stream, second_digest);
    for (size_t e = 0; e < REPETITIONS; e++) {
        do {
            uint8_t element[ELEMENT_BYTES];
            sgs_challenge_read(&stream, element, sizeof element);
            challenges->point[e] = sgs_ext_load(element);
        } while (sgs_banquet_is_witness_point(challenges->point[e]));
    }
}
