"""Leaks that only some public values show, and what a pass says that it tried."""

import math
import re

import numpy as np
import pytest

from cores_support import functions, on, thumb
from power_support import power, power_by_function, verdicts
from sigscope.audit.power.moments import ONE_BIT, SampleSums
from sigscope.audit.power.screen import LOOKS, first_look_traces, spread_threshold
from sigscope.audit.power.source import GROUPS, TraceBatch
from support import CT_TESTS, sigscope

PLANTED = CT_TESTS / "power/public_values"
LEAKING = ("branch_2", "branch_8", "branch_64", "selection_8", "selection_256", "two_branches")
KNOWN = ["out[4]", "shares[2][4]", "public[4]"]
WEIGHT = ("--leakage", "weight")


def test_one_bit_behind_a_rare_public_branch_is_found():
    (row,) = power(f"{PLANTED}:branch_64", "--runs", 16_000, status=1)
    assert "with the public values of --seed" in row.findings[0].case
    assert row.power.t > row.power.threshold


@pytest.mark.slow
def test_by_default_each_planted_bit_is_found_and_each_twin_passes():
    rows = power_by_function(PLANTED, "--budget", 3600, status=1)
    assert verdicts(rows) == {
        **dict.fromkeys(LEAKING, "leak"),
        **{f"{name}_sound": "pass" for name in LEAKING},
    }
    for row in (rows[f"{name}_sound"] for name in LEAKING):
        assert row.power.retests >= 31
        assert row.power.smallest_leak == ONE_BIT
        assert row.coverage.unreached_bytes == 0
    seed = rows["branch_64"].findings[0].case.rpartition("--seed ")[2]
    (again,) = power(f"{PLANTED}:branch_64", "--budget", 3600, "--seed", seed, status=1)
    assert again.findings[0].case is None


def test_a_pass_says_what_it_tried_and_what_never_ran(tmp_path):
    source = """
    typedef volatile unsigned word;
    void f(word *out, word *x, word *known) {
        *out = -(x[0] & 1);
        if (*known * *known == 0x12345678)
            *out = x[0] ^ x[1];
    }
    """
    folder, summary = functions(tmp_path, "f.c", source, {"f": KNOWN}), tmp_path / "summary.md"
    words = ("audit", folder, "--engine", "power", *on("cortex-m4"), *WEIGHT, "--runs", 1600)
    said = " ".join(sigscope(*words, "--markdown", summary).stdout.split())
    assert re.search(r"by 2\d\d inputs", said)
    assert "3 public values. The first had 4 fixed secrets, after a search of 100" in said
    assert "Not examined: code that never ran, in f;" in said
    assert "Passed in call: no first-order leak in the weight model at 1,600 traces" in said
    assert "that bit in any word, if 1 in 85 random ones show it" in said
    assert re.search(r"pass 1,600 traces, 2\d\d inputs ", said)
    assert "nor in retests at 2 other public values" in summary.read_text()
    shifts = re.search(
        r"of ([\d.]+) bits in a random word.* of ([\d.]+) in its", summary.read_text()
    )
    assert float(shifts[2]) / float(shifts[1]) == pytest.approx(math.sqrt(256 / 8), rel=0.1)
    assert "f.c:6" in summary.read_text()


def test_code_that_takes_its_shares_at_few_public_values_has_its_control_there(tmp_path):
    source = """
    typedef volatile unsigned word;
    void gated(word *out, word *x, word *known) { if (*known % 16 == 3) *out = x[0]; }
    void idle(word *out, word *x, word *known) { if (*known % 16 == 3) *out = 1; }
    """
    folder = functions(tmp_path, "f.c", source, {"gated": KNOWN, "idle": KNOWN})
    rows = power_by_function(folder, *WEIGHT, "--runs", 640, status=3)
    assert verdicts(rows) == {"gated": "pass", "idle": "inconclusive"}
    assert rows["gated"].power.t == 0
    assert rows["gated"].power.unmasked_t > rows["gated"].power.threshold
    assert "even with the masks off" in rows["idle"].reason


def test_a_screen_sees_one_bit_nine_times_in_ten():
    """Each column is a trial: a word with one unmasked bit, under secrets of its own."""
    random, trials, samples = np.random.default_rng(1), 1500, 30
    bits = random.integers(2, size=(GROUPS, trials), dtype=np.uint8)
    traces = first_look_traces(samples, ONE_BIT)
    sums, is_seen = SampleSums(trials, LOOKS[-1][0] * traces), np.ones(trials, bool)
    for times, chance in LOOKS:
        groups = np.sort(np.arange(sums.counts.sum(), times * traces) % GROUPS)
        masked = random.binomial(31, 0.5, (len(groups), trials)).astype(np.uint8)
        sums.add(TraceBatch(masked + bits[groups], groups))
        is_seen &= sums.spreads() > spread_threshold(times * traces, samples, chance)
    assert 0.89 < is_seen.mean() < 0.95


