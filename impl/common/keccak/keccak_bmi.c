/* One lane in scalar code; built with -mbmi -mbmi2, for ANDN and RORX. */
#include "scalar.h"

void sgs_keccak_bmi(uint64_t state[SGS_KECCAK_WORDS]) {
    KeccakP1600_Permute_24rounds((KeccakP1600_plain64_state *)state);
}
