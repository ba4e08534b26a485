/* Eight lanes with AVX-512. */
#include "times8.h"

void sgs_keccak_x8(void *states) {
    SGS_ALIGN_FRAME();
    V512 *const words = states;
    SGS_KECCAK_PERMUTE(words);
}

void sgs_keccak_x8_head(void *states) {
    SGS_ALIGN_FRAME();
    V512 *const words = states;
    KeccakP_DeclareVars;
    copyFromState(words);
#pragma GCC unroll 1
    for (size_t round = 0; round < 20; round += 4) {
        KeccakP_4rounds(round);
    }
    KeccakP_4rounds(20);
    words[0] = _ba, words[1] = _be, words[2] = _bi, words[3] = _bo;
    words[4] = _bu, words[5] = _ga, words[6] = _ge, words[7] = _gi;
}
