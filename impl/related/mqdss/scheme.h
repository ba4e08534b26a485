/* What the five-pass and three-pass schemes each give nist.c. No output overlaps an input. */
#ifndef SGS_MQDSS_SCHEME_H
#define SGS_MQDSS_SCHEME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "params.h"

/* Bounds on the named state of the functions below. The caller burns the stack that they used. */
extern const size_t sgs_mqdss_key_state_bytes;
extern const size_t sgs_mqdss_sign_state_bytes;

void sgs_mqdss_public_key(uint8_t pk[MQDSS_PUBLIC_KEY_BYTES],
                          const uint8_t sk[MQDSS_SECRET_KEY_BYTES]);
void sgs_mqdss_sign(uint8_t signature[MQDSS_SIGNATURE_BYTES], const uint8_t *message,
                    size_t message_bytes, const uint8_t sk[MQDSS_SECRET_KEY_BYTES]);
bool sgs_mqdss_verify(const uint8_t signature[MQDSS_SIGNATURE_BYTES], const uint8_t *message,
                      size_t message_bytes, const uint8_t pk[MQDSS_PUBLIC_KEY_BYTES]);

#endif
