/* One lane in XKCP's AVX2 assembly. Its symbols stay local, and one gets a name of ours. */
#define globl local
#include "KeccakP-1600/AVX2/KeccakP-1600-AVX2.s"
#undef globl

.globl sgs_keccak_avx2
.hidden sgs_keccak_avx2
.set sgs_keccak_avx2, KeccakP1600_Permute_24rounds

.section .note.GNU-stack, "", @progbits
