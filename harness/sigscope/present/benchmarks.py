"""What `bench` shows."""

from collections.abc import Iterator

from sigscope.model import units
from sigscope.model.results.figures import KernelWork
from sigscope.model.results.file import Benchmark, Results
from sigscope.present import breakdown, builds
from sigscope.present.cells import brief, decimal, whole
from sigscope.present.document import Datum, Doc, DocSection, Paragraph, Table, TableCell
from sigscope.present.doubts import disturbance_note, doubt_warnings
from sigscope.present.measurements import (
    MeasuredBuild,
    measured_builds,
    traded_size,
)

_NOTABLE_COUNT, _NOTABLE_SHARE = 0.05, 0.05
_ESTIMATES = (
    "Estimated cycles are a call's time times the core's clock, which is probed around it. "
    "Result files keep the ticks beside them."
)


def _span(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return "too few runs"
    if low == high:
        return units.whole(low)
    return f"{units.brief(low)} to {units.brief(high)}"


def _cells(row: Benchmark) -> list[TableCell]:
    return [
        row.op,
        decimal(row.mean) if row.mean and row.mean % 1 and row.mean < 100 else whole(row.mean),
        _span(row.mean_low, row.mean_high),
        whole(row.median),
        _span(row.q1, row.q3),
        brief(row.p95),
        *([] if row.median_ns is None else [Datum(units.duration(row.median_ns), row.median_ns)]),
        whole(row.stack_bytes),
        whole(row.heap_bytes),
    ]


def _events(rows: list[Benchmark]) -> Iterator[Paragraph]:
    for name, first in rows[0].events.items():
        counted = (row for row in rows if name in row.events)
        means = ", ".join(f"{row.op} {row.events[name].mean or 0:,.1f}" for row in counted)
        yield Paragraph(f"{name}: " + (f"not measured ({first.reason})" if first.reason else means))


def _model_error(row: Benchmark) -> Iterator[Paragraph]:
    if error := row.model_error:
        yield Paragraph(f"Cycles by {row.counter_source}. {error.in_words}")


def _memory_in_words(measured: MeasuredBuild) -> str:
    build, first = measured.build, measured.first_row
    listed = [f"{name} {units.whole(size)}" for name, size in builds.sizes(build).items()]
    traded = traded_size(builds.interface_of(build))
    lengths = next(filter(None, (row.lengths for row in measured.rows.values())), None)
    if traded and lengths and {lengths.least, lengths.most} != {build.sizes[traded]}:
        made = f"{lengths.most:,}"
        if lengths.least != lengths.most:
            made = f"{lengths.least:,} to {made} (mean {lengths.mean:,.1f})"
        bound = units.whole(build.sizes[traded])
        listed[list(build.sizes).index(traded)] = f"{traded.label} {made} of at most {bound}"
    listed.append(f"code {units.whole(build.code_bytes)}")
    shared = {"static data": first.static_bytes, "one-time heap": first.one_time_heap_bytes}
    return ", ".join([*listed, *(f"{name} {size:,}" for name, size in shared.items() if size)])


def _left_out(row: Benchmark) -> Iterator[str]:
    """The work of a call that its figure does not hold."""
    work = row.kernel or KernelWork()
    if row.is_exact:
        for name, count in (("system calls", work.system_calls), ("page faults", work.page_faults)):
            if count and count >= _NOTABLE_COUNT:
                yield f"{count:,.1f} {name}"
        if work.asked_sleep_ns:
            yield f"{units.duration(work.asked_sleep_ns)} of sleep"
    if work.share and work.share >= _NOTABLE_SHARE:
        yield f"{work.share:.0%} of its time, in the kernel"
    waited = work.waited_ns or 0
    if not row.is_exact and work.waits and waited > _NOTABLE_SHARE * (row.median_ns or 0):
        yield f"{units.duration(waited)} of waiting, on average"


def _caveats(rows: list[Benchmark]) -> Iterator[Paragraph]:
    for row in rows:
        if left_out := " and ".join(_left_out(row)):
            yield Paragraph(f"Not counted in {row.op}: {left_out}.", tone="warn")
    yield from disturbance_note(rows)
    yield from doubt_warnings(rows)


def _section(measured: MeasuredBuild) -> DocSection:
    build, rows = measured.build, list(measured.rows.values())
    listed = _memory_in_words(measured)
    about = f": {builds.conditions(build, len(rows[0].samples))}; bytes: {listed}"
    header = ["", f"mean {units.unit_of(rows[0].counter)}", "95% interval", "median", "quartiles"]
    header += ["95th pct", *["time"] * (rows[0].median_ns is not None), "stack B", "heap B"]
    table = Table("bench", "", header, [_cells(row) for row in rows])
    notes = [*_events(rows), *_model_error(rows[0]), *_caveats(rows)]
    return DocSection([Paragraph(about, lead=measured.title), table, *notes])


def document(results: Results) -> Doc:
    """Each target's figures, and its breakdown if it has one."""
    sections = [
        section
        for measured in measured_builds(results)
        for section in (_section(measured), breakdown.section(measured.rows.values()))
    ]
    if any(row.estimated_cycles for row in results.benchmarks):
        sections.append(DocSection([Paragraph(_ESTIMATES, role="note")]))
    return Doc(sections)
