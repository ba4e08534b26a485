import errno
import json

import pytest

from support import TOY, need_isa, need_tool, refusal, run_to_results, sigscope

WORK = "for (volatile int i = 0; i < {}; i++) {{}}"


def result_file(path, costs, counter="tsc", **fields):
    rows = [
        {"target": target, "op": "sign", "counter": counter, "median": cost, "mean": cost}
        | {"samples": [cost + i % 7 for i in range(20)], "batches": [4] * 5, **fields}
        for target, cost in costs.items()
    ]
    path.write_text(json.dumps({"format": 1, "benchmarks": rows}))
    return path


def test_the_instruction_gate_finds_3_percent_and_sizes_it(toy, fake_pmu):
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


def test_a_target_against_itself_is_measured_twice(toy):
    target = toy(sign=WORK.format(10_000))
    results, _ = run_to_results("compare", target, target, "--runs", 40)
    first, second = (row for row in results.benchmarks if row.op == "sign")
    assert len(first.samples) == len(second.samples) == 40
    assert first.samples != second.samples


def test_a_failed_target_gives_no_ratio(toy):
    results, _ = run_to_results("compare", TOY, toy(verify="return 1;"), status=1)
    assert results.comparisons == []


def test_files_pair_by_id_and_a_lost_target_does_not_pass_the_gate(tmp_path):
    old = result_file(tmp_path / "old.json", {"x": 10**6, "y": 10**7})
    new = result_file(tmp_path / "new.json", {"z": 1, "y": 9 * 10**6})
    results, finished = run_to_results("compare", old, new)
    assert [(row.b, row.ratio) for row in results.comparisons] == [("y", pytest.approx(0.9))]
    assert "x sign" in finished.stderr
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
    new = result_file(tmp_path / "new.json", {"x": 5}, **second)
    assert "unlike counters" in refusal("compare", old, new)


@pytest.mark.parametrize(
    ("ratio", "spread", "status", "words"),
    [
        (1.0, 0.002, 0, "no detectable change"),
        (1.004, 0.0001, 0, "no detectable change"),
        (1.02, 0.002, 0, "2.0% slower"),
        (0.25, 0.02, 0, "4.00 times faster"),
        (0.8, 0.002, 0, "25.0% faster"),
        (1.25, 0.002, 1, "25.0% slower"),
        (1.05, 0.014, 1, "5.0% slower"),
        (1.05, 0.1, 3, "no detectable change"),
        (1.0, None, 3, "too few runs to tell"),
    ],
)
def test_the_gate_passes_only_what_the_interval_clears(tmp_path, ratio, spread, status, words):
    """The new file's five processes lie `spread` apart."""
    steps = range(-2, 3) if spread else ()
    samples = [round(1e6 * ratio * (1 + spread) ** step) for step in steps for _ in range(4)]
    old = result_file(tmp_path / "old.json", {"x": 10**6})
    fields = {"samples": samples, "batches": [4] * len(steps)}
    new = result_file(tmp_path / "new.json", {"x": 1e6 * ratio}, **fields)
    assert words in sigscope("compare", old, new, "--fail-if-slower", "3%", status=status).stdout


def test_a_limit_that_times_cannot_resolve_is_named(tmp_path):
    same = result_file(tmp_path / "same.json", {"x": 10**6})
    finished = sigscope("compare", same, same, "--fail-if-slower", "0.2%", status=3)
    assert "--counter instructions" in " ".join(finished.stdout.split())


@pytest.mark.parametrize("limit", ["0.03", "fast", "-3%"])
def test_an_unclear_limit_is_refused(limit):
    assert "%" in sigscope("compare", TOY, TOY, f"--fail-if-slower={limit}", status=2).stderr


@pytest.mark.parametrize(
    ("table", "field", "old", "new", "said"),
    [
        ("machines", "cpu_id", "AMD family 23", "AMD family 25", "family 23 and AMD family 25"),
        ("machines", "features", ["sse2", "avx2"], ["sse2"], "only A has avx2"),
        ("machines", "libc", "glibc 2.36", "glibc 2.39", "C library"),
        ("machines", "environment", {}, {"GLIBC_TUNABLES": "x"}, "only B has GLIBC_TUNABLES=x"),
        ("builds", "flags", ["-O3", "-O0"], ["-O3"], "only A has -O0"),
        ("builds", "cc", "gcc 12", "gcc 13", "compiler"),
        ("builds", "flags", ["-I/main/include"], ["-I/branch/include"], None),
    ],
)
def test_a_gate_names_how_the_files_conditions_differ(tmp_path, table, field, old, new, said):
    paths = []
    for name, value in (("old", old), ("new", new)):
        path = result_file(tmp_path / f"{name}.json", {"x": 10**6}, machine=name, build=name)
        alike = {"machines": {"cpu": "EPYC", "features": ["sse2"]}, "builds": {"cc": "gcc"}}
        alike[table][field] = value
        described = {key: {name: each} for key, each in alike.items()}
        path.write_text(json.dumps(json.loads(path.read_text()) | described))
        paths.append(path)
    gated = sigscope("compare", *paths, "--fail-if-slower", "3%", status=2 if said else 0)
    if said:
        assert said in gated.stderr
        assert said in sigscope("compare", *paths).stderr


