"""The ratio of two benchmarks."""

import math
from dataclasses import dataclass

from sigscope.model import stats
from sigscope.model.results.comparison import Comparison
from sigscope.model.results.file import Benchmark

_SIBLING_EFFECT = 0.5
LASTING_BIAS = 1.005
"""What favours one side in every pass, such as where its file lies in memory, leaves no spread
between the passes. So an interval of times is this much wider at each end."""


@dataclass(frozen=True)
class Pair:
    """The rows are in the comparison's unit."""

    a: Benchmark
    b: Benchmark
    comparison: Comparison


def _batches(row: Benchmark) -> stats.Batches:
    # Exact counts do not depend on the process, so each round stands alone.
    if row.is_exact:
        return [[sample] for sample in row.samples]
    return stats.split(row.samples, row.batches)


def _allowing_for_bias(ratio: stats.Ratio, a: Benchmark, b: Benchmark) -> stats.Ratio:
    """A busy sibling slows wide code more than narrow code, in every pass alike. So the more the
    two sides differ, the more it can have moved their ratio: from 0.26 to 0.39 in one case."""
    shared = max(a.share_on_shared_core, b.share_on_shared_core)
    if a.is_exact or ratio.low is None or ratio.high is None:
        return ratio
    factor = LASTING_BIAS * math.exp(_SIBLING_EFFECT * shared * abs(math.log(ratio.value)))
    return stats.Ratio(ratio.value, ratio.low / factor, ratio.high * factor)


def headlines(a: Benchmark, b: Benchmark) -> tuple[Benchmark, Benchmark]:
    """In one unit: a file of an earlier release has ticks alone."""
    return (a.headline, b.headline) if a.estimated_cycles and b.estimated_cycles else (a, b)


def ratio_of(a: Benchmark, b: Benchmark, *, paired: bool = True) -> stats.Ratio:
    """The mean of b over that of a. `paired` says that sample i of each had the same seed and the
    same conditions. Estimated cycles are compared where both have them."""
    a, b = headlines(a, b)
    if not (a.samples and b.samples):
        return stats.Ratio(max(b.mean, 1) / max(a.mean, 1), None, None)
    together = stats.paired_ratio(_batches(a), _batches(b)) if paired else None
    ratio = together or stats.unpaired_ratio(_batches(a), _batches(b))
    if a.is_exact and paired and ratio.low is None:
        return stats.Ratio(ratio.value, ratio.value, ratio.value)  # one round, counted exactly
    return _allowing_for_bias(ratio, a, b)


def change_in_words(row: Comparison) -> str:
    """Faster and slower are both the greater cost over the lesser, so a swap keeps the figure."""
    if row.low is None or row.high is None:
        return "too few runs to tell"
    if row.low <= 1 <= row.high:
        return "no detectable change"
    if row.counter == "instructions" or (row.counter or "").endswith("-bytes"):
        factor, word = 1 + abs(row.ratio - 1), "more" if row.ratio > 1 else "fewer"
    else:
        factor, word = max(row.ratio, 1 / row.ratio), "slower" if row.ratio > 1 else "faster"
        if factor >= 2:
            return f"{factor:.2f} times {word}"
    percent = 100 * (factor - 1)
    return f"{percent:{',.1f' if percent >= 0.1 else '.1g'}}% {word}"
