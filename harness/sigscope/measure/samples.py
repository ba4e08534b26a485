"""From the runner's readings to samples: less an empty call, and in estimated core cycles."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from sigscope.model.errors import UnsoundFigure
from sigscope.platforms.platform import Event

# The clocks are read a little apart, so wall and CPU time may differ by this much for no reason.
_CLOCK_SLACK_NS = 2_000
# A call has used other cores if its CPU time is this far above its length.
_PARALLEL_NS, _PARALLEL_SHARE = 100_000, 1.02
# A switch or an interrupt costs up to 50 µs of the call's CPU time, which a shorter call feels.
_SHORT_CALL_NS, _MOST_INTERRUPTION_NS = 500_000, 100_000
_IDLE_FACTOR = 1.5
_STEADY_CLOCK, _WILD_CLOCK = 1.02, 1.15


@dataclass
class Samples:
    """Of one target and operation, in one process. Each list has an item for each round."""

    counts: list[list[int]]
    """For each of the counter's events."""
    ns: list[int]
    output_bytes: list[int]
    page_faults: list[int]
    waits: list[int]
    waited_ns: list[int]
    cycles: list[int] = field(default_factory=list)
    """Estimated, if the clock was probed."""
    was_shared: list[bool] = field(default_factory=list)
    """Whether a busy SMT sibling was on the core."""
    retaken: int = 0
    corrected: int = 0
    unsteady_clock: int = 0
    unsound: int = 0


def was_interrupted_briefly(sample: Event) -> bool:
    """Long calls are interrupted more often, so to retake those would favour quick ones."""
    is_interrupted = sample["preemptions"] or sample["met_timer"]
    return bool(is_interrupted and not sample["waits"] and sample["cpu_ns"] < _SHORT_CALL_NS)


def took_a_shorter_path(retake: Event, first: Event) -> bool:
    """Whether it saved more than an interruption costs. A path that every n-th call takes does not
    come again with the seed, and is interrupted more often than the quick one."""
    return bool(first["cpu_ns"] - retake["cpu_ns"] > _MOST_INTERRUPTION_NS)


def clock_was_steady(sample: Event) -> bool:
    slower, faster = sorted(sample["clocks"])
    return bool(faster <= slower * _STEADY_CLOCK)


def clock_jumped(sample: Event) -> bool:
    slower, faster = sorted(sample["clocks"])
    return bool(faster >= slower * _WILD_CLOCK)


def _stood_idle(sample: Event) -> bool:
    """Waiting for its own threads or children, whose time is counted, is no idleness."""
    return bool(sample["ns"] > _IDLE_FACTOR * sample["cpu_ns"] and not sample["preemptions"])


def _waited_ns(samples: Sequence[Event]) -> list[int]:
    """The time that each call stood still of its own accord. In a call that was also switched out,
    some of it was another process's, so there the longest undisturbed wait bounds it."""
    lost = [max(0, each["ns"] - each["cpu_ns"]) if each["waits"] else 0 for each in samples]
    undisturbed = (
        ns
        for ns, each in zip(lost, samples, strict=True)
        if each["waits"] and not each["preemptions"]
    )
    longest = max(undisturbed, default=max(lost))
    return [min(ns, longest) for ns in lost]


def _net(samples: Sequence[Event], empties: Sequence[Event], key: str) -> list[int]:
    overhead = statistics.median_low(each[key] for each in empties)
    return [max(0, each[key] - overhead) for each in samples]


def _net_counts(samples: Sequence[Event], empties: Sequence[Event]) -> list[list[int]]:
    overheads = map(statistics.median_low, zip(*(each["counts"] for each in empties), strict=True))
    return [
        [max(0, each["counts"][index] - overhead) for each in samples]
        for index, overhead in enumerate(overheads)
    ]


def _add_cycles(
    net: Samples, samples: Sequence[Event], empties: Sequence[Event], by_ticks: bool
) -> None:
    """A call's length times the clock around it. Where ticks also ran while the call did not, or
    the counter is not ticks, its length is its CPU time."""
    ticks_per_ns = samples[-1]["ticks_per_ms"] / 1e6
    usual = statistics.median(clock for each in (*samples, *empties) for clock in each["clocks"])
    # Some sandboxes keep CPU time only to the scheduler's tick.
    has_cpu_time = statistics.median_low(each["cpu_ns"] for each in empties) > 0
    for sample, ticks, cpu_ns in zip(
        samples, net.counts[0], _net(samples, empties, "cpu_ns"), strict=True
    ):
        slower, faster = sorted(sample["clocks"])
        clock = (slower + faster) / 2
        if not clock_was_steady(sample):
            net.unsteady_clock += 1
            clock = min(max(usual, slower), faster)
        ns = ticks / ticks_per_ns if by_ticks else cpu_ns
        lost_the_cpu = has_cpu_time and ns > cpu_ns + _CLOCK_SLACK_NS
        ran_in_parallel = has_cpu_time and cpu_ns > ns * _PARALLEL_SHARE + _PARALLEL_NS
        net.corrected += lost_the_cpu and not sample["waits"]
        net.unsound += clock_jumped(sample) or (not has_cpu_time and sample["preemptions"] > 0)
        ns = cpu_ns if lost_the_cpu or ran_in_parallel else ns
        net.cycles.append(round(ns * ticks_per_ns * clock / 1e6))


def net_samples(samples: Sequence[Event], empties: Sequence[Event], *, by_ticks: bool) -> Samples:
    """Of one operation. `by_ticks` says that the counter is the time-stamp counter."""
    net = Samples(
        counts=_net_counts(samples, empties),
        ns=_net(samples, empties, "ns"),
        output_bytes=[each["output_bytes"] for each in samples],
        page_faults=[each["page_faults"] for each in samples],
        waits=[each["waits"] if _stood_idle(each) else 0 for each in samples],
        waited_ns=_waited_ns(samples),
        retaken=sum("retaken" in each for each in samples),
    )
    if samples[-1]["ticks_per_ms"]:
        _add_cycles(net, samples, empties, by_ticks)
    return net


def require_sound(op: str, batches: Sequence[Samples]) -> None:
    unsound, total = sum(each.unsound for each in batches), sum(len(each.ns) for each in batches)
    if unsound > max(2, total / 2):
        raise UnsoundFigure(
            f"no sound figure for {op}: in {unsound} of {total} calls the core's clock jumped, or "
            "the call lost the CPU for a time that this kernel does not tell. Use an idle machine, "
            "or --counter instructions."
        )
