/* Secret keys, in either stored form. */
#ifndef SGS_BISCUIT_KEYS_H
#define SGS_BISCUIT_KEYS_H

#include "format.h"

/* Expands a compact key, or copies an expanded one. The caller wipes the key and the stack. */
void sgs_biscuit_key_load(sgs_biscuit_expanded_key *key, const uint8_t sk[SGS_BISCUIT_SK_BYTES]);

#endif
