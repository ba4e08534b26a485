"""Finds the benchmarks to compare: by measuring two targets, or in two result files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sigscope.builders.options import BuildOptions
from sigscope.host import cpu, notices
from sigscope.host.result_files import load_results
from sigscope.measure.bench import Bench
from sigscope.measure.emulated import EmulatedBench
from sigscope.measure.profile import add_stacks
from sigscope.model import units
from sigscope.model.cores import Core
from sigscope.model.errors import SigscopeError
from sigscope.model.gate import (
    JUDGED_RUNS,
    LEAST_RUNS,
    SHARED_BYTES,
    GateLimits,
    judge_bytes,
    judge_time,
)
from sigscope.model.likeness import differences
from sigscope.model.options import RunOptions
from sigscope.model.ratio import Pair, headlines, ratio_of
from sigscope.model.results.comparison import Comparison
from sigscope.model.results.file import Benchmark, Failure, Results, Run
from sigscope.model.results.merge import what_is_missing
from sigscope.platforms.recorder import Recorder
from sigscope.targets.target import Target

PROCESSES = 10
MOST_RUNS = 1000
DEFAULT_BUDGET_SECONDS = 5


def _pair(
    results: Results, rows: tuple[Benchmark, Benchmark], limits: GateLimits, *, paired: bool
) -> Pair:
    a, b = headlines(*rows)
    # Pairing drops the rounds that A lacks, and with them a rare path of B's.
    paired &= len(a.samples) >= min(len(b.samples), JUDGED_RUNS)
    pair = Pair(a, b, Comparison.of(a, b, ratio_of(a, b, paired=paired)))
    if limits.slower is not None:
        judge_time(pair, limits.slower)
    builds = results.build_of(a), results.build_of(b)
    sizes = [judge_bytes(pair, builds, kind, allowed) for kind, allowed in limits.larger.items()]
    judged = {(row.b, row.counter) for row in results.comparisons if row.counter in SHARED_BYTES}
    results.comparisons += [pair.comparison, *(r for r in sizes if (r.b, r.counter) not in judged)]
    return pair


def _bench(
    recorder: Recorder, measure: RunOptions, core: Core | None, limits: GateLimits
) -> Bench | EmulatedBench:
    """The default budget gives way to the runs that a gate needs."""
    is_open_ended = measure.runs is None and measure.budget is None
    if core:
        return EmulatedBench(recorder, measure, core, is_gate=bool(limits) and is_open_ended)
    least_runs = LEAST_RUNS if is_open_ended and limits.slower is not None else 1
    return Bench(
        recorder,
        measure.with_default_budget(DEFAULT_BUDGET_SECONDS),
        default_runs=MOST_RUNS,
        least_runs=least_runs,
        gates_memory=bool(limits.larger) and measure.budget is None,
    )


def measure_pairs(
    sides: Sequence[tuple[Target, Target]],
    recorder: Recorder,
    measure: RunOptions,
    build: BuildOptions,
    limits: GateLimits,
    *,
    by_function: bool = False,
) -> list[Pair]:
    """Each two targets in turn. They give no pairs if either failed; the results then say how."""
    bench = _bench(recorder, measure, build.core, limits)
    targets = list({each.id: each for both in sides for each in both}.values())
    built = {artifact.target.id: artifact for artifact in bench.build(targets, build)}
    pairs: list[Pair] = []
    for ids in ([each.id for each in both] for both in sides):
        if not built.keys() >= set(ids):
            continue
        first, second = ([op.name for op in built[each].interface.main_operations] for each in ids)
        if first != second:
            raise SigscopeError(
                f"{ids[0]} has {', '.join(first)}, and {ids[1]} has {', '.join(second)}. "
                "Compare two targets of one kind."
            )
        if len(measured := bench.measure([built[each] for each in ids], PROCESSES)) < len(ids):
            continue
        for each in measured if by_function else ():
            add_stacks(recorder, each, measure)
        a, b = (each.rows for each in measured)
        pairs += (_pair(recorder.results, (a[op], b[op]), limits, paired=True) for op in a)
    return pairs


def _latest_rows(results: Results, path: Path) -> dict[tuple[str, str], Benchmark]:
    rows: dict[tuple[str, str], Benchmark] = {}
    for row in (each for each in results.benchmarks if not each.tables_only):
        if rows.setdefault((row.target, row.op), row).build != row.build:
            raise SigscopeError(
                f"{path} holds several builds of {row.target}, so it is unclear which to compare. "
                "Name the files that were merged into it."
            )
        rows[row.target, row.op] = row
    if not rows and not results.failures:
        raise SigscopeError(f"{path} holds no benchmarks. Make it with `sigscope bench --json`.")
    return rows


def _targets_of(results: Results) -> list[str]:
    """Those that failed too, so that no other target is taken for one of them."""
    failed = [row.target for row in results.failures]
    return list(dict.fromkeys([row.target for row in results.benchmarks] + failed))


def _lacking_a_baseline(old: Results, path: Path) -> Iterator[Failure]:
    for row in old.failures:
        detail = f"{path} has no figure to compare with: {row.detail}"
        yield row.model_copy(update={"kind": "missing", "detail": detail})


def _require_alike(a: Benchmark, b: Benchmark, lengths: Sequence[int | None]) -> None:
    sources = {a.counter_source, b.counter_source} - {None}
    if a.counter != b.counter or len(sources) > 1:
        first, second = (
            f"{units.unit_of(row.counter)} ({row.counter_source or row.counter})" for row in (a, b)
        )
        raise SigscopeError(
            f"the files have unlike counters: {first} and {second}. "
            "Measure both with the same --counter."
        )
    if len(set(lengths) - {None}) > 1:
        raise SigscopeError(
            f"the files have messages of {lengths[0]} and {lengths[1]} "
            "bytes. Measure both with the same --message-bytes."
        )


def _require_checked(row: Benchmark, path: Path) -> None:
    if row.is_unchecked and not cpu.is_assumed_quiet():
        raise SigscopeError(
            f"{path} was measured with SIGSCOPE_ASSUME_CORE=quiet, so no gate can trust its "
            "times. Measure it again without that variable."
        )


def file_pairs(paths: tuple[Path, Path], limits: GateLimits) -> tuple[Results, list[Pair]]:
    """Targets pair by id, unless each file has just one.

    Any limit makes it a gate, which cannot pass a figure that the second file lacks. Whatever the
    second file records as failed stays so.
    """
    old, new = map(load_results, paths)
    old_rows, new_rows = _latest_rows(old, paths[0]), _latest_rows(new, paths[1])
    old_ids, new_ids = _targets_of(old), _targets_of(new)
    alone = len(old_ids) == len(new_ids) == 1
    results = Results(
        machines=old.machines | new.machines,
        builds=old.builds | new.builds,
        runs=old.runs | new.runs,
        failures=[*new.failures, *_lacking_a_baseline(old, paths[0])],
        audits=[row for row in new.audits if row.verdict != "pass"],
        checks=[row for row in new.checks if row.verdict in ("fail", "not-run")],
        comparisons=[row for row in new.comparisons if row.verdict not in (None, "pass")],
    )
    for row in results.failures:
        notices.log.error(f"{row.target}: {row.detail}")
    if others := len(results.audits) + len(results.checks) + len(results.comparisons):
        notices.log.error(f"{paths[1]} records {others} audits, checks or gates that did not pass.")
    for sentence in what_is_missing(results):
        notices.log.warning(sentence)
    pairs, missing = [], []
    for (target, op), a in old_rows.items():
        b = new_rows.get((new_ids[0] if alone else target, op))
        if b is None:
            missing.append(a)
            continue
        runs = (old.runs.get(a.run or "", Run()), new.runs.get(b.run or "", Run()))
        _require_alike(a, b, (old.message_bytes_of(a), new.message_bytes_of(b)))
        _check_conditions(differences(old, a, new, b), is_gate=bool(limits), is_exact=a.is_exact)
        if limits.slower is not None:
            _require_checked(a, paths[0])
            _require_checked(b, paths[1])
        results.benchmarks += [a, b]
        paired = a.is_exact and runs[0].seed == runs[1].seed
        pairs.append(_pair(results, (a, b), limits, paired=paired))
    if not pairs and not results.failures:
        raise SigscopeError(
            f"the files share no target: {paths[0]} has {', '.join(old_ids[:3])}, and "
            f"{paths[1]} has {', '.join(new_ids[:3])}. Measure the same targets, or one in each."
        )
    if missing:
        named = ", ".join(f"{row.target} {row.op}" for row in missing)
        notices.log.warning(f"{paths[1]} has no figure for: {named}.")
    if limits:
        detail = f"{paths[1]} has no figure for it"
        results.failures += (
            Failure(target=row.target, kind="missing", activity=row.op, detail=detail)
            for row in missing
        )
    return results, pairs


def _check_conditions(unlike: list[str], *, is_gate: bool, is_exact: bool) -> None:
    if unlike and is_gate:
        raise SigscopeError(
            f"the files differ in {'; '.join(unlike)}. A gate would blame the code for that. "
            "Measure the baseline again as B was, or compare the two targets themselves."
        )
    if unlike:
        notices.log.warning(f"besides the code, the files differ in {'; '.join(unlike)}.")
    if not is_exact:
        notices.log.warning(
            "these runs were not interleaved, so the intervals miss any drift of the machine "
            "between them. Compare the targets themselves, or use --counter instructions."
        )
