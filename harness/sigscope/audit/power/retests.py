"""The tests at other public values: a leak may need a path or a value that the first lacked."""

import math
from dataclasses import replace

from sigscope.audit.evidence import Evidence, combined
from sigscope.audit.power.moments import ONE_BIT
from sigscope.audit.power.scout import Scouting, public_case, scout
from sigscope.audit.power.screen import Screen, ScreenPlan
from sigscope.audit.power.source import GROUPS, Secrets
from sigscope.audit.power.study import DEFAULT_TRACES, FEWEST_TRACES, PowerStudy, PowerSuspicion
from sigscope.audit.power.windows import PowerSetting
from sigscope.model.case import Case
from sigscope.model.results.audit_power import PowerDetail

RETESTS_SHARE = 0.1
"""Of the false alarms, for all retests together."""

_MOST_ROUTINE = 31
_TRACES_FOR_ROUTINE = 800
"""Of the first test, for each public value that is screened whatever it does."""
_TRACES_FOR_SCOUT = 8
_SCOUTED_INSTRUCTIONS = 100_000_000
_FEWEST_SCOUTS = 64
"""That a long call is cut down to."""
_SURE_ROUNDS = 3
"""Of a screen. They miss a leak once in a thousand."""
_CONFIRMING_FACTOR = 2
"""On the traces that see a leak nine times in ten, to see it 199 times in 200 at the higher
threshold of a retest."""


class Retests:
    """They follow a first test that ran to its end, and add to its evidence."""

    def __init__(
        self, setting: PowerSetting, case: Case, study: PowerStudy, first: PowerDetail
    ) -> None:
        self._setting, self._case, self._first = setting, case, first
        self._known_sites = set(study.leaking_sites)
        self._shift = max(first.smallest_leak, ONE_BIT)
        self._wanted = setting.policy.options.run.runs or DEFAULT_TRACES
        self._routine, self._scouts = 0, 1
        if study.has_public_values:
            self._routine = min(self._wanted // _TRACES_FOR_ROUTINE, _MOST_ROUTINE)
            affordable = max(_SCOUTED_INSTRUCTIONS // first.instructions, _FEWEST_SCOUTS)
            self._scouts = min(self._wanted // _TRACES_FOR_SCOUT, affordable)
        self._rounds = _SURE_ROUNDS if self._routine == _MOST_ROUTINE else 1
        self._confirmations = 0

    def scouting(self) -> Scouting:
        settings = {"routine": self._routine, "enough": self._rounds}
        return scout(self._setting, self._case, self._scouts, **settings)

    def _confirmation(self, case: Case, suspect: Secrets) -> Evidence:
        self._confirmations += 1
        share = RETESTS_SHARE / (self._confirmations * (self._confirmations + 1))
        enough = self._first.traces * (self._first.smallest_leak / self._shift) ** 2
        traces = max(math.ceil(_CONFIRMING_FACTOR * enough), FEWEST_TRACES)
        suspicion = PowerSuspicion(suspect, self._first.unmasked_t)
        study = PowerStudy(self._setting, case, traces, share, suspicion)
        evidence = study.evidence()
        self._known_sites |= study.leaking_sites
        return evidence

    def _plan(self, number: int, scouting: Scouting) -> ScreenPlan:
        rounds = self._rounds if number in scouting.unusual else 1
        has_search = number in scouting.with_new_code
        search = (self._wanted, len(scouting.with_new_code)) if has_search else None
        return ScreenPlan(self._shift, rounds, search, self._known_sites)

    def added_to(self, evidence: Evidence, scouting: Scouting) -> Evidence:
        numbers = sorted(scouting.unusual)
        numbers += [each for each in range(1, self._routine + 1) if each not in scouting.unusual]
        for done, number in enumerate(numbers):
            case = public_case(self._case, number)
            screen = Screen(self._setting, case, self._plan(number, scouting))
            if not screen.run():
                what = f"it had retested {done} of {len(numbers)} other public values"
                evidence.shortages.append(self._setting.budget.shortage(what))
                break
            suspect = screen.suspect
            retest = screen.evidence if suspect is None else self._confirmation(case, suspect)
            evidence = self._with_retest(evidence, retest, case, screen)
            if is_settled(self._setting, evidence):
                break
        return evidence

    def _with_retest(
        self, earlier: Evidence, retest: Evidence, case: Case, screen: Screen
    ) -> Evidence:
        """The figures are those of the first test that found a leak, or else of the first, with
        the sensitivity of the weakest."""
        words = f"with the public values of --seed {case.seed}"
        retest.findings = [each.model_copy(update={"case": words}) for each in retest.findings]
        both = combined([earlier, retest])
        if retest.findings and not earlier.findings:
            return replace(both, power=retest.power)
        if detail := both.power:
            searches = (detail.retest_search, screen.searched_secrets)
            update = {
                "retests": detail.retests + 1,
                "smallest_leak": max(detail.smallest_leak, self._shift),
                "largest_variance": max(detail.largest_variance, screen.largest_variance),
                "retest_secrets": GROUPS,
                "retest_search": min(filter(None, searches), default=0),
            }
            both.power = detail.model_copy(update=update)
        return both


def is_settled(setting: PowerSetting, evidence: Evidence) -> bool:
    """No further test could make it a pass. A baseline may have the findings, though."""
    has_leak = evidence.findings and not setting.policy.options.baseline
    return bool(has_leak or evidence.shortages)
