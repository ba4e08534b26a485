"""Leaks that a few public values show with no branch or flag, and the sweep that finds them."""

import numpy as np
import pytest

from cores_support import functions, thumb
from power_support import power, power_by_function, verdicts
from sigscope.audit.power.sweep import LOOKS, SECRETS, SWEEP_HITS, BitTallies
from support import CT_TESTS

PLANTED = CT_TESTS / "power/public_data"
LEAKING = ("shift", "indices", "factor", "selector", "zero", "constant", "noisy")
KNOWN = ["out[4]", "shares[2][4]", "public[4]"]
WEIGHT = ("--leakage", "weight")
RANDOM = np.random.default_rng(1)


def test_one_bit_that_a_public_shift_count_unmasks_is_found():
    (row,) = power(f"{PLANTED}:shift", *WEIGHT, "--runs", 1500, status=1)
    assert row.findings[0].case.startswith("with the public values of --seed")


@pytest.mark.slow
def test_by_default_each_planted_bit_is_found_and_each_twin_passes():
    rows = power_by_function(PLANTED, *WEIGHT, "--budget", 3600, status=1)
    assert verdicts(rows) == {
        **dict.fromkeys(LEAKING, "leak"),
        **{f"{name}_sound": "pass" for name in LEAKING},
    }
    assert "the word 0x0 " in rows["zero"].findings[0].case
    assert "the word 0x12345678 " in rows["constant"].findings[0].case
    assert rows["shift_sound"].power.rarest_leak == 2600


def share_named(word_of, trials=2000):
    """Each trial is a sample, with secrets of its own, in a trace that has just that one."""
    secrets = RANDOM.integers(2**32, size=(SECRETS, 1, trials), dtype=np.uint32)
    is_named = np.ones(trials, bool)
    for repeats, chance in LOOKS:
        masks = RANDOM.integers(2**32, size=(2, SECRETS, repeats, trials), dtype=np.uint32)
        bits = np.unpackbits(word_of(secrets, *masks)[..., None].view(np.uint8), axis=-1)
        weights = bits.sum(-1, np.uint32)
        tallies = BitTallies(bits.sum(1, np.uint8), weights.sum(1), (weights**2).sum(1), repeats)
        # As strict as in a trace of 50 samples.
        is_named &= tallies.shifts(chance * trials / 50) > 0
    return is_named.mean()


def test_the_sweep_names_what_moves_a_weight_and_nothing_else():
    assert SWEEP_HITS < share_named(lambda secret, mask, _: secret ^ mask << 1) < 1
    assert share_named(lambda secret, a, b: secret ^ a & b) > 0.2
    assert share_named(lambda s, a, _: s << a % 32 | s >> (32 - a % 32) % 32) > SWEEP_HITS
    assert share_named(lambda secret, mask, _: secret ^ mask) == 0
    assert share_named(lambda s, mask, _: mask << 2 | s & 1 | (~s & 1) << 1) == 0


@pytest.mark.slow
def test_a_special_word_that_the_function_does_not_take_is_listed(tmp_path):
    source = """
    typedef volatile unsigned word;
    int f(word *out, word *x, word *known) {
        *out = x[0];
        while (*known == 0) {}
        if (*known == ~0u) *(word *)0x70000000 = 0;
        return *known == 1;
    }
    """
    folder = functions(tmp_path, "f.c", source, {"f": KNOWN}, f="returns = 0")
    (row,) = power(folder, *WEIGHT, "--runs", 800, status=0)
    (gap,) = row.coverage.gaps
    assert gap == "public inputs filled with 0x0, 0xffffffff, 0x1, on which it fails"


@pytest.mark.slow
def test_every_kind_of_trouble_at_a_few_public_values_is_found(tmp_path):
    source = """
    #include <sigscope_marks.h>
    typedef volatile unsigned word;
    static unsigned held(unsigned value) { __asm__ volatile("" : "+r"(value)); return value; }
    void compared(word *out, word *x, word *known) {
        *out = x[0];
        if (*known == 0xcafe1234) *out = x[0] ^ x[1];
    }
    void product(word *out, word *x, word *known) {
        *out = held(x[0] & 1) & held(x[1] >> (*known + 5) % 32);
    }
    void declassified(word *out, word *x, word *y) {
        word count = y[0] ^ y[1];
        SIGSCOPE_DECLASSIFY((void *)&count, 4, "it is public");
        *out = held(x[0] & 1) ^ held(x[1] >> (count + 5) % 32 & 1);
    }
    """
    tables = {"compared": KNOWN, "product": KNOWN, "declassified": [*KNOWN[:2], "shares[2][4]"]}
    folder = functions(tmp_path, "f.c", source, tables)
    for row in power(folder, *WEIGHT, "--runs", 3000, status=1):
        assert row.verdict == "leak", row.target
        assert row.findings[0].case, row.target


@pytest.mark.slow
def test_a_transition_that_a_public_rotation_unmasks_is_found(tmp_path):
    body = "ldr r2, [r2]; adds r2, #5; ldr r3, [r1]; push {r0}; pop {r0}; ldr r12, [r1, #4];"
    body += "ror r12, r12, r2; and r3, r3, #1; and r3, r12, #1; bx lr"
    folder = functions(tmp_path, "f.S", thumb(f=body), {"f": KNOWN})
    (row,) = power(folder, "--runs", 1500, status=1)
    assert "the distance on r3" in row.findings[0].detail
