"""From samples back to instructions, source lines and functions."""

import functools
import itertools
import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from sigscope.audit.power.callers import Spot, latest_calls, stacks
from sigscope.audit.power.moments import PairSums, TTest
from sigscope.audit.power.source import PathsPart, TraceLayout, TraceSource
from sigscope.audit.power.writes import PLACES
from sigscope.builders.locations import finding_at, function_at
from sigscope.model.results.audit import Finding
from sigscope.model.results.audit_power import PowerStretch

_STRETCHES = 400
_NAMED_POINTS = 61
_MOST_PAIRS = 20_000


def instruction_text(source: TraceLayout, address: int) -> str:
    instruction = source.listing[address]
    return f"{instruction.mnemonic} {instruction.operands}".strip()


def _address(source: TraceLayout, sample: int) -> int:
    return int(source.points["address"][sample % len(source.points)])


def _described(source: TraceLayout, sample: int) -> str:
    model, point = divmod(sample, len(source.points))
    what = "the weight of" if source.models[model] == "weight" else "the distance on"
    place = PLACES[source.points["place"][point]]
    return f"{what} {place} at `{instruction_text(source, _address(source, sample))}`"


def _spot(source: TraceLayout, sample: int) -> Spot:
    return sample % len(source.points), _address(source, sample)


def _one_for_each_line(source: TraceLayout, leaks: list[tuple[int, float, str]]) -> list[Finding]:
    """Each leak is a sample, its t and its words. A line keeps its first place and largest t."""
    frames = stacks(source, (_spot(source, sample) for sample, _, _ in leaks))
    best: dict[object, tuple[float, Finding]] = {}
    for sample, t, words in leaks:
        finding = finding_at("power", frames[_spot(source, sample)], f"{words}, t = {t:,.1f}")
        line = finding.place if finding.file else finding.function
        if line not in best or t > best[line][0]:
            best[line] = t, finding
    return [finding for _, finding in best.values()]


def sites_of(source: TraceLayout, samples: NDArray[np.intp]) -> NDArray[np.uint64]:
    """An instruction of memcpy is another leak for each of its callers."""
    points = samples % len(source.points)
    addresses = source.points["address"][points].astype(np.uint64)
    return np.asarray(addresses << 32 | latest_calls(source, points), np.uint64)


def first_order_findings(source: TraceLayout, test: TTest, threshold: float) -> list[Finding]:
    """In the order in which they ran, since the first is often the cause of the others."""
    samples = np.flatnonzero(test.t > threshold)
    points, sites = samples % len(source.points), sites_of(source, samples)
    by_t, by_time = np.argsort(-test.t[samples], kind="stable"), np.argsort(points, kind="stable")
    strongest = samples[by_t][np.unique(sites[by_t], return_index=True)[1]]
    order = np.argsort(np.unique(sites[by_time], return_index=True)[1])
    leaks = [
        (sample, float(test.t[sample]), _described(source, sample))
        for sample in map(int, strongest[order])
    ]
    return _one_for_each_line(source, leaks)


def second_order_findings(
    source: TraceLayout, sums: PairSums, test: TTest, threshold: float
) -> list[Finding]:
    """Each is at the later instruction of a pair."""
    leaking = np.flatnonzero(test.t > threshold)
    strongest: dict[int, tuple[float, int, int]] = {}
    for variable in leaking[np.argsort(-test.t[leaking])[:_MOST_PAIRS]]:
        first, second = sorted(sums.pair(variable), key=lambda each: each % len(source.points))
        strongest.setdefault(_address(source, second), (float(test.t[variable]), first, second))
    frames = stacks(source, (_spot(source, first) for _, first, _ in strongest.values()))
    leaks = []
    for _, (t, first, second) in sorted(strongest.items()):
        place = finding_at("power", frames[_spot(source, first)]).place
        partner = f"{_described(source, first)} ({place})"
        leaks.append((second, t, f"second order, {_described(source, second)} with {partner}"))
    return _one_for_each_line(source, leaks)


def parting_finding(source: TraceLayout, parting: PathsPart) -> Finding:
    numbers, number = source.points["instruction"], parting.instruction - source.first_instruction
    is_in_window = len(numbers) and 0 <= number <= numbers[-1]
    point = int(np.searchsorted(numbers, number, "right")) - 1 if is_in_window else -1
    (frames,) = stacks(source, [(point, parting.address)]).values()
    words = instruction_text(source, parting.address)
    return finding_at("power", frames, f"the traces are unequal, as their paths part at `{words}`")


def _function_name(source: TraceLayout, address: int) -> str | None:
    name = function_at(source.policy.artifact.path, address)
    return "(sigscope)" if re.fullmatch(r"call_\d+|sigscope_call", name or "") else name


def stretches(source: TraceSource, test: TTest) -> list[PowerStretch]:
    """The window's share of the figure."""
    points = source.points
    length = -(-source.total_instructions // _STRETCHES)
    starts = np.flatnonzero(np.diff(points["instruction"].astype(np.int64) // length, prepend=-1))
    t = test.t.reshape(len(source.models), len(points))
    function_of = functools.cache(functools.partial(_function_name, source))
    found = []
    for start, end in itertools.pairwise([*starts, len(points)]):
        some = points["address"][start : end : max((end - start) // _NAMED_POINTS, 1)]
        functions = Counter(map(function_of, some.tolist()))
        largest = (round(float(each), 2) for each in t[:, start:end].max(1))
        found.append(
            PowerStretch(
                start=source.first_instruction + int(points["instruction"][start]),
                function=functions.most_common(1)[0][0],
                t=dict(zip(source.models, largest, strict=True)),
            )
        )
    return found
