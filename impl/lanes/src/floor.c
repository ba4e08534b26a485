/* What `sigscope bench --breakdown` needs for the Keccak floor; docs/breakdown.md has the contract.
 */
#include "cpu.h"
#include "sizes.h"

enum { KEYGEN, SIGN, VERIFY };

/* The permutations of one SHAKE256 call. */
static uint64_t shake_cost(uint64_t in_bytes, uint64_t out_bytes) {
    return in_bytes / RATE + CEIL_DIV(out_bytes, RATE);
}

static uint64_t inner_nodes(void) {
    uint64_t count = 0;
    for (size_t height = 1; height <= DEPTH; height++) {
        count += ((PARTIES - 1) >> height) + 1;
    }
    return count;
}

/* The least that the format allows, whatever this code does. If N is not a power of two, the
 * hidden parties take a random number of bytes, of which the least is counted. */
void sigscope_keccak_counts(uint64_t counts[2], int op, uint64_t message_bytes) {
    const uint64_t tau = REPETITIONS, n = VARIABLES, m = EQUATIONS;
    const uint64_t system = shake_cost(SEED_BYTES, 3 * m + (3 * m - n) * n);
    const uint64_t secret = shake_cost(SEED_BYTES, n);
    if (op == KEYGEN) {
        counts[0] = 0;
        counts[1] = system + secret;
        return;
    }
    const uint64_t h1 = shake_cost(
        1 + SALT_BYTES + message_bytes + tau * (HASH_BYTES * PARTIES + n + m), HASH_BYTES);
    const uint64_t h2 = shake_cost(1 + SALT_BYTES + HASH_BYTES + 3 * tau * DEPTH * m, HASH_BYTES);
    const uint64_t challenges =
        shake_cost(HASH_BYTES, tau * m) + shake_cost(HASH_BYTES, tau * CEIL_DIV(DEPTH, 8));
    const uint64_t party = 1 + TAPE_BLOCKS;
    counts[0] = tau * (inner_nodes() + PARTIES * party);
    counts[1] = system + h1 + h2 + challenges;
    if (op == SIGN) {
        counts[1] += shake_cost(SGS_BISCUIT_COINS_BYTES + SGS_BISCUIT_SK_BYTES + message_bytes,
                                SALT_BYTES + tau * SEED_BYTES);
        counts[1] += SGS_BISCUIT_COMPACT_SK ? secret : 0;
    } else {
        counts[0] -= tau * (DEPTH + party);
    }
}

/* Every permutation that the back end could run, so that the floor rests on the quickest. */
static const struct {
    sgs_isa isa;
    unsigned lanes;
    void (*serial)(uint64_t *state);
    void (*wide)(void *states);
} permutations[] = {
#if defined(SGS_LANES_DISPATCH) || SGS_LANES == 1
    {SGS_ISA_PORTABLE, 1, sgs_keccak_portable, NULL},
#endif
#if defined(SGS_LANES_DISPATCH) || SGS_LANES == 4
    {SGS_ISA_AVX2, 1, sgs_keccak_bmi, NULL},          {SGS_ISA_AVX2, 1, sgs_keccak_avx2, NULL},
    {SGS_ISA_AVX2, 4, NULL, sgs_keccak_x4},
#endif
#if defined(SGS_LANES_DISPATCH) || SGS_LANES == 8
    {SGS_ISA_AVX512, 1, sgs_keccak_avx512, NULL},     {SGS_ISA_AVX512, 8, NULL, sgs_keccak_x8},
#endif
};

unsigned sigscope_keccak_run(void *states, unsigned number, uint64_t repeats) {
    for (size_t i = 0; i < sizeof permutations / sizeof *permutations; i++) {
        if (permutations[i].isa != sgs_choose_isa() || number-- > 0) {
            continue;
        }
        while (repeats-- > 0) {
            if (permutations[i].lanes == 1) {
                permutations[i].serial(states);
            } else {
                permutations[i].wide(states);
            }
        }
        return permutations[i].lanes;
    }
    return 0;
}
