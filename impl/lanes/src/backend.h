/* The three operations of one parameter set on one back end, and the choice between back ends.
 *
 * backend.c is compiled once for each back end. With SGS_LANES_DISPATCH all three are linked and
 * the CPU decides; without it, there is only the one that shake.toml's macros name. A library of
 * several sets gives each its own SGS_LANES_SET.
 */
#ifndef SGS_LANES_BACKEND_H
#define SGS_LANES_BACKEND_H

#include "scheme.h"

/* The operations are those of scheme.h, but the message may overlap the signature. */
typedef struct {
    const char *name;
    void (*keygen)(uint8_t *pk, uint8_t *sk, const uint8_t *seeds);
    void (*sign)(uint8_t *signature, const uint8_t *message, size_t message_bytes,
                 const uint8_t *sk, const uint8_t *coins);
    bool (*verify)(const uint8_t *signature, const uint8_t *message, size_t message_bytes,
                   const uint8_t *pk);
} sgs_backend;

#ifndef SGS_LANES_SET
#define SGS_LANES_SET biscuit
#endif
#define SGS_JOIN_TOKENS(a, b, c) a##_##b##_##c
#define SGS_JOIN(a, b, c) SGS_JOIN_TOKENS(a, b, c)
#define SGS_BACKEND(isa) SGS_JOIN(sgs, SGS_LANES_SET, isa)

#if defined(SGS_KECCAK_AVX512)
#define SGS_THIS_BACKEND SGS_BACKEND(avx512)
#define SGS_THIS_BACKEND_NAME "avx512"
#elif defined(SGS_KECCAK_AVX2)
#define SGS_THIS_BACKEND SGS_BACKEND(avx2)
#define SGS_THIS_BACKEND_NAME "avx2"
#else
#define SGS_THIS_BACKEND SGS_BACKEND(portable)
#define SGS_THIS_BACKEND_NAME "portable"
#endif

#pragma GCC visibility push(hidden)
extern const sgs_backend SGS_BACKEND(portable), SGS_BACKEND(avx2), SGS_BACKEND(avx512);
#pragma GCC visibility pop

/* The compiler's run-time library reads CPUID once, before main(), and also checks that the
 * operating system saves the wide registers. So there is nothing to cache here. */
static inline const sgs_backend *sgs_choose_backend(void) {
#ifdef SGS_LANES_DISPATCH
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2")) {
        return &SGS_BACKEND(portable);
    }
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vbmi") || !__builtin_cpu_supports("gfni")) {
        return &SGS_BACKEND(avx2);
    }
    return &SGS_BACKEND(avx512);
#else
    return &SGS_THIS_BACKEND;
#endif
}

#endif
