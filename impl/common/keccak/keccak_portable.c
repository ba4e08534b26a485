/* One lane in portable C. */
#include "scalar.h"

void sgs_keccak_portable(uint64_t state[SGS_KECCAK_WORDS]) {
    KeccakP1600_Permute_24rounds((KeccakP1600_plain64_state *)state);
}
