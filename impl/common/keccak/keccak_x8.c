/* Eight lanes with AVX-512. */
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

void sgs_keccak_x8(void *states) {
    KeccakP1600times8_PermuteAll_24rounds(states);
}
