"""That a figure depends on its target alone, and holds all of its work."""

import fcntl
import json
import os
import struct
import subprocess

import pytest

from sigscope.measure.samples import (
    net_samples,
    require_sound,
    took_a_shorter_path,
    was_interrupted_briefly,
)
from sigscope.measure.siblings import SiblingWatch, excess_of_shared_calls
from sigscope.model.errors import UnsoundFigure
from sigscope.model.ratio import ratio_of
from sigscope.model.results.file import Benchmark, Failure
from support import PROJECT, TOY, results_of, run_to_results, sigscope

HEADERS = "#include <pthread.h>\n#include <sys/wait.h>\n#include <time.h>\n#include <unistd.h>\n"
# It uses 3 ms of CPU time, however fast or busy the machine.
BURN = """static void *burn(void *unused) {
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 3000000);
    return unused;
}"""
# Each key that is made allows one signature.
ONE_TIME = """static unsigned long unused[1 << 16];
static unsigned long *slot(const unsigned char *sk) { return &unused[sk[0] << 8 | sk[1]]; }
static void give(const unsigned char *sk) { ++*slot(sk); }
static int take(const unsigned char *sk) { return *slot(sk) ? (*slot(sk))-- : 0; }"""


def reading(ns, cpu_ns=None, preemptions=0, clocks=(1.5, 1.5)):
    """Of a call at 2 ticks to the nanosecond. Reading CPU time costs 400 ns."""
    return {
        "counts": [2 * ns],
        "ns": ns,
        "cpu_ns": 400 + ns if cpu_ns is None else cpu_ns,
        "preemptions": preemptions,
        "met_timer": 0,
        "waits": 0,
        "page_faults": 0,
        "output_bytes": 0,
        "clocks": [clock * 1e6 for clock in clocks],
        "ticks_per_ms": 2e6,
    }


def test_cycles_follow_the_clock_and_leave_out_time_that_others_had():
    calls = [
        reading(10**6),
        reading(5 * 10**6, cpu_ns=10**6 + 400, preemptions=1),
        reading(15 * 10**5, clocks=(1, 1)),
        reading(10**6, clocks=(1.4, 1.5)),
        reading(5 * 10**5, cpu_ns=10**6 + 400),
    ]
    net = net_samples(calls, [reading(0)], by_ticks=True)
    assert net.cycles == [3_000_000] * 5
    assert (net.counts[0][1], net.corrected, net.unsteady_clock) == (10**7, 1, 1)


def test_a_wait_is_told_from_time_that_others_had():
    calls = [
        reading(9000, cpu_ns=1000, preemptions=1),
        reading(1200, cpu_ns=1000) | {"waits": 1},
        reading(9000, cpu_ns=1000, preemptions=1) | {"waits": 1},
    ]
    assert net_samples(calls, [reading(0)], by_ticks=True).waited_ns == [0, 200, 200]
    assert net_samples(calls[::2], [reading(0)], by_ticks=True).waited_ns == [0, 8000]


def test_only_short_calls_are_retaken():
    short, long = reading(10**6, 900, preemptions=1), reading(10**7, 10**6, preemptions=1)
    assert list(map(was_interrupted_briefly, [short, long, reading(500)])) == [True, False, False]


def test_short_calls_wait_for_a_hosts_timer_to_pass(tmp_path):
    runner, program = PROJECT / "harness/runner", tmp_path / "fake_timer"
    sources = PROJECT / "tests/harness/fake_timer.c", runner / "modes/bench/timer.c"
    subprocess.run(["cc", "-O1", f"-I{runner}/core", *sources, "-o", program], check=True)

    def hits_and_wait(period_ns, call_ns):
        return tuple(
            map(int, subprocess.check_output([program, *map(str, (period_ns, call_ns))]).split())
        )

    # This timer drifts against the clock, by 20 parts in a million.
    assert [hits_and_wait(1_000_020, ns)[0] for ns in (30_000, 240_000)] == [0, 0]
    assert hits_and_wait(1_000_020, 600_000)[1] == 0
    hits, wait = hits_and_wait(700_000, 30_000)
    assert hits > 30
    assert wait == 0


