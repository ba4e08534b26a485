/* The choice between back ends. With SGS_LANES_DISPATCH all three are linked and the CPU decides.
 * Without it there is only the one that keccak.h's macros name. */
#ifndef SGS_SIMD_CPU_H
#define SGS_SIMD_CPU_H

typedef enum { SGS_ISA_PORTABLE, SGS_ISA_AVX2, SGS_ISA_AVX512 } sgs_isa;

/* The compiler's run-time library reads CPUID once, before main(), and also checks that the
 * operating system saves the wide registers. So there is nothing to cache here. */
static inline sgs_isa sgs_choose_isa(void) {
#if defined(SGS_LANES_DISPATCH)
    /* With && the way out would differ by feature, and an audit would count more back ends. */
#define SGS_HAS(feature) (__builtin_cpu_supports(feature) != 0)
    const int has_avx2 = SGS_HAS("avx2") & SGS_HAS("bmi") & SGS_HAS("bmi2");
    const int has_avx512 = SGS_HAS("avx512f") & SGS_HAS("avx512vl") & SGS_HAS("avx512bw") &
                           SGS_HAS("avx512dq") & SGS_HAS("avx512vbmi") & SGS_HAS("gfni");
#undef SGS_HAS
    return !has_avx2 ? SGS_ISA_PORTABLE : has_avx512 ? SGS_ISA_AVX512 : SGS_ISA_AVX2;
#elif defined(SGS_KECCAK_AVX512)
    return SGS_ISA_AVX512;
#elif defined(SGS_KECCAK_AVX2)
    return SGS_ISA_AVX2;
#else
    return SGS_ISA_PORTABLE;
#endif
}

static inline const char *sgs_isa_name(sgs_isa isa) {
    return isa == SGS_ISA_AVX512 ? "avx512" : isa == SGS_ISA_AVX2 ? "avx2" : "portable";
}

#endif
