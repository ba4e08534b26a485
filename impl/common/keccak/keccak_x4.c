/* Four lanes with AVX2. */
#include "xkcp_local.h"

SGS_XKCP_LOCAL void KeccakP1600times4_InitializeAll(), KeccakP1600times4_AddBytes(),
    KeccakP1600times4_AddLanesAll(), KeccakP1600times4_OverwriteBytes(),
    KeccakP1600times4_OverwriteLanesAll(), KeccakP1600times4_OverwriteWithZeroes(),
    KeccakP1600times4_ExtractBytes(), KeccakP1600times4_ExtractLanesAll(),
    KeccakP1600times4_ExtractAndAddBytes(), KeccakP1600times4_ExtractAndAddLanesAll(),
    KeccakP1600times4_PermuteAll_24rounds(), KeccakP1600times4_PermuteAll_12rounds(),
    KeccakP1600times4_PermuteAll_6rounds(), KeccakP1600times4_PermuteAll_4rounds();
SGS_XKCP_LOCAL size_t KeccakF1600times4_FastLoop_Absorb(),
    KeccakP1600times4_12rounds_FastLoop_Absorb(), KeccakP1600times4_KravatteCompress(),
    KeccakP1600times4_KravatteExpand();

// NOLINTNEXTLINE(bugprone-suspicious-include)
#include "KeccakP-1600-times4/AVX2/KeccakP-1600-times4-SIMD256.c"

void sgs_keccak_x4(void *states) {
    SGS_ALIGN_FRAME();
    KeccakP1600times4_PermuteAll_24rounds(states);
}

void sgs_keccak_x4_head(void *states) {
    SGS_ALIGN_FRAME();
    V256 *const words = states;
    declareABCDE;
    copyFromState(A, words);
    prepareTheta;
    _Pragma("GCC unroll 1") for (size_t i = 0; i < 22; i += 2) {
        thetaRhoPiChiIotaPrepareTheta(i, A, E);
        thetaRhoPiChiIotaPrepareTheta(i + 1, E, A);
    }
    thetaRhoPiChiIotaPrepareTheta(22, A, E);
    thetaRhoPiChiIotaPrepareTheta(23, E, A);
    words[0] = Aba, words[1] = Abe, words[2] = Abi, words[3] = Abo;
    words[4] = Abu, words[5] = Aga, words[6] = Age, words[7] = Agi;
}