def test_flags_inside_cc_are_recorded_and_name_the_instruction_set():
    need_isa("avx2")
    results, _ = run_to_results("bench", TOY, "--runs", 1, env={"CC": "cc -DSLOW -mavx2"})
    (build,), (machine,) = results.builds.values(), results.machines.values()
    assert (build.flags[:2], build.isa) == (["-DSLOW", "-mavx2"], "avx2")
    assert "family" in machine.cpu_id
    assert "avx2" in machine.features
    assert machine.libc


def test_sizes_have_gates_of_their_own(toy):
    hungry = toy(
        sign='static char all[9000]; void *p = malloc(50); asm("" :: "r"(p), "r"(all)); free(p);'
    )
    gate = ("compare", TOY, hungry, "--runs", 2, "--fail-if-larger")
    results, finished = run_to_results(
        *gate, "stack,code=10000%", "--fail-if-larger", "0%", status=1
    )
    failed = {(row.counter, row.op) for row in results.comparisons if row.verdict == "fail"}
    assert failed == {("heap-bytes", "sign"), ("static-bytes", "keygen")}
    assert "heap grew from 0 to 50 bytes" in " ".join(finished.stdout.split())
    assert "none of stack, heap" in sigscope(*gate, "bss=1%", status=2).stderr


def test_the_memory_gates_meet_a_rare_path_whatever_the_runs(toy):
    deep = """__attribute__((noinline)) static void deep(void) {
        volatile char all[1000000]; all[0] = 1; void *volatile p = malloc(7000); free(p); }"""
    rare = toy(prelude=deep, sign="static int calls; if (++calls % 32 == 0) deep();")
    gate = ("compare", TOY, rare, "--fail-if-larger", "stack,heap=1000%", "--runs")
    results, _ = run_to_results(*gate, 160, status=1)
    row = [row for row in results.benchmarks if row.op == "sign"][1]
    assert (row.stack_bytes, row.heap_bytes) == (pytest.approx(10**6, abs=5000), 7000)
    # No process of 16 rounds would time that path.
    assert (row.memory_runs, row.batches) == (160, [32] * 5)
    sigscope(*gate, 4, status=1)


@pytest.mark.parametrize(
    ("fields", "gate", "status"),
    [
        ({"memory_runs": 94}, ("--fail-if-larger", "stack=0%"), 3),
        ({"memory_runs": 95}, ("--fail-if-larger", "stack=0%"), 0),
        ({}, ("--fail-if-larger", "stack=0%"), 3),
        ({"memory_runs": 2}, ("--fail-if-larger", "static=0%"), 0),
        ({"cut_short": True}, ("--fail-if-slower", "3%"), 3),
    ],
)
def test_too_few_rounds_earn_no_pass(tmp_path, fields, gate, status):
    path = result_file(tmp_path / "a.json", {"x": 10**6}, stack_bytes=9, static_bytes=0, **fields)
    said = sigscope("compare", path, path, *gate, status=status).stdout
    assert ("may miss" in said) == bool(status)


def test_a_short_baseline_does_not_hide_the_later_rounds(tmp_path):
    files = (
        result_file(tmp_path / f"{len(each)}.json", {"x": 1000}, "instructions", samples=each)
        for each in ([1000] * 10, ([1000] * 31 + [33_000]) * 8)
    )
    sigscope("compare", *files, "--fail-if-slower", "3%", status=1)


@pytest.mark.parametrize(
    ("counter", "field", "old", "new", "status"),
    [
        ("instructions", "system_ns", 50_000, 70_000, 0),
        ("instructions", "system_ns", 50_000, 90_000, 3),
        ("instructions", "quickest_ns", 300_000, 400_000, 0),
        ("instructions", "quickest_ns", 300_000, 500_000, 3),
        ("instructions", "waited_ns", 10**6, 16 * 10**5, 3),
        ("tsc", "waited_ns", 10**7, 11 * 10**6, 3),
        ("tsc", "waited_ns", 10**7, 102 * 10**5, 0),
    ],
)
def test_time_that_the_counter_misses_is_judged(tmp_path, counter, field, old, new, status):
    files = (
        result_file(tmp_path / f"{ns}.json", {"x": 10**6}, counter, kernel={"waits": 1, field: ns})
        for ns in (old, new)
    )
    sigscope("compare", *files, "--fail-if-slower", "3%", status=status)


@pytest.mark.parametrize(("old", "new", "status"), [(0, 10**5, 3), (10**5, 10**6, 3), (0, 100, 0)])
def test_the_gate_does_not_pass_a_longer_wait(tmp_path, old, new, status):
    files = (
        result_file(tmp_path / f"{ns}.json", {"x": 10**6}, kernel={"waited_ns": ns})
        for ns in (old, new)
    )
    said = sigscope("compare", *files, "--fail-if-slower", "3%", status=status).stdout
    assert ("waiting" in said) == bool(status)
