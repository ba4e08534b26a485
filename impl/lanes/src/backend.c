/* One back end: the protocol's headers, compiled as one unit, and the clean-up after secrets. */
#include "backend.h"

#include "keygen.h"
#include "sign.h"
#include "verify.h"

/* How deep the calls below each entry point go, with room to spare. Unoptimised code gives every
 * temporary a slot. tests/lanes/burn.c checks that the burn is deep enough. */
#ifdef __OPTIMIZE__
enum { KEYGEN_BURN_BYTES = 1024 + 72 * EQUATIONS, SIGN_BURN_BYTES = 4096 + 72 * EQUATIONS };
#else
enum { KEYGEN_BURN_BYTES = 12288 + 72 * EQUATIONS, SIGN_BURN_BYTES = 81920 + 72 * EQUATIONS };
#endif

static void backend_keygen(uint8_t *pk, uint8_t *sk, const uint8_t *seeds) {
    generate_keys((sgs_biscuit_public_key *)pk, sk, seeds);
    sgs_scrub(KEYGEN_BURN_BYTES);
}

static void backend_sign(uint8_t *signature, const uint8_t *message, size_t message_bytes,
                         const uint8_t *sk, const uint8_t *coins) {
    signer self;
    sign(&self, (sgs_biscuit_signature *)signature, message, message_bytes, sk, coins);
    sgs_wipe(&self, sizeof self);
    sgs_scrub(SIGN_BURN_BYTES);
}

static bool backend_verify(const uint8_t *signature, const uint8_t *message, size_t message_bytes,
                           const uint8_t *pk) {
    return verify((const sgs_biscuit_signature *)signature, message, message_bytes,
                  (const sgs_biscuit_public_key *)pk);
}

const sgs_backend SGS_THIS_BACKEND = {backend_keygen, backend_sign, backend_verify};
