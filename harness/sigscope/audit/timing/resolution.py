"""The smallest leak that a run could have seen, found by shifting its own samples."""

import math

import numpy as np

from sigscope.audit.timing.tally import Tally
from sigscope.audit.timing.welch import LEAK, SECOND_ORDER, t_values

# t has a standard deviation of about 1, so this mean passes the threshold 19 times in 20 or more.
_EXPECTED_T = LEAK + 2
_LEAST_SHIFT = 2.0**-12
_PRECISION = 1.04
# Keeps the search quick. A shift of part of a step is still followed.
_MOST_STEPS_IN_QUARTILES = 2048


def counter_step(noise: Tally) -> float:
    """Many counters advance by tens of ticks at once, give or take one."""
    low, high = noise.quantiles([0.001, 0.999])
    gaps = np.diff(noise.values[(low <= noise.values) & (noise.values <= high)])
    wide = gaps[gaps > 1]
    # Where most values have a neighbour on both sides, the counter is fine.
    return float(np.median(wide)) if 4 * len(wide) > len(gaps) else 1.0


def _shifted(steps: Tally, shift: float) -> Tally:
    """A delay of part of a step shows as a whole step in that part of the samples."""
    whole, part = divmod(shift, 1)
    return Tally.weighted(
        np.concatenate((steps.values + whole, steps.values + whole + 1)),
        np.concatenate((steps.counts * (1 - part), steps.counts * part)),
    )


def smallest_leak(noise: Tally, sizes: tuple[float, float]) -> float | None:
    """For two classes of these sizes, distributed like `noise`. None if no shift would show."""
    if not noise.size:
        return None
    low_quartile, high_quartile = noise.quantiles([0.25, 0.75])
    step = counter_step(noise)
    step *= max(1, (high_quartile - low_quartile) // (step * _MOST_STEPS_IN_QUARTILES))
    steps = Tally.weighted(np.rint((noise.values - noise.values[0]) / step), noise.counts)
    a, b = (steps.scaled_to(size) for size in sizes)

    def is_seen(shift: float) -> bool:
        pairs = ((_shifted(a, shift), b), (a, _shifted(b, shift)))
        return all(np.abs(t_values(*pair)[:SECOND_ORDER]).max() >= _EXPECTED_T for pair in pairs)

    low, high = _LEAST_SHIFT, 4 * (steps.values[-1] + 1)
    if not is_seen(high):
        return None
    while high > low * _PRECISION:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if is_seen(middle) else (middle, high)
    return float(high * step)
