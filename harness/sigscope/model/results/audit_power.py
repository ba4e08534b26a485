"""What the power engine stores of one operation."""

from typing import Literal

from sigscope.model.results.base import Stored

Leakage = Literal["weight", "distance"]
"""The Hamming weight of each value that is written, or its distance from the one it replaces."""


class PowerStretch(Stored):
    """Consecutive instructions of a trace."""

    start: int
    """The number of the first."""
    function: str | None = None
    """That most of them are in."""
    t: dict[Leakage, float]
    """The largest |t| of the first order."""


class PowerDetail(Stored):
    leakage: list[Leakage]
    order: int
    traces: int
    instructions: int
    """In each trace."""
    tested_instructions: int
    threshold: float
    t: float
    """The largest |t| of the first order, fixed against random."""
    null_t: float
    """The same of random against random, which must stay below the threshold."""
    unmasked_t: float
    """The same with the masks off, at the first sign of a leak."""
    smallest_leak: float
    """The shift in a random word's mean, in bits, that it would have seen nine times in ten,
    at the public value where it saw least."""
    largest_variance: float
    """Of any sample. A random word's is 8, and the leak that is seen grows with its root."""
    fixed_secrets: int
    searched_secrets: int = 0
    """From how many secrets the most telling was picked, to be one of the fixed ones."""
    retests: int = 0
    """The other public values that it tested."""
    retest_secrets: int = 0
    """The fewest fixed secrets at any of them."""
    retest_search: int = 0
    """The smallest search for a secret, among those of them that reached new code."""
    swept: int = 0
    """The public values at which it looked at every bit of every sample. The first is one."""
    rarest_leak: int | None = None
    """It would have seen, nine times in ten, a leak that one random public value in so many shows:
    an unmasked bit if it swept, or else the smallest leak. None if there are no public values."""
    second_order_t: float | None = None
    stretches: list[PowerStretch] = []
