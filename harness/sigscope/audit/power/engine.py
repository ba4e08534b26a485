"""The power engine. docs/audit-power.md describes its model and its tests."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sigscope.audit.engine import Engine
from sigscope.audit.evidence import Evidence
from sigscope.audit.policy import AuditOptions, Policy
from sigscope.audit.power.budget import Budget
from sigscope.audit.power.coverage import coverage_of
from sigscope.audit.power.moments import ONE_BIT, WORD_VARIANCE
from sigscope.audit.power.retests import RETESTS_SHARE, Retests, is_settled
from sigscope.audit.power.study import DEFAULT_TRACES, FEWEST_TRACES, PowerStudy
from sigscope.audit.power.windows import PowerSetting
from sigscope.audit.rules import Rules
from sigscope.builders.artifact import Artifact
from sigscope.model.case import Case
from sigscope.model.errors import SigscopeError
from sigscope.model.results.audit import Declassification
from sigscope.model.results.audit_power import PowerDetail
from sigscope.platforms.platform import Platform
from sigscope.targets.manifest.audit import SkipPower

_NOISIER_THAN_A_WORD = 1.5
"""Times its variance. Chance lifts the largest of many estimates nearly so far."""


class PowerEngine(Engine):
    def check(self, options: AuditOptions) -> None:
        if options.run.runs and options.run.runs < FEWEST_TRACES:
            raise SigscopeError(
                f"--runs counts the power engine's traces, and it needs at least {FEWEST_TRACES}."
            )

    def exemptions(self, artifact: Artifact) -> Mapping[str, Declassification]:
        rules = Rules(artifact)
        return {
            operation.name: rules.entry(index, fired=True)
            for operation in artifact.interface.audited_operations
            for index, _ in rules.of_kind(SkipPower, operation)
        }

    def examine(
        self, artifact: Artifact, platform: Platform, cases: Sequence[Case], policy: Policy
    ) -> Iterator[Evidence]:
        case, run = cases[0], policy.options.run
        setting = PowerSetting(policy, platform, Budget(run))
        study = PowerStudy(setting, case, run.runs or DEFAULT_TRACES, 1 - RETESTS_SHARE)
        evidence = study.evidence()
        if evidence.power and evidence.finished and not is_settled(setting, evidence):
            retests = Retests(setting, cases, study, evidence, evidence.power)
            evidence = retests.evidence()
            # What was scouted counts as covered only once it has been tested too.
            if evidence.power and evidence.finished and not is_settled(setting, evidence):
                evidence.coverage = coverage_of(artifact, case, evidence.power, retests.selection)
        has_outcome = evidence.control_seen or evidence.findings or evidence.shortages
        if evidence.finished and not has_outcome:
            evidence.blind_spots.append(
                "its control failed: even with the masks off, no sample depends on a secret."
            )
        yield replace(evidence, summary=_summary(evidence))


def _rare_leaks(detail: PowerDetail) -> str:
    """What the tests see of a leak that only some public values show."""
    rarest = detail.rarest_leak
    share = f"1 in {rarest:,}" if rarest and rarest > 1 else "nearly all"
    if not detail.swept:
        return f", if {share} random public values show it" if rarest else ""
    if not rarest:
        return "; a sweep could see that bit in any word"
    return (
        f"; a sweep of {detail.swept:,} public values could see that bit in any word, "
        f"if {share} random ones show it"
    )


def _summary(evidence: Evidence) -> str | None:
    if not (detail := evidence.power):
        return None
    models = f"the {' and '.join(detail.leakage)} model{'s' * (len(detail.leakage) > 1)}"
    if evidence.findings or evidence.blind_spots or evidence.shortages:
        t = max(detail.t, detail.second_order_t or 0)
        return f"{detail.traces:,} traces in {models}, largest t {t:,.1f}"
    orders = "first- or second-order" if detail.order == 2 else "first-order"
    values = f"{detail.retests} other public value{'s' * (detail.retests > 1)}"
    retests = f", nor in retests at {values}; each" if detail.retests else "; it"
    scope = "first-order " * (detail.order == 2)
    words = (
        f"no {orders} leak in {models} at {detail.traces:,} traces{retests} could see a "
        f"{scope}shift of {detail.smallest_leak:.2g} bits in a random word, "
        f"where one unmasked bit makes {ONE_BIT}"
    )
    if (noise := detail.largest_variance / WORD_VARIANCE) > _NOISIER_THAN_A_WORD:
        words += f", and of {detail.smallest_leak * math.sqrt(noise):.2g} in its noisiest sample"
    has_idle_code = evidence.coverage and evidence.coverage.unreached_bytes
    return words + _rare_leaks(detail) + ("; some code never ran" if has_idle_code else "")
