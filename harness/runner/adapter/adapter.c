/* Linked into every target, to give the runner one API whatever the target's own.
 *
 * The build defines SGS_HEADER, SGS_PREFIX, and SGS_DETACHED or SGS_CONTEXT where they apply.
 * A detached signature is put before its message. The context, if there is one, is empty.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include SGS_HEADER

#define SGS_PASTE(prefix, name) prefix##name
#define SGS_EXPAND(prefix, name) SGS_PASTE(prefix, name)
#define SGS_NAME(name) SGS_EXPAND(SGS_PREFIX, name)
#define SGS_EXPORT __attribute__((visibility("default")))

#ifdef SGS_CONTEXT
#define SGS_EMPTY_CONTEXT NULL, 0,
#else
#define SGS_EMPTY_CONTEXT
#endif

/* In a section of its own, so that it can be read from the object file without running anything. */
SGS_EXPORT __attribute__((section(".sigscope_sizes"))) const uint64_t sigscope_sizes[3] = {
    SGS_NAME(CRYPTO_PUBLICKEYBYTES), SGS_NAME(CRYPTO_SECRETKEYBYTES), SGS_NAME(CRYPTO_BYTES)};

SGS_EXPORT int sigscope_target_keypair(uint8_t *pk, uint8_t *sk) {
    return SGS_NAME(crypto_sign_keypair)(pk, sk);
}

/* Lengths go through void *, as they are size_t in some APIs and unsigned long long in others. */
_Static_assert(sizeof(size_t) == sizeof(unsigned long long), "64-bit targets only");

#ifndef SGS_DETACHED

SGS_EXPORT int sigscope_target_sign(uint8_t *sm, unsigned long long *smlen, const uint8_t *m,
                                    unsigned long long mlen, const uint8_t *sk) {
    return SGS_NAME(crypto_sign)(sm, (void *)smlen, m, mlen, SGS_EMPTY_CONTEXT sk);
}

SGS_EXPORT int sigscope_target_open(uint8_t *m, unsigned long long *mlen, const uint8_t *sm,
                                    unsigned long long smlen, const uint8_t *pk) {
    return SGS_NAME(crypto_sign_open)(m, (void *)mlen, sm, smlen, SGS_EMPTY_CONTEXT pk);
}

#else

SGS_EXPORT int sigscope_target_sign(uint8_t *sm, unsigned long long *smlen, const uint8_t *m,
                                    unsigned long long mlen, const uint8_t *sk) {
    uint8_t *message = memmove(sm + SGS_NAME(CRYPTO_BYTES), m, mlen);
    int status =
        SGS_NAME(crypto_sign_signature)(sm, (void *)smlen, message, mlen, SGS_EMPTY_CONTEXT sk);
    *smlen += mlen;
    return status;
}

SGS_EXPORT int sigscope_target_open(uint8_t *m, unsigned long long *mlen, const uint8_t *sm,
                                    unsigned long long smlen, const uint8_t *pk) {
    size_t sig_bytes = smlen < SGS_NAME(CRYPTO_BYTES) ? smlen : SGS_NAME(CRYPTO_BYTES);
    int status = SGS_NAME(crypto_sign_verify)(sm, sig_bytes, sm + sig_bytes, smlen - sig_bytes,
                                              SGS_EMPTY_CONTEXT pk);
    if (status == 0) {
        *mlen = smlen - sig_bytes;
        memmove(m, sm + sig_bytes, *mlen);
    }
    return status;
}

#endif
