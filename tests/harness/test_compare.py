import errno
import json

import pytest

from sigscope.compare.pairs import file_pairs
from sigscope.compare.ratio import gate, verdict
from sigscope.errors import SigscopeError, Status
from sigscope.results.comparison import Comparison
from sigscope.results.model import Benchmark
from support import TOY, need_tool, sigscope

WORK = "for (volatile int i = 0; i < {}; i++) {{}}"


def result_file(path, costs, counter="tsc", **fields):
    rows = [
        {"target": target, "op": "sign", "counter": counter, "median": cost, "mean": cost}
        | {"samples": [cost + i % 7 for i in range(20)], "batches": [4] * 5, **fields}
        for target, cost in costs.items()
    ]
    path.write_text(json.dumps({"format": 1, "benchmarks": rows}))
    return path


def test_the_instruction_gate_finds_3_percent_and_sizes_it(toy, fake_pmu, run_to_results):
    need_tool("valgrind")
    fake_pmu(errno.ENOENT)  # A real PMU can miscount by one or two, and these figures are exact.
    old, new = toy("old", sign=WORK.format(100_000)), toy("new", sign=WORK.format(103_000))
    gated = ("--counter", "instructions", "--fail-if-slower")
    results, finished = run_to_results("compare", old, new, *gated, "2%", status=1)
    ratios = {row.op: row.ratio for row in results.comparisons}
    assert ratios == pytest.approx({"keygen": 1, "sign": 1.03, "verify": 1}, abs=0.001)
    assert finished.stdout.count("no detectable change") == 2
    sigscope("compare", old, new, *gated, "4%")


def test_memory_and_size_changes_are_shown(toy):
    hungry = toy(sign='void *p = malloc(5000); asm("" :: "r"(p)); free(p);')
    lines = sigscope("compare", TOY, hungry, "--runs", 10).stdout.splitlines()
    assert next(line for line in lines if "sign heap" in line).split()[2:] == [
        "0",
        "5,000",
        "+5,000",
    ]


def test_a_failed_target_gives_no_ratio(toy, run_to_results):
    results, _ = run_to_results("compare", TOY, toy(verify="return 1;"), status=1)
    assert results.comparisons == []


def test_files_pair_by_id_and_a_lost_target_does_not_pass_the_gate(tmp_path):
    old = result_file(tmp_path / "old.json", {"x": 10**6, "y": 10**7})
    new = result_file(tmp_path / "new.json", {"z": 1, "y": 9 * 10**6})
    _, (pair,), missing = file_pairs((old, new))
    assert (pair.comparison.ratio, missing) == (pytest.approx(0.9), ["x sign"])
    sigscope("compare", old, new, "--fail-if-slower", "3%", status=3)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"counter": "tsc"}, {"counter": "cycles"}),
        (
            {"counter": "instructions", "counter_source": "perf"},
            {"counter": "instructions", "counter_source": "callgrind"},
        ),
    ],
)
def test_unlike_counters_are_refused(tmp_path, first, second):
    old = result_file(tmp_path / "old.json", {"x": 5}, **first)
    with pytest.raises(SigscopeError, match="unlike counters"):
        file_pairs((old, result_file(tmp_path / "new.json", {"x": 5}, **second)))


@pytest.mark.parametrize(
    ("low", "ratio", "high", "status", "words"),
    [
        (0.99, 1.0, 1.01, Status.OK, "no detectable change"),
        (1.01, 1.02, 1.03, Status.OK, "2.0% slower"),
        (0.2, 0.25, 0.3, Status.OK, "4.00 times faster"),
        (1.02, 1.05, 1.08, Status.FINDING, "5.0% slower"),
        (0.9, 1.05, 1.2, Status.INCONCLUSIVE, "no detectable change"),
        (None, 1.0, None, Status.INCONCLUSIVE, "too few runs to tell"),
    ],
)
def test_the_gate_passes_only_what_the_interval_clears(low, ratio, high, status, words):
    row = Comparison(a="a", b="b", op="sign", ratio=ratio, low=low, high=high, counter="tsc")
    base = Benchmark(target="a", op="sign", counter="tsc", median=1e6, mean=1e6)
    assert (gate(row, base, 0.03), verdict(row)) == (status, words)


@pytest.mark.parametrize("limit", ["0.03", "fast", "-3%"])
def test_an_unclear_limit_is_refused(limit):
    assert "%" in sigscope("compare", TOY, TOY, f"--fail-if-slower={limit}", status=2).stderr
