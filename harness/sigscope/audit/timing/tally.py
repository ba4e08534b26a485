"""Durations as distinct values with their counts, so that memory does not grow with a run."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Exact up to 262,144 ticks and within 4 parts in a million above, with 2^17 values an octave.
_SIGNIFICANT_BITS = 18


@dataclass(frozen=True)
class Tally:
    values: Floats = field(default_factory=lambda: np.zeros(0))
    """Ascending."""
    counts: Floats = field(default_factory=lambda: np.zeros(0))

    @staticmethod
    def of(durations: ArrayLike) -> "Tally":
        fractions, exponents = np.frexp(np.asarray(durations, dtype=np.float64))
        scale = 2.0**_SIGNIFICANT_BITS
        rounded = np.ldexp(np.rint(fractions * scale) / scale, exponents)
        values, counts = np.unique(rounded, return_counts=True)
        return Tally(values, counts.astype(np.float64))

    @staticmethod
    def weighted(values: Floats, counts: Floats) -> "Tally":
        """The values may repeat, in any order."""
        order = np.argsort(values, kind="stable")
        ordered = values[order]
        firsts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
        return Tally(ordered[firsts], np.add.reduceat(counts[order], firsts))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally.weighted(
            np.concatenate((self.values, other.values)), np.concatenate((self.counts, other.counts))
        )

    @property
    def size(self) -> int:
        return round(float(self.counts.sum()))

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.counts))

    def quantiles(self, shares: ArrayLike) -> Floats:
        reached = np.cumsum(self.counts)
        places = np.searchsorted(reached, np.asarray(shares) * reached[-1], side="right")
        return np.asarray(np.take(self.values, places, mode="clip"), dtype=np.float64)

    def scaled_to(self, size: float) -> "Tally":
        return Tally(self.values, self.counts * (size / self.counts.sum()))
