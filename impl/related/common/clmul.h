/* The products of poly128.h, SGS_POLY128_SLOTS at once. */
#ifndef SGS_CLMUL_H
#define SGS_CLMUL_H

#include "poly128.h"

#if defined(__VPCLMULQDQ__) && defined(__AVX512F__)
#include <immintrin.h>
#define SGS_POLY128_SLOTS 4
#else
#define SGS_POLY128_SLOTS 1
#endif

typedef uint64_t sgs_poly128s __attribute__((vector_size(16 * SGS_POLY128_SLOTS)));

/* SGS_CLMUL in each slot of two sgs_poly128s. */
#if SGS_POLY128_SLOTS == 4
#define SGS_CLMUL_SLOTS(a, i, b, j)                                                                \
    ((sgs_poly128s)_mm512_clmulepi64_epi128((__m512i)(a), (__m512i)(b), (i) | (j) << 4))
#else
#define SGS_CLMUL_SLOTS(a, i, b, j) SGS_CLMUL(a, i, b, j)
#endif

/* A copy of `value` in every slot. */
static inline sgs_poly128s sgs_poly128_broadcast(sgs_poly128 value) {
#if SGS_POLY128_SLOTS == 4
    return (sgs_poly128s)_mm512_broadcast_i32x4((__m128i)value);
#else
    return value;
#endif
}

#endif
