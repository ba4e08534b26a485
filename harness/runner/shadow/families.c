#include "families.h"

#include <fnmatch.h>
#include <string.h>

enum { MAX_PATTERN = 32 };

/* What tests/tracker/differential.c can check against a CPU. All else is uncovered. */
static const char COVERED_EXTENSIONS[] =
    "BASE LONGMODE PAUSE X87 MMX SSE SSE[234] SSSE3 AES PCLMULQDQ SHA MOVBE LZCNT BMI? "
    "ADOX_ADCX AVX AVX2 AVX2GATHER AVXAES AVX_VNNI F16C FMA GFNI VAES VPCLMULQDQ AVX512* XSAVE "
    "XSAVEC XSAVEOPT ";
static const char UNCOVERED_SETS[] =
    "*4FMAPS* *4VNNIW* *VP2INTERSECT* *F*16_* AVX512ER* AVX512PF* ";
static const char UNCOVERED_CATEGORIES[] = "SYS* SEGOP IO* INTERRUPT ";

/* The first that fits applies. */
static const struct {
    sgs_family family;
    const char *patterns;
} FAMILIES[] = {
    {SGS_IDLE, "nop pause ?fence endbr* emms fwait fnop rdssp? ud? int3 hlt "},
    {SGS_TOUCHES, "prefetch* clflush* clwb cldemote "},
    {SGS_GIVES_PUBLIC, "cpuid rdtsc rdtscp rdpid xgetbv fnstcw "},
    {SGS_UNCOVERED, "enter xlat iret* fnsave frstor maskmovq xsetbv cli sti "},
    {SGS_COPIES, "mov movzx mov[au]p[sd] movdq[au]* lddqu movnt[iq] movntp? movntdq* "},
    {SGS_MOVES, "movsx* movbe bswap xchg cbw cwde cdqe cwd cdq cqo rorx mov[dq] movs[sd] "
                "mov[hl]p[sd] movhlps movlhps mov*dup movmskp? pmovmskb pmov[sz]x* pmov[wdq][bwd] "
                "pmov?2m pmovm2? *broadcast* pextr? pinsr? extract* insert[ifp]* *unpck* pshufd "
                "pshuf[hl]w shuf* palignr align? pblend[wd] blendp? *blendm* perm2?128 ps[lr]ldq "
                "kmov? kshift* *compress* *expand* "},
    {SGS_MOVES_BY_LAST, "sh[lr] sar ro[lr] sh[lr][dx] sarx pdep pext bzhi bextr psll* psr[la]* "
                        "pro[lr]* psh[lr]d* pshufb permilp? "},
    {SGS_MOVES_BY_SECOND, "perm[bwdq] permp? permt2* pmultishiftqb *maskmov* "},
    {SGS_MOVES_BY_FIRST, "permi2* "},
    {SGS_BITWISE, "and or xor not andn test pand* por* pxor* andp? andnp? orp? xorp? pternlog? "
                  "kand* kor? kxor? kxnor? knot? "},
    {SGS_LEFTWARD, "add sub ad[co]x adc sbb neg inc dec cmp imul bls[ir] blsmsk "},
    /* A blend by a vector may take either source, as masking with and and or does. */
    {SGS_LANEWISE, "padd* psub* pavg? pmin* pmax* pabs? psign? pcmpeq? pcmpgt? pmul* pmadd* psadbw "
                   "plzcnt? popcnt? gf2p8* aes* pclmulqdq *blendv* "},
    {SGS_DIVIDES, "div* idiv sqrt* fdiv* fidiv* fsqrt fprem* "},
    {SGS_FLOATING, "add* sub* mul[ps]? hadd* hsub* dpp? min* max* rcp* rsqrt* round* cmp[ps][sd] "
                   "*comi* cvt* fm* fnm* range* reduce* rndscale* scalef* getexp* getmant* "
                   "fixupimm* fadd* fsub* fiadd fisub* fimul fcom* ficom* fucom* ftst fist* fild "
                   "frndint fscale fxtract f2xm1 fyl2x* fsin* fcos fptan fpatan fbld fbstp "},
};

static bool fits(const char *name, const char *patterns) {
    for (const char *end; (end = strchr(patterns, ' ')) != NULL; patterns = end + 1) {
        char pattern[MAX_PATTERN] = "";
        memcpy(pattern, patterns, (size_t)(end - patterns));
        if (fnmatch(pattern, name, 0) == 0) {
            return true;
        }
    }
    return false;
}

bool sgs_is_named(const ZydisDecodedInstruction *is, const char *patterns) {
    const char *name = ZydisMnemonicGetString(is->mnemonic);
    return fits(name + (name[0] == 'v'), patterns);
}

static sgs_family family_by_name(const ZydisDecodedInstruction *is) {
    for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; i++) {
        if (sgs_is_named(is, FAMILIES[i].patterns)) {
            return FAMILIES[i].family;
        }
    }
    return SGS_OTHER;
}

static bool is_covered(const ZydisDecodedInstruction *is) {
    static int8_t of_set[ZYDIS_ISA_SET_MAX_VALUE + 1];
    int8_t *known = &of_set[is->meta.isa_set];
    if (!*known) {
        const bool covered = fits(ZydisISAExtGetString(is->meta.isa_ext), COVERED_EXTENSIONS) &&
                             !fits(ZydisISASetGetString(is->meta.isa_set), UNCOVERED_SETS);
        *known = covered ? 1 : -1;
    }
    return *known > 0 && !fits(ZydisCategoryGetString(is->meta.category), UNCOVERED_CATEGORIES);
}

sgs_family sgs_family_of(const ZydisDecodedInstruction *is) {
    static uint8_t of_mnemonic[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    /* AMD's CPUs run this as the exchange with r8 that it would be without its prefix. */
    if (is->mnemonic == ZYDIS_MNEMONIC_PAUSE && is->raw.rex.B) {
        return SGS_UNCOVERED;
    }
    uint8_t *known = &of_mnemonic[is->mnemonic];
    *known = *known ? *known : family_by_name(is);
    const bool computes = *known != SGS_IDLE && *known != SGS_TOUCHES && *known != SGS_GIVES_PUBLIC;
    return computes && !is_covered(is) ? SGS_UNCOVERED : *known;
}

size_t sgs_lane_bytes(const ZydisDecodedInstruction *is) {
    const char *name = ZydisMnemonicGetString(is->mnemonic);
    const char last = name[strlen(name) - 1];
    if (sgs_is_named(is, "aes* pclmulqdq ")) {
        return 16;
    }
    if (last == 'q' || sgs_is_named(is, "psadbw gf2p8affine* blendvpd ")) {
        return 8;
    }
    return last == 'd' || last == 's' ? 4 : last == 'w' ? 2 : 1;
}
