#include "sweep.h"
#include "random.h"
#include "runner.h"

#include <stdlib.h>

enum { SECRETS = 8, MOST_REPEATS = UINT8_MAX, LANES = 4 };

/* Byte j of lane i counts bit 8j + i of the word, or for j from 4 on, bit 8(j - 4) + i + 4. */
typedef uint64_t bit_counts[LANES];

typedef struct {
    bit_counts *ones;
    uint32_t *sums, *squares;
} tallies;

#if defined(__x86_64__)
__attribute__((target("popcnt")))
#endif
static void
add_words(tallies to, size_t first, const sgs_recording *recording, bool is_distance) {
    const uint32_t *values = recording->values;
    for (size_t i = 0; i < recording->count; i++) {
        const uint32_t word = values[i] ^ (is_distance ? values[recording->earlier[i]] : 0);
        const uint32_t weight = (uint32_t)__builtin_popcount(word);
        const uint64_t both = word | (uint64_t)(word >> LANES) << 32;
        for (size_t lane = 0; lane < LANES; lane++) {
            to.ones[first + i][lane] += both >> lane & 0x0101010101010101;
        }
        to.sums[first + i] += weight;
        to.squares[first + i] += weight * weight;
    }
}

/* So that nothing which one call leaves to the next can tell the secrets apart. */
static void shuffle_secrets(uint8_t *secrets, size_t traces, uint64_t seed) {
    for (size_t i = 0; i < traces; i++) {
        const size_t other = sgs_random_word(seed, i) % (i + 1);
        secrets[i] = secrets[other];
        secrets[other] = i % SECRETS;
    }
}

static void sweep_value(const sgs_sweep_calls *calls, uint64_t own_secret, uint64_t secret_stream,
                        size_t repeats) {
    const sgs_recording *recording = calls->recording;
    const size_t width = recording->count * (calls->has_weight + calls->has_distance);
    const size_t cells = SECRETS * width, traces = SECRETS * repeats;
    const tallies all = {calloc(cells + 1, sizeof *all.ones), calloc(cells + 1, sizeof *all.sums),
                         calloc(cells + 1, sizeof *all.squares)};
    if (!all.ones || !all.sums || !all.squares || recording->end < recording->total) {
        sgs_fail("a trace is too long to sweep");
    }
    /* Another number of repeats has the same secrets, and other masks. */
    const uint64_t mask_stream = sgs_random_word(~secret_stream, repeats);
    uint8_t secrets[SECRETS * MOST_REPEATS] = {0};
    shuffle_secrets(secrets, traces, ~mask_stream);
    for (size_t i = 0; i < traces; i++) {
        const uint64_t secret =
            secrets[i] ? sgs_random_word(secret_stream, secrets[i]) : own_secret;
        calls->trace(secret, secrets[i] == SECRETS - 1, sgs_random_word(mask_stream, i));
        if (calls->has_weight) {
            add_words(all, secrets[i] * width, recording, false);
        }
        if (calls->has_distance) {
            add_words(all, (secrets[i] + 1) * width - recording->count, recording, true);
        }
    }
    sgs_emit_bytes("ones", all.ones, cells * sizeof *all.ones);
    sgs_emit_bytes("sums", all.sums, cells * sizeof *all.sums);
    sgs_emit_bytes("squares", all.squares, cells * sizeof *all.squares);
    free(all.ones);
    free(all.sums);
    free(all.squares);
}

void sgs_sweep(const sgs_sweep_calls *calls) {
    const size_t repeats = sgs_option_u64("sweep", 0);
    if (repeats > MOST_REPEATS) {
        sgs_fail("a sweep takes at most %d traces of a secret", MOST_REPEATS);
    }
    uint32_t count;
    sgs_public_choice *choices = sgs_receive_public_choices(&count);
    uint64_t *secret_streams = calloc((size_t)count + 1, sizeof *secret_streams);
    if (!secret_streams || !sgs_receive(secret_streams, count * sizeof *secret_streams)) {
        sgs_fail("cannot receive the secrets of a sweep");
    }
    for (uint32_t i = 0; i < count; i++) {
        calls->lay_out(choices[i]);
        sweep_value(calls, choices[i].seed, secret_streams[i], repeats);
    }
    free(secret_streams);
    free(choices);
}
