"""The tests at other public values: a leak may need a path or a value that the first lacked."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sigscope.audit.evidence import Evidence, combined
from sigscope.audit.power.moments import ONE_BIT, WORD_VARIANCE
from sigscope.audit.power.public_choices import PublicChoice
from sigscope.audit.power.screen import SCREEN_HITS, Screen, ScreenPlan
from sigscope.audit.power.selection import SURE_ROUNDS, PublicSelection
from sigscope.audit.power.source import GROUPS, Secrets
from sigscope.audit.power.study import FEWEST_TRACES, PowerStudy, PowerSuspicion
from sigscope.audit.power.sweep import (
    SWEEP_HITS,
    Nominee,
    Sweep,
    SweepIsLate,
    SweptPathsPart,
    rarest_leak,
)
from sigscope.audit.power.windows import PowerSetting
from sigscope.model.case import Case
from sigscope.model.results.audit_power import PowerDetail

RETESTS_SHARE = 0.1
"""Of the false alarms, for all retests together."""

_CONFIRMING_FACTOR = 2
"""On the traces that see a leak nine times in ten, to see it 199 times in 200 at the higher
threshold of a retest."""
_CONTROL_TRACES = 1536
_MOST_CLEARINGS = 8
"""Of a site, at the values where the sweep found it strongest. What it has is then too small."""


class Retests:
    """They follow a first test that ran to its end, and add to its evidence."""

    def __init__(
        self,
        setting: PowerSetting,
        cases: Sequence[Case],
        study: PowerStudy,
        first: Evidence,
        detail: PowerDetail,
    ) -> None:
        self._setting, self._case, self._first = setting, cases[0], detail
        self._evidence, self._has_public_values = first, study.has_public_values
        self._known_sites = set(study.leaking_sites)
        self._shift = max(detail.smallest_leak, ONE_BIT)
        self._confirmations = 0
        self._retested: set[PublicChoice] = set()
        self.selection = PublicSelection(setting, cases, study, detail)

    def evidence(self) -> Evidence:
        if not self.selection.is_complete:
            self._fall_short("it had not scouted all its public values")
        for step in (self._screen_selected, self._sweep):
            if not self._is_settled:
                step()
        return self._evidence

    @property
    def _is_settled(self) -> bool:
        return is_settled(self._setting, self._evidence)

    def _fall_short(self, what: str) -> None:
        self._evidence.shortages.append(self._setting.budget.shortage(what))

    def _update(self, **figures: object) -> None:
        if detail := self._evidence.power:
            self._evidence.power = detail.model_copy(update=figures)

    def _screen_selected(self) -> None:
        selection = self.selection
        choices, unusual, new = selection.screened, selection.unusual, selection.with_new_code
        for done, choice in enumerate(choices):
            rounds = selection.rounds if choice in unusual else 1
            search = (selection.wanted, len(new)) if choice in new else None
            if not self._retest(choice, ScreenPlan(self._shift, rounds, search, self._known_sites)):
                self._fall_short(f"it had retested {done} of {len(choices)} other public values")
            if self._is_settled:
                return
        if self._has_public_values:
            self._update(rarest_leak=rarest_leak(1 + len(selection.routine), SCREEN_HITS))

    def _sweep(self) -> None:
        if not (choices := self.selection.swept):
            return
        try:
            nominees = Sweep(self._setting, self._case, self._known_sites).nominees(choices)
        except SweepIsLate:
            self._fall_short(f"it had not swept its {len(choices):,} public values")
            return
        except SweptPathsPart as parting:
            self._add(parting.evidence, parting.choice)
            return
        self._screen_nominees(nominees)
        self._update(swept=len(choices))
        if self._has_public_values:
            random = sum(each.is_random for each in choices)
            self._update(rarest_leak=rarest_leak(random, SWEEP_HITS))

    def _screen_nominees(self, nominees: list[Nominee]) -> None:
        """With as many traces as see one bit in the sample that stood out, however it varies."""
        screens: Counter[int] = Counter()
        for nominee in nominees:
            sites = nominee.sites - self._known_sites
            if self._is_settled or all(screens[each] >= _MOST_CLEARINGS for each in sites):
                continue
            screens.update(sites)
            shift = ONE_BIT / math.sqrt(math.ceil(nominee.variance / WORD_VARIANCE))
            plan = ScreenPlan(shift, SURE_ROUNDS, None, self._known_sites)
            if not self._retest(nominee.choice, plan):
                self._fall_short("it had not settled whether a bit that stood out is a leak")

    def _retest(self, choice: PublicChoice, plan: ScreenPlan) -> bool:
        """Whether its screen fitted in the budget."""
        case = choice.case(self._case)
        if not self._evidence.control_seen:
            self._control(case)
        screen = Screen(self._setting, case, plan)
        if not screen.run():
            return False
        retest = screen.evidence
        if screen.suspect is not None:
            retest = self._confirmation(case, screen.suspect, plan.shift)
        is_first_leak = retest.findings and not self._evidence.findings
        self._add(retest, choice)
        if is_first_leak:
            self._evidence.power = retest.power
        elif choice != self.selection.first:
            self._count(choice, screen)
        return True

    def _control(self, case: Case) -> None:
        """The first public values may be ones at which the code leaves its secrets alone."""
        traces = min(_CONTROL_TRACES, self.selection.wanted)
        if t := PowerStudy(self._setting, case, traces, RETESTS_SHARE).unmasked_t():
            self._evidence.control_seen = True
            self._first = self._first.model_copy(update={"unmasked_t": t})
            self._update(unmasked_t=t)

    def _confirmation(self, case: Case, suspect: Secrets, shift: float) -> Evidence:
        self._confirmations += 1
        share = RETESTS_SHARE / (self._confirmations * (self._confirmations + 1))
        enough = self._first.traces * (self._first.smallest_leak / shift) ** 2
        traces = max(math.ceil(_CONFIRMING_FACTOR * enough), FEWEST_TRACES)
        suspicion = PowerSuspicion(suspect, self._first.unmasked_t)
        study = PowerStudy(self._setting, case, traces, share, suspicion)
        evidence = study.evidence()
        self._known_sites |= study.leaking_sites
        return evidence

    def _add(self, retest: Evidence, choice: PublicChoice) -> None:
        if choice != self.selection.first:
            where = {"case": f"with {choice.in_words}"}
            retest.findings = [each.model_copy(update=where) for each in retest.findings]
        both = combined([self._evidence, retest])
        self._evidence = replace(both, control_seen=self._evidence.control_seen)

    def _count(self, choice: PublicChoice, screen: Screen) -> None:
        """The figures stay those of the first test, with the sensitivity of the weakest."""
        self._retested.add(choice)
        if detail := self._evidence.power:
            searches = (detail.retest_search, screen.searched_secrets)
            self._update(
                retests=len(self._retested),
                smallest_leak=max(detail.smallest_leak, self._shift),
                largest_variance=max(detail.largest_variance, screen.largest_variance),
                retest_secrets=GROUPS,
                retest_search=min(filter(None, searches), default=0),
            )


def is_settled(setting: PowerSetting, evidence: Evidence) -> bool:
    """No further test could make it a pass. A baseline may have the findings, though."""
    has_leak = evidence.findings and not setting.policy.options.baseline
    return bool(has_leak or evidence.shortages)
