"""Where the time of each operation goes, and how far it is from the Keccak floor."""

import math
import statistics
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from sigscope.builders.artifact import Artifact
from sigscope.measure.bench import Bench, Measured
from sigscope.model.case import honest_use
from sigscope.model.errors import SigscopeError
from sigscope.model.results.audit import Frame
from sigscope.model.results.breakdown import PARTS, Breakdown, Floor, FunctionShare, Part
from sigscope.platforms import counters
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.native import NATIVE
from sigscope.platforms.platform import Load, Probe, observe

ROUNDS = 41
MOST_SECONDS = 3.0
DEFAULT_PATTERNS: dict[Part, list[str]] = {
    "hashing": [
        *("*keccak*", "*shake*", "*fips202*", "*sha2*", "*sha3*", "*sha512*"),
        *("*blake*", "*haraka*"),
    ],
    "field": [
        "gf*",
        "*_gf*",
        "*field*",
        "*clmul*",
        "ntt*",
        "*_ntt*",
        "*invntt*",
        "*montgomery*",
        "*barrett*",
    ],
}

_OUTSIDE = "(other libraries)"
_KEPT_FUNCTIONS = 10

Patterns = dict[Part, list[str]]


@dataclass
class FloorPair:
    """One timed call, and the bare permutations timed just after it."""

    count: int
    wide: int
    serial: int
    costs: list[tuple[int, float]] = field(default_factory=list)
    """For each permutation: its lanes, and the cost of one call."""


def patterns_of(artifact: Artifact) -> Patterns:
    """A manifest's layers add up, and then replace the default of that part."""
    tables = [p.layer.breakdown for p in artifact.plan.recipe.layers if p.layer.breakdown]
    patterns = {}
    for part, default in DEFAULT_PATTERNS.items():
        given = [each for table in tables if (each := getattr(table, part)) is not None]
        patterns[part] = [text.lower() for each in given for text in each] if given else default
    return patterns


def part_of(frames: Sequence[Frame], patterns: Patterns) -> Part:
    """The innermost frame that any pattern matches decides."""
    for frame in frames:
        names = [name.lower() for name in (frame.function, Path(frame.file or "").name) if name]
        for part, texts in patterns.items():
            if any(fnmatchcase(name, text) for name in names for text in texts):
                return part
    return "rest"


def shares_in(artifact: Artifact, addresses: Counter[int], space: AddressSpace) -> Breakdown:
    own = [
        at for at in addresses if (held := space.object_at(at)) and held.path in artifact.code_paths
    ]
    located = dict(zip(own, space.frames([[address] for address in own]), strict=True))
    return shares_of(artifact, addresses, located)


def shares_of(
    artifact: Artifact, addresses: Counter[int], located: dict[int, list[Frame]]
) -> Breakdown:
    patterns, total = patterns_of(artifact), addresses.total()
    parts: Counter[Part] = Counter()
    functions: Counter[tuple[str, Part]] = Counter()
    for address, count in addresses.items():
        frames = located.get(address, [])
        part = part_of(frames, patterns)
        parts[part] += count
        functions[(frames and frames[-1].function) or _OUTSIDE, part] += count
    return Breakdown(
        samples=total,
        shares={part: parts[part] / total for part in PARTS if total},
        functions=[
            FunctionShare(function=name, part=part, share=count / total)
            for (name, part), count in functions.most_common(_KEPT_FUNCTIONS)
        ],
    )


def floor_of(pairs: Sequence[FloorPair], counter: str) -> Floor | None:
    """None if the target counts no permutation, or offers none of one lane."""
    if not pairs or not any(lanes == 1 for lanes, _ in pairs[0].costs):
        return None
    wide, serial = pairs[0].wide, pairs[0].serial
    lanes = np.array([each for each, _ in pairs[0].costs])
    by_lane = np.array([[cost for _, cost in pair.costs] for pair in pairs]) / lanes
    # Chosen once, by the medians: a choice in each pair would pick out the lucky timings.
    typical = np.median(by_lane, axis=0)
    best_wide, best_serial = typical.argmin(), np.where(lanes == 1, typical, np.inf).argmin()
    floors = wide * by_lane[:, best_wide] + serial * by_lane[:, best_serial]
    if not floors.all():
        return None
    q1, ratio, q3 = np.percentile([pair.count for pair in pairs] / floors, [25, 50, 75])
    return Floor(
        counter=counter,
        wide=wide,
        serial=serial,
        wide_cost=typical[best_wide],
        serial_cost=typical[best_serial],
        total=statistics.median(floors),
        ratio=ratio,
        ratio_q1=q1,
        ratio_q3=q3,
        pairs=len(pairs),
    )


def _profile(bench: Bench, artifact: Artifact) -> dict[str, Breakdown]:
    options, counter = bench.options.with_scan(artifact.target.scanned), bench.counter
    if counter.name == "instructions":  # the floor is a time
        counter = counters.Counter("tsc", "tsc")
    arguments = {
        **counter.arguments(bench.recorder.cpu),
        "message_bytes": options.message_bytes,
        "runs": ROUNDS,
        "budget_ns": int(min(options.budget or math.inf, MOST_SECONDS) * 1e9),
    }
    case = honest_use(artifact.interface, options)
    events = observe(NATIVE, Probe("profile", arguments), [Load(artifact, case)], options.limits)
    addresses: list[Counter[int]] = [Counter() for _ in case.operations]
    pairs: list[list[FloorPair]] = [[] for _ in case.operations]
    step = 0
    for event in events:
        step = event.get("step", step)
        if event["event"] == "addresses":
            addresses[step].update(array("Q", event["data"]))
        elif event["event"] == "timed":
            pairs[step].append(FloorPair(event["count"], event["wide"], event["serial"]))
        elif event["event"] == "permutation":
            pairs[step][-1].costs.append((event["lanes"], event["count"] / event["repeats"]))
        elif event["event"] == "refused":
            reason = counters.explain_refusal(event["errno"])
            raise SigscopeError(f"the counter no longer opens: {reason}.")
    breakdowns, space = {}, AddressSpace(events)
    for step, operation in enumerate(case.operations):
        breakdowns[operation.name] = shares_in(artifact, addresses[step], space)
        breakdowns[operation.name].floor = floor_of(pairs[step], counter.name)
    return breakdowns


def add_breakdown(bench: Bench, measured: Measured) -> None:
    """Fills `breakdown` in each row, or records why it cannot."""
    try:
        breakdowns = _profile(bench, measured.artifact)
    except SigscopeError as error:
        bench.recorder.fail(measured.artifact, error)
        return
    for op, row in measured.rows.items():
        row.breakdown = breakdowns[op]
        if not row.breakdown.samples:
            bench.recorder.warn(
                f"{row.target}: no sample fell inside a call, so there are no shares. "
                "The target may block SIGALRM, or be too quick to profile."
            )
