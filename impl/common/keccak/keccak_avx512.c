/* One lane with AVX-512VL: the rounds of times8 on 128-bit registers, a word in each. XKCP's
 * one-lane assembly packs five words to a register, and waits on the shuffles between them. */
#include "times8.h"

#undef XOR
#undef XOR3
#undef ROL
#undef Chi
#undef CONST8_64
#define V512 __m128i
#define XOR(a, b) _mm_xor_si128(a, b)
#define XOR3(a, b, c) _mm_ternarylogic_epi64(a, b, c, 0x96)
#define ROL(a, bits) _mm_rol_epi64(a, bits)
#define Chi(a, b, c) _mm_ternarylogic_epi64(a, b, c, 0xd2)
#define CONST8_64(a) _mm_set1_epi64x((long long)(a))

void sgs_keccak_avx512(uint64_t state[SGS_KECCAK_WORDS]) {
    __m128i words[SGS_KECCAK_WORDS];
#pragma GCC unroll 25
    for (size_t i = 0; i < SGS_KECCAK_WORDS; i++) {
        words[i] = _mm_loadl_epi64((const __m128i *)&state[i]);
    }
    SGS_KECCAK_PERMUTE(words);
#pragma GCC unroll 25
    for (size_t i = 0; i < SGS_KECCAK_WORDS; i++) {
        _mm_storel_epi64((__m128i *)&state[i], words[i]);
    }
}
