"""A cheap look at one public value, which clears it or hands it on to a full test.

It compares six fixed secrets with each other. With no random class, and a threshold that chance
may cross, it needs a ninth of the traces that the full test does for the same leak. It raises no
alarm itself, and the full test has fresh traces, so it adds no false alarm.
"""

import functools
import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from sigscope.audit.evidence import Evidence
from sigscope.audit.power import findings, search
from sigscope.audit.power.moments import WORD_VARIANCE, PairSums, RunningSums, SampleSums
from sigscope.audit.power.source import GROUPS, Secrets, TraceSource
from sigscope.audit.power.study import FEWEST_TRACES
from sigscope.audit.power.windows import PowerSetting, paired_samples, walk_windows
from sigscope.model.case import Case

LOOKS = ((1, 0.1), (3, 0.001))
"""The traces so far, in units of the first look's, and at most how often sound code goes on."""
SCREEN_HITS = 0.9
"""How often one round, and the full test after it, see the leak that they are sized for."""
_MISSES = 0.095
"""Of one in ten. The rest is the full test's."""
_STREAM = 1


class _Late(Exception):
    pass


def spread_threshold(traces: int, variables: int, chance: float) -> float:
    """Of F, by Bonferroni's bound."""
    return float(special.fdtri(GROUPS - 1, traces - GROUPS, 1 - chance / max(variables, 1)))


def _miss_chance(traces: int, variables: int, shift: float) -> float:
    """Of a leak that moves a random word's mean up by `shift` for half of all secrets, and down
    for the others, as an unmasked bit does. It includes that all six secrets fall on one side."""
    ups = np.arange(GROUPS + 1)
    variance = (2 * shift) ** 2 * ups * (GROUPS - ups) / GROUPS**2
    cleared = sum(
        special.ncfdtr(
            GROUPS - 1,
            times * traces - GROUPS,
            times * traces * variance / WORD_VARIANCE,
            spread_threshold(times * traces, variables, chance),
        )
        for times, chance in LOOKS
    )
    return float(special.binom(GROUPS, ups) @ np.minimum(cleared, 1) / 2**GROUPS)


@functools.cache
def first_look_traces(variables: int, shift: float) -> int:
    traces = FEWEST_TRACES
    while _miss_chance(traces, variables, shift) > _MISSES:
        traces += GROUPS * math.ceil(traces / GROUPS / 50)
    return traces


@dataclass(frozen=True)
class ScreenPlan:
    shift: float
    """That each round must see nine times in ten."""
    rounds: int
    """Each has other secrets."""
    search: tuple[int, int] | None
    """The traces that a search for a telling secret is sized by, and how many screens share it."""
    known_sites: Collection[int]
    """Whose leaks have been found already."""


class Screen:
    def __init__(self, setting: PowerSetting, case: Case, plan: ScreenPlan) -> None:
        self._setting, self._case, self._plan = setting, case, plan
        self.evidence = Evidence(control_seen=True)
        self.suspect: Secrets | None = None
        """The secret that stood out, unless the value is cleared."""
        self.searched_secrets, self.largest_variance = 0, 0.0

    def run(self) -> bool:
        """Whether it fitted in the budget."""
        try:
            walk_windows(self._setting, self._case, self.evidence, self._clears, _STREAM)
        except _Late:
            return False
        return True

    def _is_late(self) -> bool:
        return self._setting.budget.has_spent()

    def _fill(self, sums: RunningSums, source: TraceSource, secrets: Secrets, traces: int) -> None:
        for batch in source.fixed_batches(secrets, int(sums.counts.sum()), traces):
            if self._is_late():
                raise _Late
            sums.add(batch)

    def _are_known(self, source: TraceSource, samples: NDArray[np.intp]) -> NDArray[np.bool_]:
        known = np.fromiter(self._plan.known_sites, np.uint64)
        return np.isin(findings.sites_of(source, samples), known)

    def _is_quiet(self, source: TraceSource, secrets: Secrets, sums: RunningSums) -> bool:
        self._fill(sums, source, secrets, FEWEST_TRACES)
        variables = int(sums.varying().sum())
        traces = first_look_traces(variables, self._plan.shift)
        for times, chance in LOOKS:
            self._fill(sums, source, secrets, times * traces)
            spreads = sums.spreads()
            loud = np.flatnonzero(spreads > spread_threshold(times * traces, variables, chance))
            samples = sums.later_samples()[loud] if isinstance(sums, PairSums) else loud
            if not len(loud) or not len(loud := loud[~self._are_known(source, samples)]):
                return True
        self.suspect = secrets[[sums.outlier(int(loud[spreads[loud].argmax()]))]]
        return False

    def _round_clears(self, source: TraceSource, secrets: Secrets) -> bool:
        sums = SampleSums(
            source.width, LOOKS[-1][0] * first_look_traces(source.width, self._plan.shift)
        )
        is_quiet = self._is_quiet(source, secrets, sums)
        self.largest_variance = max(self.largest_variance, sums.largest_variance())
        if not is_quiet:
            return False
        if source.policy.options.power.order == 1:
            return True
        chosen = paired_samples(source, sums.varying(), self.evidence)
        return self._is_quiet(source, secrets, PairSums(chosen, sums.means(chosen)))

    def _clears(self, source: TraceSource) -> bool:
        rounds = source.random_secrets(self._plan.rounds * GROUPS).reshape(-1, GROUPS, 2)
        rounds[0, -2:] = source.fixed[-2:]
        if self._plan.search and (count := search.candidate_count(source, *self._plan.search)):
            seeker = search.SecretSearch(source, self._is_late)
            rounds[0, :1], self.searched_secrets = seeker.most_telling(count)
        return all(self._round_clears(source, secrets) for secrets in rounds)
