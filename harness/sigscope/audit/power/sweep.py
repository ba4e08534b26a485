"""A very cheap look at each of thousands of public values, which names those that need a screen.

In a word's weight, one unmasked bit hides among 31 that vary, and takes a thousand traces to see.
Taken alone it is plain in a few dozen. So the sweep asks of every bit, and of every weight, how
much of its variance the secret explains. harness/runner/modes/power/sweep.h is the other end.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from sigscope.audit.evidence import Evidence
from sigscope.audit.power import findings
from sigscope.audit.power.moments import BIT_VARIANCE
from sigscope.audit.power.public_choices import PublicChoice, encoded
from sigscope.audit.power.source import PathsPart, TraceLayout, power_runner
from sigscope.audit.power.windows import PowerSetting, note_parting
from sigscope.model.case import Case

MOST_SWEPT_SAMPLES = 390_000
"""Their tallies take 120 MiB."""
SWEEP_HITS = 0.98
"""How often it names a value that unmasks a bit. Eight secrets share the bit once in 128."""

SECRETS, _BITS = 8, 32
LOOKS = ((6, 0.5), (24, 1e-5))
"""The traces of each secret, and how often sound code goes on by Bonferroni's bound. In so few
traces as the first look has, chance reaches that bound far less often."""
_LONE_ROUNDS = 3
_CACHED_WORDS = 2048
_ROOM = 8 * MOST_SWEPT_SAMPLES
"""For points. The scouts do not count the writes that an IT block skips."""


class _Trial(NamedTuple):
    choice: PublicChoice
    secrets_seed: int


@dataclass(frozen=True)
class Nominee:
    choice: PublicChoice
    sites: frozenset[int]
    """Where it may leak."""
    strength: float
    """The most that the secrets seemed to move a sample's mean, over that sample's deviation."""
    variance: float
    """Of that sample."""


class SweptPathsPart(Exception):
    def __init__(self, choice: PublicChoice, evidence: Evidence) -> None:
        self.choice, self.evidence = choice, evidence


class SweepIsLate(Exception):
    pass


def _explained(
    sums: NDArray[np.unsignedinteger], squares: NDArray[np.unsignedinteger] | None, repeats: int
) -> NDArray[np.float32]:
    """The share of each variable's variance that lies between the secrets, times the traces. By
    chance it is about chi-squared. `sums` has a row for each secret. A bit is its own square."""
    traces = SECRETS * repeats
    wide = sums.astype(np.float32)
    total = wide.sum(0)
    wide -= total / SECRETS
    between = np.square(wide, out=wide).sum(0) / repeats
    whole = (total if squares is None else squares.sum(0)) - np.square(total, dtype=float) / traces
    return np.asarray(traces * between / np.maximum(whole, 1e-3), np.float32)


@dataclass(frozen=True)
class BitTallies:
    """Of one public value. Each has a row for each secret and a column for each sample."""

    ones: NDArray[np.uint8]
    """Its third axis is the bits."""
    sums: NDArray[np.uint32]
    squares: NDArray[np.uint32]
    repeats: int

    def shifts(self, chance: float) -> NDArray[np.float64]:
        """For each sample, how far apart the secrets put its mean, or 0 if chance may have. Of a
        word's bits only those count that stand out, and they may cancel, as a bit and its inverse
        do."""
        width, traces = self.sums.shape[1], SECRETS * self.repeats
        totals = self.ones.sum(0, np.uint8)
        varying = int(np.count_nonzero((totals > 0) & (totals < traces)))
        bound = special.chdtri(SECRETS - 1, chance / max(varying, 1))
        # What the secret explains wholly stands out in a trace of any length.
        threshold = min(float(bound), traces - 1)
        shifts = np.zeros(width)
        for start in range(0, width, _CACHED_WORDS):
            ones = self.ones[:, start : start + _CACHED_WORDS]
            loud = _explained(ones, None, self.repeats) > threshold
            if len(words := np.flatnonzero(loud.any(1))):
                shifts[start + words] = np.ptp((ones[:, words] * loud[words]).sum(2), axis=0)
        loud = _explained(self.sums, self.squares, self.repeats) > threshold
        shifts[loud] = np.ptp(self.sums[:, loud], axis=0)
        return shifts / self.repeats

    def variances(self, samples: NDArray[np.intp]) -> NDArray[np.float64]:
        traces = SECRETS * self.repeats
        means = self.sums[:, samples].sum(0) / traces
        return np.asarray(self.squares[:, samples].sum(0) / traces - means**2, np.float64)


class Sweep:
    def __init__(self, setting: PowerSetting, case: Case, known_sites: Collection[int]) -> None:
        self._setting, self._case = setting, case
        self._known = np.fromiter(known_sites, np.uint64)

    def _tallies(
        self, trials: Sequence[_Trial], repeats: int
    ) -> Iterator[tuple[_Trial, TraceLayout, BitTallies]]:
        """Of trials of one shape."""
        policy, case = self._setting.policy, trials[0].choice.case(self._case)
        settings = TraceLayout(policy, case, 0).runner_arguments | {"points": _ROOM}
        with power_runner(
            policy, self._setting.platform, case, sweep=repeats, **settings
        ) as channel:
            choices, seeds = zip(*trials, strict=True)
            channel.send(encoded(choices) + np.array(seeds, np.uint64).tobytes())
            for trial in trials:
                layout = TraceLayout(policy, case, 0)
                try:
                    squares = layout.await_event(channel, "squares")["data"]
                except PathsPart as parting:
                    note_parting(layout, parting, evidence := Evidence())
                    raise SweptPathsPart(trial.choice, evidence) from None
                if self._setting.budget.has_spent():
                    raise SweepIsLate
                ones, sums = (each["data"] for each in layout.events[-2:])
                yield (
                    trial,
                    layout,
                    BitTallies(
                        np.frombuffer(ones, np.uint8).reshape(SECRETS, layout.width, _BITS),
                        np.frombuffer(sums, np.uint32).reshape(SECRETS, layout.width),
                        np.frombuffer(squares, np.uint32).reshape(SECRETS, layout.width),
                        repeats,
                    ),
                )

    def _look(
        self, trials: Sequence[_Trial], repeats: int, chance: float
    ) -> Iterator[tuple[_Trial, Nominee]]:
        by_shape: dict[object, list[_Trial]] = {}
        for trial in trials:
            by_shape.setdefault(trial.choice.shape, []).append(trial)
        tallied = (each for alike in by_shape.values() for each in self._tallies(alike, repeats))
        for trial, layout, tallies in tallied:
            shifts = tallies.shifts(chance)
            if not len(samples := np.flatnonzero(shifts)):
                continue
            sites = findings.sites_of(layout, samples)
            if (is_new := ~np.isin(sites, self._known)).any():
                variances = np.maximum(tallies.variances(samples[is_new]), BIT_VARIANCE)
                strengths = shifts[samples[is_new]] / np.sqrt(variances)
                best = strengths.argmax()
                new_sites = frozenset(sites[is_new].tolist())
                figures = float(strengths[best]), float(variances[best])
                yield trial, Nominee(trial.choice, new_sites, *figures)

    def nominees(self, choices: Sequence[PublicChoice]) -> list[Nominee]:
        """The strongest first. No other value may be like the first, or like a special word or
        length, so these are swept several times."""
        special = (each for each in choices if not each.is_random and len(each.pattern) < 2)
        lone = [choices[0], *special]
        listed = [*choices, *lone * (_LONE_ROUNDS - 1)]
        seeds = np.random.default_rng(self._case.seed).integers(2**63, size=len(listed))
        trials = list(map(_Trial, listed, seeds.tolist()))
        found: dict[_Trial, Nominee] = {}
        for repeats, chance in LOOKS:
            found = dict(self._look(trials, repeats, chance))
            trials = list(found)
        strongest: dict[PublicChoice, Nominee] = {}
        for each in sorted(found.values(), key=lambda each: -each.strength):
            strongest.setdefault(each.choice, each)
        return list(strongest.values())


def rarest_leak(values: int, hits: float) -> int:
    """A leak that one public value in so many shows is seen nine times in ten, if each of `values`
    random ones has a test that sees it with the chance `hits`. Rounded down to two figures."""
    one_in = max(int(hits / (1 - 0.1 ** (1 / values))), 1)
    unit = int(10 ** max(int(math.log10(one_in)) - 1, 0))
    return one_in // unit * unit
