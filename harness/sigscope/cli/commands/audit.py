import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from sigscope.audit.baseline import Baseline
from sigscope.audit.policy import AuditOptions, PowerOptions
from sigscope.audit.replay import Replay
from sigscope.audit.rule_use import fail_unused_rules
from sigscope.audit.run import ENGINES, run_tasks
from sigscope.audit.tasks import list_tasks
from sigscope.builders.compiler import find_compiler
from sigscope.builders.options import BuildOptions, check_option_names, require_runnable
from sigscope.cli import console
from sigscope.cli.audit_reports import ReportFiles, report_options, write_audit_figures
from sigscope.cli.cluster import Cluster, cluster_options
from sigscope.cli.options import (
    PositiveNumber,
    build_options,
    folder_option,
    json_option,
    measure_options,
    platform_option,
)
from sigscope.cli.power_options import check_power_options, power_options
from sigscope.cli.saving import result_outputs, saving
from sigscope.cli.shards import ShardChoice, shard_option
from sigscope.host.result_files import load_results
from sigscope.host.store import file_digest
from sigscope.model.errors import SigscopeError, suggestion
from sigscope.model.options import RunOptions
from sigscope.model.results.audit import Audit
from sigscope.model.status import Status, exit_status
from sigscope.platforms.recorder import Recorder
from sigscope.present.audits import documents
from sigscope.present.writers.text import printable
from sigscope.targets.resolve import resolve

_MOST_SEARCH = 10_000


