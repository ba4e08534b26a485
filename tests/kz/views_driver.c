/* Checks of BN++ and Helium+LowMC that need C. Link with --wrap=sgs_lowmc_witness. */
#include "kz/mpc_driver.h"
#include "views/field.h"

#ifdef SGS_RAIN_ROUNDS
#include "rain.h"

/* The first S-box gets the input 0, which has no inverse. */
static void break_a_product(void) {
    uint8_t *plaintext = sk + SGS_RAIN_BYTES;
    memcpy(plaintext, sk, SGS_RAIN_BYTES);
    sgs_add_bytes(plaintext, sgs_rain_constant(0), SGS_RAIN_BYTES);
    EXPECT(sgs_scheme_encrypt(plaintext + SGS_RAIN_BYTES, sk, plaintext) == 0);
}
#else
#include "lowmc/parties.h"

static uint64_t product_error;

void __real_sgs_lowmc_witness(uint8_t *witness, sgs_rmfe_factors *factors, const uint8_t *key);

void __wrap_sgs_lowmc_witness(uint8_t *witness, sgs_rmfe_factors *factors, const uint8_t *key) {
    __real_sgs_lowmc_witness(witness, factors, key);
    sgs_add_bytes(witness + SGS_LOWMC_BYTES, (const uint8_t *)&product_error, SGS_RMFE_BYTES);
}

/* An error that decodes to zero leaves the ciphertext right: X^8 + X vanishes on all of GF(8), and
 * X^2 + X on the two points of a smaller group. */
static void break_a_product(void) {
    static const uint8_t zeros[SGS_LOWMC_SBOXES];
    uint8_t elements[SGS_RMFE_GROUPS * SGS_RMFE_BYTES] = {0}, products[SGS_LOWMC_SBOXES];
    product_error = SGS_RMFE_SLOTS == 2 ? 0x006 : 0x102;
    memcpy(elements, &product_error, SGS_RMFE_BYTES);
    sgs_rmfe_decode(products, elements);
    EXPECT(memcmp(products, zeros, sizeof zeros) == 0);
}
#endif

/* Every hash of these proofs is honest, so only the algebra can reject them. */
static void false_statements(void) {
    uint8_t *ciphertext = sk + SGS_SCHEME_KEY_BYTES + SGS_SCHEME_TEXT_BYTES;
    EXPECT(proof_is_accepted());
    ciphertext[0] ^= 1;
    EXPECT(!proof_is_accepted());
    ciphertext[0] ^= 1;
    break_a_product();
    EXPECT(!proof_is_accepted());
}

static unsigned lane_bit(const sgs_field *a, size_t lane, size_t bit) {
    return a->words[bit / 64][lane] >> bit % 64 & 1;
}

static void expect_product(const sgs_field *product, const sgs_field *a, const sgs_field *b) {
    for (size_t lane = 0; lane < (size_t)SGS_FIELD_LANES; lane++) {
        uint8_t bits[2 * 64 * SGS_FIELD_WORDS] = {0};
        for (size_t i = 0; i < SGS_FIELD_BITS; i++) {
            for (size_t j = 0; j < SGS_FIELD_BITS; j++) {
                bits[i + j] ^= lane_bit(a, lane, i) & lane_bit(b, lane, j);
            }
        }
        for (size_t i = sizeof bits; i-- > SGS_FIELD_BITS; bits[i] = 0) {
            for (size_t j = 0; j < 8; j++) {
                bits[i - SGS_FIELD_BITS + j] ^= bits[i] & SGS_FIELD_TAIL >> j;
            }
        }
        for (size_t i = 0; i < sizeof bits / 2; i++) {
            EXPECT(lane_bit(product, lane, i) == bits[i]);
        }
    }
}

/* Against the schoolbook method, first with every bit set. */
static void field(void) {
    sgs_field factors[2];
    memset(factors, 0xff, sizeof factors);
    for (size_t trial = 0; trial < 20; trial++, fill(factors, sizeof factors)) {
        factors[0].words[SGS_FIELD_WORDS - 1] &= SGS_FIELD_TOP_MASK;
        factors[1].words[SGS_FIELD_WORDS - 1] &= SGS_FIELD_TOP_MASK;
        const sgs_field product = sgs_field_mul(factors[0], factors[1]);
        const sgs_field square = sgs_field_square(factors[0]);
        expect_product(&product, &factors[0], &factors[1]);
        expect_product(&square, &factors[0], &factors[0]);
    }
}

/* Pieces of any length, some longer than the ring, with and without batches to ride in. */
static void backlog(void) {
    static uint8_t data[2 * SGS_BACKLOG_BYTES + 1], records[SGS_MPC_PARTIES][SGS_MPC_DIGEST_BYTES];
    static sgs_seeds seeds;
    static sgs_backlog backlogs[2];
    fill(data, sizeof data);
    for (size_t opening = 0; opening <= SGS_MPC_RATE; opening += 21) {
        sgs_transcript transcripts[3];
        sgs_seeds_plant(&seeds, 0, sk, sizeof sk, data, 1);
        for (size_t n = 0; n < 3; n++) {
            sgs_transcript_start(&transcripts[n]);
            sgs_transcript_add(&transcripts[n], data, opening);
        }
        sgs_seeds_carry(&seeds, &transcripts[1], &backlogs[0]);
        sgs_seeds_carry(&seeds, &transcripts[2], &backlogs[1]);
        for (size_t piece = 0; piece < 12; piece++) {
            size_t bytes = 0;
            fill(&bytes, 2);
            for (size_t n = 0; n < 3; n++) {
                sgs_transcript_add(&transcripts[n], data, bytes % sizeof data >> piece % 4 * 4);
            }
            sgs_seeds_commit(&seeds, records[0], sizeof *records, 0, 0, SGS_MPC_PARTIES);
        }
        uint8_t digests[3][SGS_MPC_DIGEST_BYTES];
        for (size_t n = 0; n < 3; n++) {
            sgs_transcript_finish(&transcripts[n], digests[n]);
            EXPECT(memcmp(digests[n], digests[0], sizeof *digests) == 0);
        }
    }
}

int main(int argc, char **argv) {
    static const named_check checks[] = {
        {"round-trip", round_trip}, {"false-statements", false_statements}, {"field", field},
        {"backlog", backlog},       {"stack-depth", stack_depth},
    };
    return run_named(checks, sizeof checks / sizeof *checks, argc, argv);
}
