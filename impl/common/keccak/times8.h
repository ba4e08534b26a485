/* XKCP's AVX-512 times8 code, local to the file that includes this, and a loop over its rounds. */
#include "xkcp_local.h"

SGS_XKCP_LOCAL void KeccakP1600times8_InitializeAll(), KeccakP1600times8_AddBytes(),
    KeccakP1600times8_AddLanesAll(), KeccakP1600times8_OverwriteBytes(),
    KeccakP1600times8_OverwriteLanesAll(), KeccakP1600times8_OverwriteWithZeroes(),
    KeccakP1600times8_ExtractBytes(), KeccakP1600times8_ExtractLanesAll(),
    KeccakP1600times8_ExtractAndAddBytes(), KeccakP1600times8_ExtractAndAddLanesAll(),
    KeccakP1600times8_PermuteAll_24rounds(), KeccakP1600times8_PermuteAll_12rounds(),
    KeccakP1600times8_PermuteAll_6rounds(), KeccakP1600times8_PermuteAll_4rounds(),
    KeccakP1600times8_KT128ProcessLeaves(), KeccakP1600times8_KT256ProcessLeaves();
SGS_XKCP_LOCAL size_t KeccakF1600times8_FastLoop_Absorb(),
    KeccakP1600times8_12rounds_FastLoop_Absorb(), KeccakP1600times8_KravatteCompress(),
    KeccakP1600times8_KravatteExpand();

// NOLINTNEXTLINE(bugprone-suspicious-include)
#include "KeccakP-1600-times8/AVX512/KeccakP-1600-times8-SIMD512.c"

/* Permutes an array of 25 V512. Four rounds to a pass are as fast as twelve, in a third of the
 * micro-op cache, but XKCP's own setting for four does not compile. */
#define SGS_KECCAK_PERMUTE(words)                                                                  \
    do {                                                                                           \
        KeccakP_DeclareVars;                                                                       \
        copyFromState(words);                                                                      \
        _Pragma("GCC unroll 1") for (size_t round = 0; round < 24; round += 4) {                   \
            KeccakP_4rounds(round);                                                                \
        }                                                                                          \
        copyToState(words);                                                                        \
    } while (0)
