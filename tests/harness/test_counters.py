import errno
import re
import sys

import pytest

from sigscope import machine
from sigscope.errors import SigscopeError
from sigscope.measure import counters, events
from support import PROJECT, TOY, need_tool, run_program, sigscope

CORE = machine.choose_cpu(None)
LOOPS = PROJECT / "tests/pmu/loops"
INSTRUCTIONS = {"keygen": 2_000_000, "sign": 4_000_000, "verify": 6_000_000}


def test_a_fallback_to_ticks_is_said_once_and_stored(fake_pmu, run_to_results):
    fake_pmu(errno.ENOENT)
    results, finished = run_to_results("bench", TOY, "--runs", 3)
    assert finished.stderr.count("no PMU") == 1
    assert "ticks" in finished.stdout
    assert "cycles" not in finished.stdout
    assert {row.counter for row in results.benchmarks} == {"tsc"}
    (run,) = results.runs.values()
    assert any("no PMU" in warning for warning in run.warnings)


def test_a_named_counter_that_is_absent_is_an_error(fake_pmu):
    fake_pmu(errno.ENOENT)
    assert "--counter tsc" in sigscope("bench", TOY, "--counter", "cycles", status=2).stderr


@pytest.mark.parametrize("code", [errno.EACCES, errno.EPERM])
@pytest.mark.parametrize(("level", "fix"), [("3", "paranoid=2"), ("2", "--cap-add PERFMON")])
def test_not_permitted_is_told_from_no_pmu(fake_pmu, monkeypatch, tmp_path, code, level, fix):
    setting = tmp_path / "sys/kernel/perf_event_paranoid"
    setting.parent.mkdir(parents=True)
    setting.write_text(level + "\n")
    monkeypatch.setattr(machine, "PROC", tmp_path)
    fake_pmu(code)
    note = counters.choose_counter(None, CORE).note
    assert "not permitted" in note
    assert f"is {level}" in note
    assert fix in note


@pytest.mark.usefixtures("perf_event")
@pytest.mark.parametrize(("behaviour", "why"), [("frozen", "not advance"), ("multiplexed", "busy")])
def test_a_counter_that_would_mislead_is_not_used(fake_pmu, behaviour, why):
    fake_pmu(behaviour)
    chosen = counters.choose_counter(None, CORE)
    assert chosen.name == "tsc"
    assert why in chosen.note


@pytest.mark.usefixtures("perf_event")
def test_a_working_pmu_gives_cycles(fake_pmu, run_to_results):
    fake_pmu("works")
    results, finished = run_to_results("bench", LOOPS, "--runs", 3, "--message-bytes", 0)
    assert {(row.counter, row.counter_source) for row in results.benchmarks} == {("cycles", "perf")}
    assert all(row.median > 0 for row in results.benchmarks)
    assert "ticks" not in finished.stdout + finished.stderr


@pytest.mark.usefixtures("perf_event")
def test_events_are_split_into_passes_that_fit(fake_pmu):
    fake_pmu("works")
    names = ["cycles", "instructions", "CYCLES", "INSTRUCTIONS", "Cycles"]
    passes = events.passes_for(names, CORE)
    assert [[event.name for event in each.events] for each in passes] == [names[:3], names[3:]]


@pytest.mark.usefixtures("perf_event")
def test_software_events_count_what_happened(toy, run_to_results):
    touch_pages = """
        char *pages = mmap(0, 64 * getpagesize(), 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < 64; i++) pages[i * getpagesize()] = 1;
        munmap(pages, 64 * getpagesize());"""
    target = toy(prelude="#include <sys/mman.h>\n#include <unistd.h>", sign=touch_pages)
    names = "page-faults,context-switches"
    results, _ = run_to_results("bench", target, "--runs", 5, "--events", names)
    rows = {row.op: row.events for row in results.benchmarks}
    assert rows["sign"]["page-faults"].median == 64
    assert rows["verify"]["page-faults"].median == 0
    # Switches happen in the kernel, which is not counted: that is no measurement of zero.
    assert rows["sign"]["context-switches"].mean is None
    assert "never advanced" in rows["sign"]["context-switches"].reason


def test_libpfm4_encodes_a_models_own_event(monkeypatch):
    monkeypatch.setenv("LIBPFM_ENCODE_INACTIVE", "1")
    program = "from sigscope.measure.events import encode; print(encode('skl::INST_RETIRED:ANY_P'))"
    if machine.describe(CORE).architecture != "x86_64":
        pytest.skip("this libpfm4 has no x86 tables")
    kind, config = re.search(
        r"type=(\d+), config=(\d+)", run_program(sys.executable, "-c", program)
    ).groups()
    assert (int(kind), int(config) & 0xFFFF) == (4, 0xC0)  # PERF_TYPE_RAW


def test_an_unknown_event_is_named():
    with pytest.raises(SigscopeError, match="no-such-event"):
        events.encode("no-such-event")


def test_a_generic_event_names_the_pinned_cores_pmu_on_a_hybrid_cpu(monkeypatch, tmp_path):
    for name, kind, cpus in (("cpu_core", 4, "0-3,8"), ("cpu_atom", 10, "4-7")):
        folder = tmp_path / "bus/event_source/devices" / name
        folder.mkdir(parents=True)
        (folder / "type").write_text(f"{kind}\n")
        (folder / "cpus").write_text(f"{cpus}\n")
    monkeypatch.setattr(machine, "SYS", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)))
    (event,) = counters.hardware_counter("instructions").events
    assert event.encoding(8) == f"0:{4 << 32 | 1}:0:0"
    assert event.encoding(5) == f"0:{10 << 32 | 1}:0:0"
    assert counters.PerfEvent("page-faults", 1, 2).encoding(5) == "1:2:0:0"
    assert machine.describe(5).core_type == "cpu_atom"
    assert machine.choose_cpu(None) == 3


def test_callgrind_counts_loops_exactly(fake_pmu, run_to_results):
    need_tool("valgrind")
    fake_pmu(errno.ENOENT)
    results, _ = run_to_results("bench", LOOPS, "--counter", "instructions", "--message-bytes", 0)
    for row in results.benchmarks:
        assert (row.counter_source, row.median_ns) == ("callgrind", None)
        assert len(set(row.samples)) == 1
        assert row.mean == pytest.approx(INSTRUCTIONS[row.op], abs=10)


def test_the_generator_is_no_part_of_an_instruction_count(toy, fake_pmu, run_to_results):
    need_tool("valgrind")
    fake_pmu(errno.ENOENT)
    draw = "static unsigned char coins[1 << 14]; randombytes(coins, {});"
    few, many = toy("few", sign=draw.format(8)), toy("many", sign=draw.format("sizeof coins"))
    results, _ = run_to_results("compare", few, many, "--counter", "instructions", "--runs", 2)
    assert [row.ratio for row in results.comparisons] == [1, 1, 1]


def test_hardware_instructions_on_loops_of_known_length(run_to_results):
    if problem := counters.problem_with(counters.hardware_counter("instructions"), CORE):
        pytest.skip(problem)
    results, _ = run_to_results("bench", LOOPS, "--counter", "instructions", "--message-bytes", 0)
    for row in results.benchmarks:
        assert row.counter_source == "perf"
        assert row.median == pytest.approx(INSTRUCTIONS[row.op], rel=0.01)
