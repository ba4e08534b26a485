"""Whole signatures: ours, a broken copy of ours, and the worked example."""

import shutil

import pytest

from audit_support import found, planted, rows_of
from support import IMPL, PROJECT

TABLE_PRODUCT = """
static inline sgs_gf256_word sgs_gf256_word_mul(sgs_gf256_word a, sgs_gf256_word b) {
    static uint8_t logarithm[256], power[1024];
    if (!power[0]) {
        for (unsigned i = 0, x = 1; i < 255; i++, x = (x << 1 ^ (x >> 7) * 0x11d)) {
            power[i] = power[i + 255] = (uint8_t)x;
            logarithm[x] = (uint8_t)i;
        }
    }
    uint8_t *x = (uint8_t *)&a, *y = (uint8_t *)&b;
    for (size_t i = 0; i < sizeof a; i++) {
        unsigned sum = logarithm[x[i]]; /* LEAK: address */
        sum += logarithm[y[i]]; /* LEAK: address */
        unsigned nonzero = (x[i] + 255U) >> 8 & (y[i] + 255U) >> 8;
        __asm__("" : "+r"(nonzero));
        x[i] = power[sum] & -nonzero; /* LEAK: address */
    }
    return a;
}
static inline sgs_gf256_word unused_mul("""


@pytest.mark.parametrize("engine", ["taint", "residue"])
@pytest.mark.parametrize(
    "variant",
    ["lanes"]
    + [
        pytest.param(name, marks=pytest.mark.slow)
        for name in ("ref", "avx2", "canonical", "hypercube", "masked")
    ],
)
def test_biscuit_passes(variant, engine):
    rows = rows_of(f"biscuit-128f/{variant}", engine)
    assert [row.verdict for row in rows.values()] == ["pass", "pass"]


@pytest.mark.slow
def test_table_multiplication_fails_at_just_its_lines(tmp_path):
    for folder in ("common", "canonical", "hypercube"):
        shutil.copytree(IMPL / folder, tmp_path / folder)
    header = tmp_path / "common/gf256.h"
    original = "static inline sgs_gf256_word sgs_gf256_word_mul("
    header.write_text(header.read_text().replace(original, TABLE_PRODUCT))
    outcome = rows_of(f"{tmp_path}/hypercube:biscuit-128f", isa="portable", cflags=["-O1"])["sign"]
    assert outcome.verdict == "leak"
    assert found(outcome) == planted(header)


@pytest.mark.parametrize("cc", ["gcc", pytest.param("clang-19", marks=pytest.mark.slow)])
def test_ml_dsa_passes_with_its_manifest_and_fails_with_a_planted_leak(pqclean, tmp_path, cc):
    copy = tmp_path / "package/deps/PQClean"
    for folder in ("common", "crypto_sign/ml-dsa-44"):
        shutil.copytree(pqclean / folder, copy / folder)
    shutil.copy(PROJECT / "examples/ml-dsa-44/sigscope.toml", tmp_path)
    assert [row.verdict for row in rows_of(tmp_path, cc=cc).values()] == ["pass", "pass"]

    # Two lines above one that may branch.
    source = copy / "crypto_sign/ml-dsa-44/clean/poly.c"
    masked = "t = a->coeffs[i] - (t & 2 * a->coeffs[i]);"
    leaky = 't = a->coeffs[i]; if (t < 0) { t = -t; __asm__ volatile(""); } /* LEAK: branch */'
    source.write_text(source.read_text().replace(masked, leaky))
    outcome = rows_of(tmp_path, "taint", "--search", 0, cc=cc)["sign"]
    assert (outcome.verdict, found(outcome)) == ("leak", planted(source))