@pytest.mark.slow
def test_public_values_of_every_origin_are_varied(tmp_path):
    source = """
    #include <sigscope_marks.h>
    typedef volatile unsigned word;
    void direct(word *out, word *x, word *known) {
        *out = x[0];
        if (*known % 64 == 5) *out = x[0] ^ x[1];
    }
    void declassified(word *out, word *x, word *y) {
        word sum = y[0] ^ y[1];
        SIGSCOPE_DECLASSIFY((void *)&sum, 4, "it is public");
        direct(out, x, &sum);
    }
    void copy(word *to, word *from) { *to = *from; }
    void longest(word *out, word *x, word *known) {
        for (unsigned i = *known % 64; i--;) *out = x[0] ^ (x[1] & i + 2 >> 6);
    }
    """
    tables = {"declassified": [*KNOWN[:2], "shares[2][4]"], "prepared": [*KNOWN[:2], "public[4]"]}
    prepare = 'prepare = { function = "copy", arguments = ["argument 3", "public[4]"] }'
    folder = functions(
        tmp_path,
        "f.c",
        source,
        tables | {"longest": KNOWN},
        prepared=f'function = "direct"\n{prepare}',
    )
    for row in power(folder, *WEIGHT, "--runs", 30_000, status=1):
        assert row.verdict == "leak", row.target
        assert row.findings[0].case, row.target


@pytest.mark.slow
def test_a_rare_secret_is_searched_for_in_code_that_few_public_values_reach(tmp_path):
    source = """
    typedef volatile unsigned word;
    void split(word *flag, word *key, word *mask) { *flag = *key == 0x63636363 ? 0 : *mask; }
    void f(word *flag, word *x, word *known) { *x = ~*x; if (*known % 64 == 5) *x = *flag; }
    """
    prepare = (
        'prepare = { function = "split", arguments = ["argument 1", "secret[4]", "random[4]"] }'
    )
    folder = functions(tmp_path, "f.c", source, {"f": ["secret[4]", *KNOWN[1:]]}, f=prepare)
    (row,) = power(folder, *WEIGHT, "--runs", 8000, status=1)
    assert row.findings[0].case


@pytest.mark.slow
def test_the_second_order_is_retested_too(tmp_path):
    """Of three shares, two are joined for one public value in 64."""
    body = "ldr r2, [r2]; ldr r3, [r1]; ldr r12, [r1, #4]; ldr r1, [r1, #8]; tst r2, #63; bne 1f;"
    body += "eors r3, r1; 1: bx lr"
    tables = {"f": ["out[4]", "shares[3][4]", "public[4]"]}
    folder = functions(tmp_path, "f.S", thumb(f=body), tables)
    (row,) = power(folder, *WEIGHT, "--order", 2, "--runs", 8000, status=1)
    assert row.findings[0].case
    assert "second order" in row.findings[0].detail


@pytest.mark.slow
def test_a_baseline_hides_no_new_leak_at_other_public_values(tmp_path):
    source = """
    typedef volatile unsigned word;
    void f(word *out, word *x, word *known) {
        *out = x[0] ^ x[1];
        if (*known % 64 == 5)
            *out = ~x[0];
    }
    """
    folder, baseline = functions(tmp_path, "f.c", source, {"f": KNOWN}), tmp_path / "old/audit.json"
    words = (folder, *WEIGHT, "--runs", 8000)
    power(*words, "--out", baseline.parent, status=1)
    (row,) = power(*words, "--baseline", baseline, status=0)
    assert row.power.retests >= 10
    (folder / "f.c").write_text(source.replace("~x[0]", "~x[0] ^ x[1]"))
    (row,) = power(*words, "--baseline", baseline, status=1)
    assert [each.line for each in row.findings] == [6]


@pytest.mark.slow
def test_retests_that_miss_the_budget_are_no_pass():
    late = "import sigscope.audit.power.screen as s; s.Screen._is_late = lambda self: True"
    words = ("audit", f"{PLANTED}:branch_2_sound", "--engine", "power", *on("cortex-m4"))
    said = sigscope(*words, "--budget", 3600, before=late, status=3).stdout
    assert "retested 0 of 31 other public values" in " ".join(said.split())


@pytest.mark.slow
def test_fifty_null_runs_raise_at_most_one_alarm():
    words = (f"{PLANTED}:branch_8_sound", "--runs", 4000)
    rows = [power(*words, "--seed", 10_000 * run, status=None)[0] for run in range(50)]
    assert sum(row.verdict != "pass" for row in rows) <= 1
    passed = (row.power for row in rows if row.verdict == "pass")
    assert all(each.searched_secrets and each.retests >= 5 for each in passed)
