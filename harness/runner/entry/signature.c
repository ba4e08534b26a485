/* Gives a signature scheme NIST's attached API, whatever its own. The generated entry includes it.
 *
 * The entry defines the linker's names of the three functions (SGS_FUNCTION_0, _1 and _2), the type
 * of their lengths (SGS_LENGTH), the sizes, and SGS_DETACHED or SGS_CONTEXT where they apply.
 * SGS_CONTEXT is a string literal. For the NIST API each function here is one jump.
 */
#include "entry.h"

#include <stdbool.h>
#include <string.h>

typedef SGS_LENGTH length;

#ifdef SGS_CONTEXT
#define SGS_CONTEXT_PARAMETERS const uint8_t *context, length context_bytes,
#define SGS_CONTEXT_ARGUMENTS (const uint8_t *)SGS_CONTEXT, sizeof SGS_CONTEXT - 1,
#else
#define SGS_CONTEXT_PARAMETERS
#define SGS_CONTEXT_ARGUMENTS
#endif

int own_keypair(uint8_t *pk, uint8_t *sk) SGS_LINKED_AS(SGS_FUNCTION_0);
int own_sign(uint8_t *out, length *out_bytes, const uint8_t *m, length mlen,
             SGS_CONTEXT_PARAMETERS const uint8_t *sk) SGS_LINKED_AS(SGS_FUNCTION_1);

SGS_EXPORT int sigscope_crypto_sign_keypair(uint8_t *pk, uint8_t *sk) {
    return own_keypair(pk, sk);
}

#ifndef SGS_DETACHED

int own_open(uint8_t *m, length *mlen, const uint8_t *sm, length smlen,
             SGS_CONTEXT_PARAMETERS const uint8_t *pk) SGS_LINKED_AS(SGS_FUNCTION_2);

SGS_EXPORT int sigscope_crypto_sign(uint8_t *sm, length *smlen, const uint8_t *m, length mlen,
                                    const uint8_t *sk) {
    return own_sign(sm, smlen, m, mlen, SGS_CONTEXT_ARGUMENTS sk);
}

SGS_EXPORT int sigscope_crypto_sign_open(uint8_t *m, length *mlen, const uint8_t *sm, length smlen,
                                         const uint8_t *pk) {
    return own_open(m, mlen, sm, smlen, SGS_CONTEXT_ARGUMENTS pk);
}

#else

/* A signature of the declared size is put before its message, as attached APIs do. A shorter one
 * gets a frame before it: MARK, and its length in three bytes. A full signature is taken for a
 * framed one only if it starts with MARK and a smaller length, at odds of under 2^-32. */
enum { MARK_BYTES = 4, FRAME_BYTES = MARK_BYTES + 3 };
static const uint8_t MARK[MARK_BYTES] = {0x9b, 's', 'g', 's'};
_Static_assert(FRAME_BYTES == SGS_FRAME_BYTES, "the interface gives buffers room for the frame");
_Static_assert(SGS_SIG_BYTES < 1 << 24, "a detached signature is under 16 MiB");

int own_verify(const uint8_t *sig, length siglen, const uint8_t *m, length mlen,
               SGS_CONTEXT_PARAMETERS const uint8_t *pk) SGS_LINKED_AS(SGS_FUNCTION_2);

SGS_GLUE static inline bool overlap(const uint8_t *a, length a_bytes, const uint8_t *b,
                                    length b_bytes) {
    return (uintptr_t)b < (uintptr_t)a + a_bytes && (uintptr_t)a < (uintptr_t)b + b_bytes;
}

/* Out of line, so that its registers are not saved on the stack under the target's frames. */
SGS_GLUE __attribute__((noinline)) static void attach(uint8_t *sm, length *smlen, const uint8_t *m,
                                                      length mlen) {
    length siglen = *smlen;
    if (siglen > SGS_SIG_BYTES) { /* The caller sees that it is too long. */
        *smlen = FRAME_BYTES + siglen + mlen;
        return;
    }
    length frame_bytes = siglen < SGS_SIG_BYTES ? FRAME_BYTES : 0;
    /* What the target left past its signature stays past the end, where an audit looks for it. */
    if (frame_bytes && !overlap(sm, FRAME_BYTES + SGS_SIG_BYTES + mlen, m, mlen)) {
        memmove(sm + FRAME_BYTES + siglen + mlen, sm + siglen, SGS_SIG_BYTES - siglen);
    }
    memmove(sm + frame_bytes + siglen, m, mlen);
    if (frame_bytes) {
        memmove(sm + FRAME_BYTES, sm, siglen);
        memcpy(sm, MARK, MARK_BYTES);
        for (int i = 0; i < FRAME_BYTES - MARK_BYTES; i++) {
            sm[MARK_BYTES + i] = (uint8_t)(siglen >> 8 * i);
        }
    }
    *smlen = frame_bytes + siglen + mlen;
}

SGS_EXPORT int sigscope_crypto_sign(uint8_t *sm, length *smlen, const uint8_t *m, length mlen,
                                    const uint8_t *sk) {
    /* A detached API need not let its buffers overlap. */
    if (overlap(sm, SGS_SIG_BYTES, m, mlen)) {
        m = memmove(sm + SGS_SIG_BYTES, m, mlen);
    }
    *smlen = SGS_SIG_BYTES; /* Some APIs read the buffer's size here. */
    int status = own_sign(sm, smlen, m, mlen, SGS_CONTEXT_ARGUMENTS sk);
    if (status == 0) {
        attach(sm, smlen, m, mlen);
    }
    return status;
}

SGS_EXPORT int sigscope_crypto_sign_open(uint8_t *m, length *mlen, const uint8_t *sm, length smlen,
                                         const uint8_t *pk) {
    length siglen = SGS_SIG_BYTES;
    if (smlen >= FRAME_BYTES && memcmp(sm, MARK, MARK_BYTES) == 0) {
        const uint8_t *digits = sm + MARK_BYTES;
        length framed = digits[0] | (length)digits[1] << 8 | (length)digits[2] << 16;
        if (framed < SGS_SIG_BYTES) {
            siglen = framed;
            sm += FRAME_BYTES;
            smlen -= FRAME_BYTES;
        }
    }
    /* Short input goes on to the target: to reject it is the target's job. */
    siglen = smlen < siglen ? smlen : siglen;
    const uint8_t *message = sm + siglen;
    length message_bytes = smlen - siglen;
    int status = own_verify(sm, siglen, message, message_bytes, SGS_CONTEXT_ARGUMENTS pk);
    if (status == 0) {
        *mlen = message_bytes;
        memmove(m, message, message_bytes);
    }
    return status;
}

#endif