def test_a_retake_may_save_an_interruption_but_not_a_slow_path():
    firsts = reading(55_000), reading(400_000)
    assert [took_a_shorter_path(reading(30_000), each) for each in firsts] == [False, True]


def test_a_busy_sibling_shows_against_the_best_probes_and_is_waited_for():
    watch = SiblingWatch(patience_seconds=60)
    watch.learn([{"widths": [100, 50], "clocks": [2, 1]}] * 20)
    watch.learn({"widths": [100, width], "clocks": [2, 2]} for width in (30, 101, 104, *[190] * 20))
    assert [watch.was_shared({"widths": each}) for each in ([105, 100], [100, 170])] == [
        False,
        True,
    ]
    probes = iter([180, 170, 100, 200])
    watch.await_idle(lambda: {"widths": [next(probes)]})
    assert list(probes) == [200]
    alone, shared = {"widths": [100, 100]}, {"widths": [100, 170]}
    assert watch.is_worth(1, [alone, shared])
    assert not watch.is_worth(1, [alone] * 50 + [shared])
    watch.spend(60)
    assert not watch.is_worth(1, [alone, shared])


def test_a_ratio_from_a_shared_core_is_not_given_with_confidence():
    def side(cost, shared):
        fields = {"target": "x", "op": "sign", "counter": "cycles", "median": cost, "mean": cost}
        return Benchmark(
            **fields, samples=[cost] * 20, batches=[2] * 10, disturbances={"shared_core": shared}
        )

    assert ratio_of(side(1000, 0), side(390, 0)).low == pytest.approx(0.39 / 1.005)
    assert ratio_of(side(1000, 20), side(390, 20)).low < 0.26
    assert ratio_of(side(1000, 20), side(1000, 20)).high == 1.005


def stored(path, **disturbances):
    row = {"target": "biscuit-128f/hypercube", "op": "sign", "counter": "cycles", "stack_bytes": 8}
    row |= {"median": 10**6, "mean": 10**6, "samples": [10**6] * 100, "batches": [20] * 5}
    path.write_text(json.dumps({"format": 1, "benchmarks": [row | {"disturbances": disturbances}]}))
    return path


@pytest.mark.parametrize(
    ("alone", "shared", "excess"),
    [
        ([100] * 16, [150] * 4, 0.1),
        ([100] * 14, [100] * 5 + [220], 0.06),
        ([100] * 20, [], 0),
        ([100, 300] * 8, [100, 300, 300, 300], 0),  # A rejection loop varies that much by itself.
    ],
)
def test_what_shared_calls_add_to_the_mean_is_told_from_chance(alone, shared, excess):
    was_shared = [False] * len(alone) + [True] * len(shared)
    assert excess_of_shared_calls(alone + shared, was_shared) == pytest.approx(excess)


@pytest.mark.parametrize(
    ("shared", "excess", "status"),
    [(50, 0.02, 0), (5, 0.021, 3), pytest.param(51, 0, 3, marks=pytest.mark.slow)],
)
def test_a_shared_core_gives_no_sound_time(tmp_path, shared, excess, status):
    clean = stored(tmp_path / "clean.json")
    path = stored(tmp_path / "b.json", shared_core=shared, shared_core_excess=excess)
    for command, expected in (
        (("merge", path, "--out", tmp_path / "all.json"), status),
        (("compare", clean, path), status),
        (("compare", path, clean, "--fail-if-slower", "3%"), status),
        (("compare", clean, path, "--fail-if-larger", "stack=0%"), 0),
        (("tables", path), 0),
        (("show", path), 0),
    ):
        assert ("No sound time" in sigscope(*command, status=expected).stdout) == bool(status)


def test_a_result_of_an_assumed_quiet_core_is_not_taken_for_a_checked_one(tmp_path):
    results, finished = run_to_results("bench", TOY, "--runs", 2)
    assert all(row.disturbances.unchecked for row in results.benchmarks)
    assert "Unchecked: SIGSCOPE_ASSUME_CORE" in finished.stdout
    path, unset = stored(tmp_path / "a.json", unchecked=True), {"SIGSCOPE_ASSUME_CORE": ""}
    for command in (("show", path), ("tables", path), ("compare", path, path)):
        assert "Unchecked" in sigscope(*command, env=unset).stdout
    sigscope("report", path, "--out", tmp_path / "page.html", env=unset)
    assert "Times on this machine" in (tmp_path / "page.html").read_text()
    gate = sigscope("compare", path, path, "--fail-if-slower", "3%", env=unset, status=2)
    assert "no gate can trust" in gate.stderr


