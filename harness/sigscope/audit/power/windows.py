"""A long trace is taken a window at a time, so that memory has a bound."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sigscope.audit.evidence import Evidence
from sigscope.audit.policy import Policy
from sigscope.audit.power import findings
from sigscope.audit.power.budget import Budget
from sigscope.audit.power.source import PathsPart, TraceLayout, TraceSource
from sigscope.audit.probes import fired_marks, fired_rules
from sigscope.model.case import Case
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.platform import Platform
from sigscope.targets.manifest.audit import (
    FunctionRule,
    PublicKeyPart,
    PublicRandom,
    PublicVariable,
)

_MOST_PAIRED = 2048


@dataclass(frozen=True)
class PowerSetting:
    """What all the tests of one operation share."""

    policy: Policy
    platform: Platform
    budget: Budget


def _note_trust(source: TraceSource, evidence: Evidence) -> None:
    kinds, events = (PublicKeyPart, PublicRandom, FunctionRule, PublicVariable), source.events
    trust = source.policy.rules.listed(source.case.operation, fired_rules(events), kinds)
    evidence.declassifications = trust + fired_marks(events, AddressSpace(events))
    if source.masks_are_coins:
        evidence.blind_spots.append(
            "a public output depends on bytes that SIGSCOPE_MASKS marks, so they are coins, "
            "and would leak unseen. Mark only the masks."
        )


def note_parting(layout: TraceLayout, parting: PathsPart, evidence: Evidence) -> None:
    finding = findings.parting_finding(layout, parting)
    if parting.repeats:
        evidence.findings.append(finding)
        evidence.blind_spots.append("unequal traces cannot be compared further.")
    else:
        evidence.blind_spots.append(
            f"two calls with the same inputs part at {finding.place or finding.function}, so it "
            "keeps a state, and its traces cannot be compared. Do work on first use in a `setup` "
            "function, or reset the state in `prepare`."
        )


def walk_windows(
    setting: PowerSetting,
    case: Case,
    evidence: Evidence,
    examine: Callable[[TraceSource], bool],
    stream: int = 0,
) -> None:
    """`examine` says whether to go on to the next window."""
    first = 0
    while True:
        with TraceSource(setting.policy, case, first, stream) as source:
            try:
                source.start(setting.platform)
                _note_trust(source, evidence)
                goes_on = examine(source)
            except PathsPart as parting:
                note_parting(source, parting, evidence)
                return
        first = source.end_instruction
        evidence.finished = first == source.total_instructions
        if evidence.finished or not goes_on:
            return


def paired_samples(
    source: TraceSource, varying: NDArray[np.bool_], evidence: Evidence
) -> NDArray[np.intp]:
    """Those that the second order takes, in the order in which they ran."""
    samples = np.flatnonzero(varying)
    is_whole = (source.first_instruction, source.end_instruction) == (0, source.total_instructions)
    if len(samples) > _MOST_PAIRED or not is_whole:
        evidence.blind_spots.append(
            f"the second order pairs only the first {_MOST_PAIRED:,} samples that vary. Test "
            "a shorter function, or one model at a time."
        )
    return samples[np.argsort(samples % len(source.points), kind="stable")][:_MOST_PAIRED]
