#include "secrets.h"
#include "random.h"
#include "runner.h"
#include "watch.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 64, MAX_SPANS = 4096 };
enum { SECRET_STREAM, PUBLIC_STREAM, FRESH_STREAM };

typedef struct {
    uint64_t seed;
    /* Each byte of the first draw becomes (byte & keep) | set, which needs no branch. */
    uint8_t keep, set;
} coins;

typedef struct {
    uint64_t call, start, end;
} span;

static span public_draws[MAX_SPANS], public_sk[MAX_SPANS];
static size_t public_draw_count, public_sk_count;

static sgs_round *current;
static sgs_op timed_op;
static uint64_t run_seed, public_seed, signatures;
static coins drawing;
static uint8_t *keys;
static bool *is_made;
static size_t key_count;

static uint64_t next_number(const char **text) {
    char *end;
    uint64_t value = strtoull(*text, &end, 10);
    *text = *end ? end + 1 : end;
    return value;
}

static size_t read_spans(const char *name, span *spans, bool has_call) {
    size_t count = 0;
    for (const char *text; (text = sgs_option(name, count)) != NULL; count++) {
        if (count == MAX_SPANS) {
            sgs_fail("more than %d public ranges", MAX_SPANS);
        }
        spans[count].call = has_call ? next_number(&text) : 0;
        spans[count].start = next_number(&text);
        spans[count].end = next_number(&text);
    }
    return count;
}

static uint64_t word_of(uint64_t stream, uint64_t index) {
    return sgs_random_word(sgs_random_word(run_seed, stream), index);
}

void sgs_secrets_open(sgs_round *round) {
    current = round;
    timed_op = (sgs_op)sgs_option_u64("op", SGS_SIGN);
    run_seed = sgs_option_u64("seed", 0);
    public_seed = word_of(PUBLIC_STREAM, 0);
    public_draw_count = read_spans("public_draw", public_draws, true);
    public_sk_count = read_spans("public_sk", public_sk, false);
    key_count = sgs_option_u64("keys", 0);
    keys = sgs_pages(key_count * round->target->sk_bytes);
    is_made = sgs_pages(key_count * sizeof *is_made);
}

size_t sgs_slot_bytes(void) {
    size_t bytes = timed_op == SGS_SIGN ? current->target->sk_bytes : sizeof(coins);
    return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

int randombytes(uint8_t *out, size_t size) {
    sgs_random_draw(out, size);
    if (current == NULL || current->op != SGS_KEYGEN) {
        return 0;
    }
    uint64_t call = sgs_random_calls();
    /* Later draws stay random, so that a target that rejects the pattern can go on. */
    for (size_t i = 0; call == 1 && i < size; i++) {
        out[i] = (out[i] & drawing.keep) | drawing.set;
    }
    for (const span *part = public_draws; part < public_draws + public_draw_count; part++) {
        if ((part->call == 0 || part->call == call) && part->start < size) {
            size_t end = part->end < size ? part->end : size;
            uint64_t seed = sgs_random_word(public_seed + call, part->start);
            sgs_random_fill(out + part->start, end - part->start, seed);
        }
    }
    return 0;
}

static coins coins_of(uint32_t secret) {
    return (coins){.seed = word_of(SECRET_STREAM, secret),
                   .keep = secret > SGS_SECRET_ONES ? 0xff : 0,
                   .set = secret == SGS_SECRET_ONES ? 0xff : 0};
}

/* A fault is reported with the run's seed, which is the one that the user can give. */
static void prepare(sgs_op op, uint64_t seed) {
    sgs_round_prepare(current, op, seed);
    current->seed = run_seed;
    sgs_watch(current->target->index, sgs_op_names[op], run_seed);
}

static const uint8_t *key_of(uint32_t secret) {
    if (secret >= key_count) {
        sgs_fail("there is no key %u", secret);
    }
    uint8_t *key = keys + secret * current->target->sk_bytes;
    if (!is_made[secret]) {
        drawing = coins_of(secret);
        prepare(SGS_KEYGEN, drawing.seed);
        sgs_round_call(current);
        sgs_secret_check();
        memcpy(key, current->sk, current->target->sk_bytes);
        is_made[secret] = true;
    }
    return key;
}

void sgs_secret_stage(uint8_t *slot, uint32_t secret, bool splice) {
    if (timed_op == SGS_KEYGEN) {
        coins staged = coins_of(secret);
        memcpy(slot, &staged, sizeof staged);
        return;
    }
    memcpy(slot, key_of(secret), current->target->sk_bytes);
    for (const span *part = public_sk; splice && part < public_sk + public_sk_count; part++) {
        memcpy(slot + part->start, key_of(SGS_SECRET_DONOR) + part->start, part->end - part->start);
    }
}

void sgs_secret_load(const uint8_t *slot) {
    if (timed_op == SGS_KEYGEN) {
        memcpy(&drawing, slot, sizeof drawing);
        prepare(SGS_KEYGEN, drawing.seed);
    } else {
        memcpy(current->sk, slot, current->target->sk_bytes);
        prepare(SGS_SIGN, word_of(FRESH_STREAM, signatures++));
    }
}

void sgs_secret_check(void) {
    if (!sgs_round_check(current)) {
        exit(0);
    }
}