def _engines(_ctx: click.Context, _param: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    names = [name.strip().lower() for text in texts for name in text.split(",") if name.strip()]
    for name in names or ([""] if texts else []):
        if name not in ENGINES:
            hint = " Use --matrix." if name == "matrix" else suggestion(name, ENGINES)
            raise click.BadParameter(f"{name!r} is not one of {', '.join(ENGINES)}.{hint}")
    return list(dict.fromkeys(names))


def _replay(_ctx: click.Context, _param: click.Parameter, text: str | None) -> Replay | None:
    try:
        return None if text is None else Replay.parse(text)
    except ValueError:
        raise click.BadParameter("copy it from a finding, as in my-scheme@sign.0.0.3.") from None


def _baseline(path: Path) -> Baseline:
    if not (rows := load_results(path).audits):
        raise SigscopeError(f"{path} holds no audit. Make one with `sigscope audit --json`.")
    return Baseline(rows)


def _announcing(rows: list[Audit]) -> Callable[[], None]:
    """A line for each new row, so that the log of a run that is killed still holds its findings."""
    said = 0
    titles: set[str] = set()

    def announce() -> None:
        nonlocal said
        for row in rows[said:]:
            cell = f" ({row.cell.compiler} {row.cell.level})" if row.cell else ""
            places = ", ".join(dict.fromkeys(each.place for each in row.findings[:3] if each.place))
            verdict = f"{row.verdict} at {places}" if places else row.verdict
            title = f"{row.target} {row.engine}{cell} {row.op}"
            back_end = f", {row.backend}" if title in titles and row.backend else ""
            titles.add(title)
            console.err.print(printable(f"{title}{back_end}: {verdict}"))
        said = len(rows)

    return announce


@click.command("audit")
@click.argument("words", metavar="TARGET...", nargs=-1, required=True)
@click.option(
    "--engine",
    "engines",
    multiple=True,
    metavar="NAME,...",
    callback=_engines,
    help="Any of taint, timing, residue, trace and power. [default: taint and timing; "
    "built-in targets add residue]",
)
@click.option("--matrix", is_flag=True, help="Repeat taint for each gcc and clang, at six levels.")
@click.option(
    "--baseline",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The result file of an earlier audit. Only findings that it lacks fail this one.",
)
@click.option(
    "--search",
    type=click.FloatRange(0, _MOST_SEARCH),
    default=1,
    metavar="FACTOR",
    help="Taint searches this many times as long for paths; 0 is not at all. [default: 1]",
)
@click.option(
    "--replay", metavar="INPUT", callback=_replay, help="Stop at the input that a finding names."
)
@click.option(
    "--resolution",
    type=PositiveNumber(),
    metavar="N",
    help="Timing is inconclusive unless it could have seen a leak of N ticks.",
)
@click.option(
    "--dudect",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="Also run this copy of dudect.h on the target.",
)
@power_options
@shard_option
@cluster_options
@json_option
@report_options
@folder_option("Write audit.json, every report and the plots here.")
@measure_options(
    runs="Keys for taint and residue, secrets for trace, or traces for power. [default: 3 keys, "
    "8 secrets, 50,000 traces]",
    budget="Time for each operation. [default: 10 for timing, and 180 for power without --runs]",
    counter=False,
)
@build_options
@platform_option
def command(
    words: tuple[str, ...],
    engines: list[str],
    matrix: bool,
    baseline: Path | None,
    search: float,
    replay: Replay | None,
    resolution: float | None,
    dudect: Path | None,
    power: PowerOptions,
    shard: ShardChoice | None,
    cluster: Cluster | None,
    json_path: Path | None,
    reports: ReportFiles,
    out: Path | None,
    measure: RunOptions,
    build: BuildOptions,
) -> Status:
    """Find where a scheme or a function leaks secrets through timing, or through power.

    A TARGET may also be FOLDER:FUNCTION, or a C file that defines sigscope_kernel().

    \b
    Exit status: 0 pass, 1 a leak, 2 an error, 3 inconclusive.

    \b
    Examples:
      sigscope audit ./my-signature --sarif audit.sarif
      sigscope audit 'biscuit-128f/*' --engine taint,residue
      sigscope audit ./my-signature --engine taint --matrix --shard 1/4 --json part-1.json
    """
    if (resolution or dudect) and engines and "timing" not in engines:
        raise click.UsageError("--resolution and --dudect need timing among the engines.")
    if math.isnan(search):
        raise click.BadParameter("give a number.", param_hint="--search")
    check_power_options(power, engines, build.core)
    targets = resolve(words)
    if replay:
        targets, engines = [each for each in targets if each.id == replay.target], ["taint"]
        if not targets:
            raise click.BadParameter(
                f"{replay.target} is not among the targets.", param_hint="--replay"
            )
    find_compiler(build.cc, build.core)
    if build.isa and not cluster:
        require_runnable(build.isa)
    for target in targets:
        check_option_names(target, build)
    options = AuditOptions(
        measure,
        resolution,
        dudect,
        search,
        _baseline(baseline) if baseline else None,
        replay,
        words,
        power,
    )
    tasks = list_tasks(
        targets, engines, build, matrix=matrix, timing_is_asked_for=bool(resolution or dudect)
    )
    for engine in dict.fromkeys(task.engine for task in tasks):
        ENGINES[engine].check(options)
    recorder, whole_job = Recorder(measure, build.core), not shard
    if shard:
        work = (
            [task.key for task in tasks],
            resolution,
            bool(dudect),
            search,
            (power.leakage, power.order),
            baseline and file_digest(baseline),
        )
        recorder.run.shard = shard.record(work, targets, build, measure)
        tasks = shard.select(tasks)
    outputs = result_outputs(json_path, out, "audit") + reports.outputs(whole_job=whole_job)
    outputs += ReportFiles.inside(out).outputs(whole_job=whole_job) if out else []
    results = recorder.results
    with saving(recorder, outputs, partial(documents.document, whole_job=whole_job)):
        if len(tasks) > 1:
            recorder.listeners.append(_announcing(results.audits))
        if cluster:
            cluster.run(recorder)
        else:
            run_tasks(tasks, options, recorder)
        recorder.run.partial = False
        if not replay:
            fail_unused_rules(results)
    if out:
        write_audit_figures(results, out)
    return exit_status(results, whole_job=whole_job)