@pytest.mark.parametrize(
    ("call", "empty"),
    [
        (reading(10**6, clocks=(1, 1.5)), reading(0)),
        (reading(10**7, cpu_ns=0, preemptions=1), reading(0, cpu_ns=0)),
    ],
)
def test_a_wild_clock_or_an_unknown_loss_gives_no_figure(call, empty):
    with pytest.raises(UnsoundFigure, match="10 of 10"):
        require_sound("sign", [net_samples([call] * 10, [empty], by_ticks=True)])
    assert Failure(target="x", kind="disturbed", detail="").verdict == "inconclusive"


@pytest.mark.slow
def test_threads_and_children_are_counted_and_sleep_is_not(toy):
    target = toy(
        prelude=HEADERS + BURN,
        keygen="burn(0); usleep(20000);",
        sign="pthread_t t; pthread_create(&t, 0, burn, 0); burn(0); pthread_join(t, 0);",
        verify="if (!fork()) burn(0), _exit(0); burn(0); wait(0);",
    )
    rows = results_of("bench", target, "--counter", "tsc", "--runs", 6).benchmarks
    alone, *doubled = (row.estimated_cycles.median for row in rows)
    assert all(1.5 * alone < each < 3 * alone for each in doubled)
    assert rows[0].kernel.waited_ns > 19e6


@pytest.mark.slow
def test_time_off_the_cpu_does_not_cut_the_warm_up_short(toy):
    cold = """static int calls; static volatile char pages[4 << 20];
        if (calls < 32) { usleep(calls ? 0 : 110000);
            for (int i = 0; i < 32; i++) pages[(calls * 32 + i) << 12] = 1; }
        calls++;"""
    rows = results_of("bench", toy(prelude=HEADERS, sign=cold), "--runs", 2).benchmarks
    assert rows[1].kernel.page_faults < 8


def test_a_child_that_is_left_running_is_refused(toy):
    target = toy(prelude=HEADERS, sign="static int once; if (!once++ && !fork()) pause();")
    (failure,) = results_of("bench", target, "--counter", "tsc", status=2).failures
    assert "does not wait" in failure.detail


def test_each_target_has_its_own_process_and_no_key_signs_twice(toy, tmp_path):
    log = f"""if (!take(sk)) abort();
        FILE *log = fopen("{tmp_path}/%s", "a"); int pid = getpid();
        fwrite(&pid, 4, 1, log); fwrite(sk, 8, 1, log); fclose(log);"""
    targets = (
        toy(name, prelude=HEADERS + ONE_TIME, keygen="give(sk);", sign=log % f"{name}.log")
        for name in "ab"
    )
    results_of("bench", *targets, "--runs", 10)
    first, second = (
        list(struct.iter_unpack("=iQ", (tmp_path / f"{n}.log").read_bytes())) for n in "ab"
    )
    assert not {pid for pid, _ in first} & {pid for pid, _ in second}
    assert len(first) > 10


def test_timing_starts_once_the_heap_has_settled(toy):
    grows = """static int calls;
        if (calls++ < 12) asm("" :: "r"(memset(malloc(1 << 16), 1, 1 << 16)) : "memory");"""
    sign = results_of("bench", toy(sign=grows), "--counter", "tsc", "--runs", 10).benchmarks[1]
    assert sign.kernel.page_faults < 1


def test_a_core_that_another_sigscope_holds_is_left_alone():
    cores = sorted(os.sched_getaffinity(0))
    held = os.open(f"/sys/devices/system/cpu/cpu{cores[-1]}", os.O_RDONLY)
    try:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pytest.skip("another command is measuring on the last core")
        (run,) = results_of("bench", TOY, "--runs", 1).runs.values()
    finally:
        os.close(held)
    # Other tests may hold the other cores.
    assert run.pinned_cpu != cores[-1] or any("another sigscope" in each for each in run.warnings)
