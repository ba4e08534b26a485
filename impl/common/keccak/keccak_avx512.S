/* One lane in XKCP's AVX-512 assembly. Its symbols stay local, and one gets a name of ours. */
#define globl local
#include "KeccakP-1600/AVX512/KeccakP-1600-AVX512.s"
#undef globl

.globl sgs_keccak_avx512
.hidden sgs_keccak_avx512
.set sgs_keccak_avx512, KeccakP1600_Permute_24rounds

.section .note.GNU-stack, "", @progbits
