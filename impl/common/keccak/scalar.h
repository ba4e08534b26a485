/* XKCP's 64-bit C permutation, local to the file that includes this. */
#include "xkcp_local.h"

SGS_XKCP_LOCAL void KeccakP1600_Initialize(), KeccakP1600_AddBytesInLane(), KeccakP1600_AddLanes(),
    KeccakP1600_AddBytes(), KeccakP1600_OverwriteBytesInLane(), KeccakP1600_OverwriteLanes(),
    KeccakP1600_OverwriteBytes(), KeccakP1600_OverwriteWithZeroes(), KeccakP1600_Permute_Nrounds(),
    KeccakP1600_Permute_24rounds(), KeccakP1600_Permute_12rounds(),
    KeccakP1600_ExtractBytesInLane(), KeccakP1600_ExtractLanes(), KeccakP1600_ExtractBytes(),
    KeccakP1600_ExtractAndAddBytesInLane(), KeccakP1600_ExtractAndAddLanes(),
    KeccakP1600_ExtractAndAddBytes();
SGS_XKCP_LOCAL size_t KeccakF1600_FastLoop_Absorb(), KeccakP1600_12rounds_FastLoop_Absorb();

#include "KeccakP-1600/plain-64bits/KeccakP-1600-opt64.c" // NOLINT(bugprone-suspicious-include)
