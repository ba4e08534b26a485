/* Eight lanes with AVX-512. */
#include "times8.h"

void sgs_keccak_x8(void *states) {
    V512 *const words = states;
    SGS_KECCAK_PERMUTE(words);
}
