#include "aes/aes.h"
#include "scheme.h"

int sgs_scheme_encrypt(uint8_t ciphertext[SGS_SCHEME_TEXT_BYTES],
                       const uint8_t key[SGS_SCHEME_KEY_BYTES],
                       const uint8_t plaintext[SGS_SCHEME_TEXT_BYTES]) {
    sgs_aes_witness witness;
    const int invertible = sgs_aes_encrypt(&witness, key, plaintext);
    memcpy(ciphertext, witness.ciphertext, sizeof witness.ciphertext);
    return invertible;
}
