"""The calls under way at a point of a trace, so that a leak in memcpy has a user's line."""

import functools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sigscope.audit.power.source import TraceLayout, image_listing
from sigscope.audit.power.writes import is_call
from sigscope.builders.compiler import Compiler
from sigscope.builders.locations import function_symbols, locate
from sigscope.model.results.audit import Frame

Spot = tuple[int, int]
"""The latest point, or -1 if there is none, and the address of the instruction at hand."""


@functools.lru_cache(1)
def _call_addresses(image: Path, compiler: Compiler) -> NDArray[np.uint32]:
    listing = image_listing(image, compiler)
    return np.array([address for address, each in listing.items() if is_call(each)], np.uint32)


def _call_points(source: TraceLayout) -> NDArray[np.bool_]:
    artifact = source.policy.artifact
    return np.isin(source.points["address"], _call_addresses(artifact.path, artifact.plan.compiler))


def latest_calls(source: TraceLayout, points: NDArray[np.intp]) -> NDArray[np.uint32]:
    """The address of the last call up to each point, or 0."""
    calls = np.flatnonzero(_call_points(source))
    addresses = np.append(np.uint32(0), source.points["address"][calls])
    return addresses[np.searchsorted(calls, points, "right")]


def stacks(source: TraceLayout, spots: Iterable[Spot]) -> dict[Spot, list[Frame]]:
    """Innermost first. A function is waiting for a call if that was its last write, since it
    cannot return without loading its return address."""
    image, addresses = source.policy.artifact.path, source.points["address"]
    starts = np.array([each.address for each in function_symbols(image) if not each.is_label])
    calls, latest, done = _call_points(source), np.full(len(starts) + 1, -1), 0
    chains = {}
    for point, address in sorted(set(spots)):
        functions = np.searchsorted(starts, addresses[done : point + 1], "right")
        np.maximum.at(latest, functions, np.arange(done, point + 1))
        done = point + 1
        others = np.delete(latest, np.searchsorted(starts, address, "right"))
        others = np.sort(others[others >= 0])[::-1]
        chains[point, address] = [address, *addresses[others[calls[others]]].tolist()]
    frames = locate(image, (address for chain in chains.values() for address in chain))
    return {spot: [each for at in chain for each in frames[at]] for spot, chain in chains.items()}
