#include "system.h"

#include "hashes.h"

enum {
    M = SGS_BISCUIT_EQUATIONS,
    A1_FIRST_ROW = 0,
    A2_FIRST_ROW = M,
    A0_FIRST_ROW = 2 * M,
};

/* The seed's stream holds A1, A2 and A0 in turn, each as its constants and then its rows. */
static void draw_map(sgs_shake *stream, sgs_mvec *constants, sgs_nvec *rows, size_t count) {
    sgs_mvec_squeeze(stream, constants);
    for (size_t k = 0; k < count; k++) {
        sgs_nvec_squeeze(stream, &rows[k]);
    }
}

void sgs_biscuit_system_expand(sgs_biscuit_system *system,
                               const uint8_t seed[SGS_BISCUIT_SEED_BYTES],
                               const uint8_t t[SGS_BISCUIT_EQUATIONS]) {
    sgs_shake stream;
    sgs_biscuit_expand(&stream, seed, SGS_BISCUIT_SEED_BYTES);
    draw_map(&stream, &system->x_constant, system->rows + A1_FIRST_ROW, M);
    draw_map(&stream, &system->y_constant, system->rows + A2_FIRST_ROW, M);
    draw_map(&stream, &system->z_constant, system->rows + A0_FIRST_ROW, SGS_BISCUIT_A0_DRAWN_ROWS);
    sgs_mvec target;
    sgs_mvec_load(&target, t);
    sgs_mvec_add(&system->z_constant, &target);
}

/* Adds the products of s with the rows to the last count elements of sum. */
static SGS_NOINLINE void add_rows(sgs_mvec *sum, const sgs_nvec *rows, size_t count,
                                  const sgs_nvec *s) {
    for (size_t k = 0; k < count; k++) {
        sum->elements[M - count + k] ^= sgs_gf256_dot(s->words, rows[k].words, SGS_BISCUIT_N_WORDS);
    }
}

static void start_from(sgs_mvec *sum, const sgs_mvec *constants, bool with_constants) {
    memset(sum, 0, sizeof *sum);
    if (with_constants) {
        sgs_mvec_add(sum, constants);
    }
}

void sgs_biscuit_system_x(const sgs_biscuit_system *system, sgs_mvec *x, const sgs_nvec *s,
                          bool with_constants) {
    start_from(x, &system->x_constant, with_constants);
    add_rows(x, system->rows + A1_FIRST_ROW, M, s);
}

void sgs_biscuit_system_triple(const sgs_biscuit_system *system, sgs_biscuit_triple *triple,
                               const sgs_nvec *s, bool with_constants) {
    sgs_biscuit_system_x(system, &triple->x, s, with_constants);

    start_from(&triple->y, &system->y_constant, with_constants);
    add_rows(&triple->y, system->rows + A2_FIRST_ROW, M, s);

    start_from(&triple->z, &system->z_constant, with_constants);
    sgs_biscuit_a0_add_fixed_rows(&triple->z, s);
    add_rows(&triple->z, system->rows + A0_FIRST_ROW, SGS_BISCUIT_A0_DRAWN_ROWS, s);
}

/* Draws a map whose last count rows come from the stream, and applies those to s. */
static SGS_NOINLINE void draw_and_apply(sgs_shake *stream, sgs_mvec *out, size_t count,
                                        const sgs_nvec *s) {
    sgs_mvec_squeeze(stream, out);
    for (size_t k = M - count; k < M; k++) {
        sgs_nvec row;
        sgs_nvec_squeeze(stream, &row);
        out->elements[k] ^= sgs_gf256_dot(s->words, row.words, SGS_BISCUIT_N_WORDS);
    }
}

void sgs_biscuit_system_evaluate(sgs_mvec *x, sgs_mvec *y, sgs_mvec *t,
                                 const uint8_t seed[SGS_BISCUIT_SEED_BYTES], const sgs_nvec *s) {
    sgs_shake stream;
    sgs_biscuit_expand(&stream, seed, SGS_BISCUIT_SEED_BYTES);
    draw_and_apply(&stream, x, M, s);
    draw_and_apply(&stream, y, M, s);
    draw_and_apply(&stream, t, SGS_BISCUIT_A0_DRAWN_ROWS, s);
    sgs_biscuit_a0_add_fixed_rows(t, s);
    sgs_mvec_add_product(t, x, y);
}
