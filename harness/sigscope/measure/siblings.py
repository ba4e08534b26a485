"""Tells when another thread shares the core, which makes wide code up to twice as dear.

The runner's probe gives the cycles that 1,000 no-operation instructions take. A busy SMT sibling
raises them, whether it belongs to this machine or to another guest of its host.
"""

import heapq
import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence

from sigscope.host import cpu
from sigscope.measure.samples import clock_was_steady
from sigscope.model.results.figures import TOLERATED_EXCESS
from sigscope.platforms.platform import Event

_SHARED = 1.2
# The best few probes may owe something to an error in the clock, so the last of them counts.
_BEST_PROBES = 8
_POLL_SECONDS = 0.02


def _known_probe() -> float:
    """What this CPU does at worst when alone, so that a sibling that never rests shows too."""
    info = cpu.cpuinfo()
    is_zen_3_or_later = info.get("vendor_id") == "AuthenticAMD" and int(info["cpu family"]) >= 25
    return 1000 / 5.7 if is_zen_3_or_later else math.inf


def excess_of_shared_calls(costs: Sequence[int], was_shared: Sequence[bool]) -> float:
    """The share that they add to the mean of the others, beyond what those vary by themselves."""
    alone = [cost for cost, shared in zip(costs, was_shared, strict=True) if not shared]
    if not any(alone):
        return 0
    standard_error = statistics.pstdev(alone) * math.sqrt(1 / len(alone) - 1 / len(costs))
    return max(0, (statistics.fmean(costs) - 2 * standard_error) / statistics.fmean(alone) - 1)


class SiblingWatch:
    def __init__(self, patience_seconds: float) -> None:
        """It spends that long, in all, on waiting for a sibling and on extra retakes."""
        self._patience = patience_seconds
        self._best: list[float] = []
        self._known, self._latest = _known_probe(), 0.0

    def learn(self, events: Iterable[Event]) -> None:
        for event in (each for each in events if all(each["widths"])):
            self._latest = event["widths"][-1]
            # A clock that reads low would make the core look wide, and every later call shared.
            if "clocks" in event and clock_was_steady(event):
                self._best = heapq.nsmallest(_BEST_PROBES, [*self._best, *event["widths"]])

    def _is_shared(self, probe: float) -> bool:
        return probe > min([self._known, *self._best[-1:]]) * _SHARED

    def was_shared(self, sample: Event) -> bool:
        return self._is_shared(max(sample["widths"]))

    @property
    def is_busy(self) -> bool:
        return self._is_shared(self._latest)

    def await_idle(self, probe: Callable[[], Event]) -> None:
        while self.is_busy and self._patience >= _POLL_SECONDS:
            started = time.monotonic()
            time.sleep(_POLL_SECONDS)
            self.learn([probe()])
            self.spend(time.monotonic() - started)

    def is_worth(self, seconds: float, samples: Sequence[Event]) -> bool:
        """Whether to spend them on more retakes, which get past a sibling that flickers."""
        shared = sum(map(self.was_shared, samples))
        # A shared call takes up to twice as long, so their share bounds what they add to the mean.
        return seconds < self._patience and shared > TOLERATED_EXCESS * len(samples)

    def spend(self, seconds: float) -> None:
        self._patience -= seconds
