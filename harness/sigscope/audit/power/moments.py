"""The t-tests, from running sums whose size does not depend on the number of traces."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from sigscope.audit.power.source import FIXED_SECRETS, GROUPS, TraceBatch

FALSE_ALARMS = 1e-3
"""The chance of one, for each operation and order."""
ONE_BIT = 0.5
"""How far one unmasked bit moves a mean."""
WORD_VARIANCE = 8
BIT_VARIANCE = 0.25

_NINE_IN_TEN = float(special.ndtri(0.9))
_CERTAIN = 1e6
"""The t of two constants that differ."""
_CACHED_SAMPLES = 1 << 17
_MOST_SQUARE = 32**2

Floats = NDArray[np.float64]
_Summary = tuple[int, Floats, Floats]
"""A count, means and variances."""


def _t(first: _Summary, second: _Summary) -> Floats:
    """Welch's, but the first variance is taken to be at least the second. A few traces of a rare
    value can all agree by chance, and their variance of 0 would then raise an alarm."""
    (count, mean, variance), (other_count, other_mean, other_variance) = first, second
    error = np.sqrt(np.maximum(variance, other_variance) / count + other_variance / other_count)
    return np.minimum(np.abs(mean - other_mean) / np.maximum(error, 1e-12), _CERTAIN)


@dataclass(frozen=True)
class TTest:
    t: NDArray[np.float32]
    """For each sample, the largest |t| of any fixed secret against the random ones."""
    null_t: float
    varying: NDArray[np.bool_]
    counts: NDArray[np.int64]

    @property
    def largest(self) -> float:
        return float(self.t.max(initial=0))

    def threshold(self, share: float) -> float:
        """By Bonferroni's bound, when this test may use that share of FALSE_ALARMS."""
        tests = max(int(self.varying.sum()), 1) * FIXED_SECRETS
        freedom = int(self.counts[FIXED_SECRETS:].sum()) - 1
        return -float(special.stdtrit(freedom, share * FALSE_ALARMS / (2 * tests)))

    def smallest_leak(self, threshold: float) -> float:
        fixed, random = self.counts[:FIXED_SECRETS].min(), self.counts[FIXED_SECRETS:].sum()
        return (threshold + _NINE_IN_TEN) * math.sqrt(WORD_VARIANCE * (1 / fixed + 1 / random))


class RunningSums(ABC):
    """Of some variables and their squares, for each group of traces."""

    def __init__(self, variables: int, dtype: type[np.number]) -> None:
        self.counts = np.zeros(GROUPS, np.int64)
        self._sums, self._squares = np.zeros((2, GROUPS, variables), dtype)

    @abstractmethod
    def add(self, batch: TraceBatch) -> None: ...

    def _summary(self, groups: slice, part: slice) -> _Summary:
        count = int(self.counts[groups].sum())
        mean = self._sums[groups, part].sum(0, np.float64) / count
        squares = self._squares[groups, part].sum(0, np.float64)
        return count, mean, np.maximum(squares - count * mean**2, 0) / (count - 1)

    def _parts(self) -> Iterator[slice]:
        step = _CACHED_SAMPLES // 8
        return (slice(start, start + step) for start in range(0, self._sums.shape[1], step))

    def spreads(self) -> NDArray[np.float32]:
        """For each variable, Fisher's F: the variance between the groups over that within them.
        The latter counts as at least a bit's, since a rare value would give F a long tail."""
        spreads = np.zeros(self._sums.shape[1], np.float32)
        total = self.counts.sum()
        for part in self._parts():
            sums = self._sums[:, part].astype(np.float64)
            explained = (sums**2 / self.counts[:, None]).sum(0)
            between = (explained - sums.sum(0) ** 2 / total) / (GROUPS - 1)
            within = (self._squares[:, part].sum(0, np.float64) - explained) / (total - GROUPS)
            spreads[part] = between / np.maximum(within, BIT_VARIANCE)
        return spreads

    def varying(self) -> NDArray[np.bool_]:
        varying = np.zeros(self._sums.shape[1], np.bool_)
        for part in self._parts():
            varying[part] = self._summary(slice(None), part)[2] > 1e-9
        return varying

    def largest_variance(self) -> float:
        variances = (self._summary(slice(None), part)[2].max() for part in self._parts())
        return round(float(max(variances, default=0)), 2)

    def outlier(self, variable: int) -> int:
        """The group whose mean is furthest from the others'."""
        means = self._sums[:, variable] / self.counts
        return int(np.abs(means - means.mean()).argmax())

    def test(self) -> TTest:
        t, varying, null_t = np.zeros(self._sums.shape[1], np.float32), self.varying(), 0.0
        for part in self._parts():
            if varying[part].any():
                random = self._summary(slice(FIXED_SECRETS, None), part)
                *fixed, half, other = (self._summary(slice(g, g + 1), part) for g in range(GROUPS))
                t[part] = np.max([_t(each, random) for each in fixed], axis=0)
                null_t = max(null_t, float(np.minimum(_t(half, other), _t(other, half)).max()))
        return TTest(t, null_t, varying, self.counts.copy())


class SampleSums(RunningSums):
    """The first order: each sample alone."""

    def __init__(self, samples: int, traces: int) -> None:
        super().__init__(samples, np.uint32 if traces * _MOST_SQUARE < 2**32 else np.uint64)

    def add(self, batch: TraceBatch) -> None:
        for group, rows in batch.by_group():
            self.counts[group] += len(rows)
            narrow = np.uint16 if len(rows) * _MOST_SQUARE < 2**16 else np.uint32
            step = max(_CACHED_SAMPLES // len(rows), 256)
            for start in range(0, rows.shape[1], step):
                part = slice(start, start + step)
                block = rows[:, part].astype(narrow)
                self._sums[group, part] += block.sum(0, narrow)
                self._squares[group, part] += np.square(block, out=block).sum(0, narrow)

    def means(self, samples: NDArray[np.intp]) -> Floats:
        """For each group. The random halves share theirs."""
        sums, counts = self._sums[:, samples].astype(np.float64), self.counts.copy()
        sums[FIXED_SECRETS:] = sums[FIXED_SECRETS:].sum(0)
        counts[FIXED_SECRETS:] = counts[FIXED_SECRETS:].sum()
        return np.asarray(sums / counts[:, None], np.float64)


class PairSums(RunningSums):
    """The second order: the product of any two of some samples, each less its mean."""

    def __init__(self, samples: NDArray[np.intp], means: Floats) -> None:
        self._samples, self._means = samples, means
        self._upper = np.triu_indices(len(samples))
        super().__init__(len(self._upper[0]), np.float64)

    def add(self, batch: TraceBatch) -> None:
        for group, rows in batch.by_group():
            self.counts[group] += len(rows)
            centred = (rows[:, self._samples] - self._means[group]).astype(np.float32)
            self._sums[group] += (centred.T @ centred)[self._upper]
            centred *= centred
            self._squares[group] += (centred.T @ centred)[self._upper]

    def later_samples(self) -> NDArray[np.intp]:
        """Of each pair, if the samples were given in the order in which they ran."""
        return self._samples[self._upper[1]]

    def pair(self, variable: int) -> tuple[int, int]:
        first, second = (int(self._samples[each[variable]]) for each in self._upper)
        return first, second
