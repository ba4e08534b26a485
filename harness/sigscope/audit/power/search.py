"""Looks for a secret that leaks where most do not, as zero does under a multiplicative mask.

The search proves nothing. Its winner becomes a fixed secret of the test, whose traces are fresh, so
it adds no false alarm.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from sigscope.audit.power.moments import BIT_VARIANCE
from sigscope.audit.power.source import Secrets, TraceSource

_REPEATS = (4, 32, 256)
"""The traces of each candidate, round by round."""
_KEPT_ONE_IN = 16
_TRACES_FOR_EACH = 16
"""Of the test, for each candidate. The search then costs under half of what the test does."""
_FEWEST_CANDIDATES = 64
_BASELINE_TRACES = 256
_MOST_SAMPLES = 1e8
"""Of the first round. With the fewest candidates, it leaves room for 256 traces in a batch."""
_PATTERNS = np.arange(256, 1, -1)
"""Every byte 0xff, and so on down to 1. Zero is tested in any case."""


class SecretSearch:
    """Candidates get a few traces each, and the most unusual go on to a round with more."""

    def __init__(self, source: TraceSource, is_late: Callable[[], bool]) -> None:
        self._source, self._is_late = source, is_late
        baseline = source.trace(source.random_secrets(_BASELINE_TRACES))
        self._mean = baseline.mean(0, np.float32)
        squares = sum(np.square(row - self._mean) for row in baseline)
        self._variance = np.maximum(squares / len(baseline), BIT_VARIANCE, dtype=np.float32)

    def _scores(self, candidates: Secrets, repeats: int) -> Iterator[float]:
        """Each one's largest squared shift of a sample, over that sample's variance. It is the
        product of two halves' shifts, so that a rare mask in one trace counts for nothing."""
        step = self._source.most_in_batch // repeats
        for start in range(0, len(candidates), step):
            samples = self._source.trace(candidates[start : start + step].repeat(repeats, 0))
            for halves in samples.reshape(-1, 2, repeats // 2, self._source.width):
                first, second = halves.mean(1, np.float32) - self._mean
                yield (first * second / self._variance).max()
            if self._is_late():
                return

    def most_telling(self, count: int) -> tuple[Secrets, int]:
        """The one whose traces differ most from those of random secrets, and how many it tried."""
        candidates = self._source.random_secrets(count)
        candidates[: len(_PATTERNS), 1] = _PATTERNS[:count]
        for repeats in _REPEATS:
            if len(candidates) > 1:
                ranks = np.argsort(list(self._scores(candidates, repeats)))[::-1]
                count = len(ranks) if repeats == _REPEATS[0] else count
                candidates = candidates[ranks[: math.ceil(len(ranks) / _KEPT_ONE_IN)]]
        return candidates[:1], count


def candidate_count(source: TraceSource, traces: int, sharers: int = 1) -> int:
    """For each of some searches that share the cost of one. 0 if a search is not worth that cost:
    a long trace meets many values under any one secret."""
    length = max(source.width, source.total_instructions)
    count = min(traces // _TRACES_FOR_EACH, int(_MOST_SAMPLES / (_REPEATS[0] * length)))
    if count < _FEWEST_CANDIDATES or not source.width:
        return 0
    return max(count // sharers, min(count, len(_PATTERNS)))
