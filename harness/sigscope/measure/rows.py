"""What a benchmark says of one operation, from the samples of all its processes."""

import statistics
from collections.abc import Iterable, Sequence
from typing import Any

from sigscope.host import cpu
from sigscope.measure.memory import produced_length
from sigscope.measure.player import Contestant, Readings
from sigscope.measure.samples import Samples, require_sound
from sigscope.measure.siblings import excess_of_shared_calls
from sigscope.model import stats
from sigscope.model.interface import Operation
from sigscope.model.results.figures import Disturbances, Figures, KernelWork, Lengths
from sigscope.model.results.file import Benchmark, EventCount
from sigscope.platforms import counters
from sigscope.platforms.counters import Counter
from sigscope.platforms.recorder import Origin


def _joined(batches: Iterable[Sequence[int]]) -> list[int]:
    return [value for batch in batches for value in batch]


def _figures(batches: Sequence[Sequence[int]]) -> dict[str, Any]:
    return {
        **stats.summarize(batches),
        "samples": _joined(batches),
        "batches": list(map(len, batches)),
    }


def _mean_count(batches: Sequence[Samples], event: int) -> float:
    return statistics.fmean(_joined(each.counts[event] for each in batches))


def _kernel_work(batches: Sequence[Samples], counter: Counter) -> KernelWork:
    faults = _joined(each.page_faults for each in batches)
    work = KernelWork(waits=statistics.fmean(_joined(each.waits for each in batches)))
    work.waited_ns = statistics.fmean(_joined(each.waited_ns for each in batches))
    # A tool's own faults come as it meets new code, so they leave the median alone.
    work.page_faults = statistics.median(faults) if counter.is_tool else statistics.fmean(faults)
    if counter.name == "cycles":
        with_kernel = statistics.fmean(_joined(each.cycles for each in batches) or [0])
        work.share = max(0, 1 - _mean_count(batches, 0) / with_kernel) if with_kernel else None
    return work


def _add_unseen_work(
    row: Benchmark, work: KernelWork, recorded: Sequence[Samples], seconds: float
) -> None:
    """What a count of instructions leaves out."""
    work.quickest_ns = seconds * 1e9
    if not recorded:
        return
    row.string_bytes = _mean_count(recorded, counters.RECORDED_STRING_BYTES)
    work.system_calls = _mean_count(recorded, counters.RECORDED_SYSTEM_CALLS)
    work.asked_bytes = _mean_count(recorded, counters.RECORDED_KERNEL_BYTES)
    work.asked_sleep_ns = _mean_count(recorded, counters.RECORDED_SLEEP_NS)
    work.system_ns = _mean_count(recorded, counters.RECORDED_KERNEL_NS)


def _allow_for_siblings(row: Benchmark) -> None:
    """A call that shared its core took up to twice as long, so the true mean may be lower."""
    for figures in filter(None, (row, row.estimated_cycles)):
        if figures.mean_low is not None:
            figures.mean_low /= 1 + row.share_on_shared_core


def _add_lengths(row: Benchmark, contestant: Contestant, op: Operation, sizes: list[int]) -> None:
    artifact, message_bytes = contestant.artifact, contestant.options.message_bytes
    for name in op.resized[:1]:
        if key := artifact.interface.buffers[name].length_key:
            length_of = {
                size: produced_length(artifact, name, size, message_bytes) for size in set(sizes)
            }
            lengths = [length_of[size] for size in sizes]
            row.lengths = Lengths(
                least=min(lengths), mean=statistics.fmean(lengths), most=max(lengths)
            )
            setattr(row, key, max(row.lengths.most, contestant.trial.lengths[name]))


def benchmark_of(
    contestant: Contestant, op: Operation, readings: Readings, counter: Counter, origin: Origin
) -> Benchmark:
    """Raises UnsoundFigure."""
    batches, trial = readings.of(op.name), contestant.trial
    work = _kernel_work(batches, counter)
    row = Benchmark(
        **origin,
        **_figures(readings.counts(op.name)),
        target=contestant.artifact.target.id,
        op=op.name,
        counter=counter.name,
        counter_source=counter.source,
        kernel=work,
        memory_runs=trial.rounds,
        stack_bytes=trial.stack_bytes[op.name],
        heap_bytes=trial.heap_bytes[op.name],
        static_bytes=contestant.artifact.static_bytes,
        one_time_heap_bytes=trial.one_time_heap_bytes,
    )
    if not counter.is_tool:
        row.median_ns = statistics.median(_joined(each.ns for each in batches))
    if counter.is_exact:
        recorded = batches if counter.source == "recorder" else contestant.recorded.of(op.name)
        _add_unseen_work(row, work, recorded, trial.seconds[op.name])
    if counter.source == "tsc":
        if not cpu.is_assumed_quiet():
            require_sound(op.name, batches)
        row.estimated_cycles = Figures(**_figures([each.cycles for each in batches]))
    if counter.probes_clock:
        was_shared = [shared for each in batches for shared in each.was_shared]
        row.disturbances = Disturbances(
            retaken=sum(each.retaken for each in batches),
            corrected=sum(each.corrected for each in batches),
            shared_core=sum(was_shared),
            shared_core_excess=excess_of_shared_calls(row.headline.samples, was_shared),
            unsteady_clock=sum(each.unsteady_clock for each in batches),
            unchecked=cpu.is_assumed_quiet(),
        )
        _allow_for_siblings(row)
    _add_lengths(row, contestant, op, _joined(each.output_bytes for each in batches))
    return row


def event_counts(counter: Counter, readings: Readings, op: str) -> dict[str, EventCount]:
    counted = {}
    for index, event in enumerate(counter.events):
        samples = _joined(readings.counts(op, index))
        if index in readings.advanced:
            mean, median = statistics.fmean(samples), statistics.median(samples)
            counted[event.name] = EventCount(mean=mean, median=median, samples=samples)
        else:
            reason = "it never advanced: it did not occur, or is not counted in user space"
            counted[event.name] = EventCount(reason=reason)
    return counted
