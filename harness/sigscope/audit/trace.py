"""The trace engine: runs the timed binary with several secrets, and compares what it does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sigscope.audit import line_rules
from sigscope.audit.control import PLANTED_KINDS, control_for
from sigscope.audit.engine import Engine
from sigscope.audit.evidence import Evidence
from sigscope.audit.policy import Policy
from sigscope.audit.probes import (
    COMMON_SIGHTS,
    Sight,
    fired_marks,
    fired_rules,
    followed_probe,
    of_case,
    outputs,
    prepare,
    tried,
)
from sigscope.audit.trials import NO_MORE_TRIALS, Trial, usual_trial
from sigscope.builders.artifact import Artifact
from sigscope.builders.locations import finding_at
from sigscope.model.case import Case
from sigscope.model.interface import Interface
from sigscope.model.options import Limits
from sigscope.model.results.audit import Finding
from sigscope.model.results.audit_trace import TraceDetail
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.platform import Event, Load, Platform, Probe, named
from sigscope.targets.manifest.audit import AllowLine

FEWEST_SECRETS = 8

# sgs_sight in harness/runner/modes/trace/probes.h. After these comes the death of a run.
_SIGHTS: tuple[Sight, ...] = (
    *COMMON_SIGHTS,
    ("address", "the place or the length of bytes that are drawn or declassified"),
)
# The first secrets of harness/runner/modes/trace/trace.c.
_SECRETS = (
    "the first secret",
    "its complement",
    "all zeros",
    "all ones",
    "a copy of the public input",
)


@dataclass(frozen=True)
class Difference:
    """Between the run of the first secret and another's."""

    finding: Finding
    secret: int
    """0 is the first secret again."""
    is_death: bool

    @property
    def is_leak(self) -> bool:
        return bool(self.secret) and not self.is_death

    @property
    def ends_comparison(self) -> bool:
        return self.is_death or (self.finding.kind == "branch" and not self.finding.detail)

    @property
    def secret_name(self) -> str:
        return _SECRETS[self.secret] if self.secret < len(_SECRETS) else "another random secret"


def differences_of(events: Sequence[Event]) -> list[Difference]:
    found = named(events, "difference")
    stacks = AddressSpace(events).frames([each["stack"] for each in found])
    differences = []
    for event, frames in zip(found, stacks, strict=True):
        is_death = event["sight"] >= len(_SIGHTS)
        kind, detail = _SIGHTS[0 if is_death else event["sight"]]
        differences.append(Difference(finding_at(kind, frames, detail), event["secret"], is_death))
    return differences


def requests_for(interface: Interface, trials: Sequence[Trial]) -> bytes:
    """That have the last call of the last trial traced."""
    *earlier, last = trials
    earlier += [replace(last, calls=last.calls - 1)] if last.calls > 1 else []
    history = b"".join(each.encoded(interface) for each in earlier)
    return history + NO_MORE_TRIALS + last.only(last.calls - 1).encoded(interface)


def traced(
    platform: Platform, probe: Probe, loads: Sequence[Load], limits: Limits, requests: bytes
) -> tuple[list[Event], str | None]:
    """Also gives why it stopped short, if it did."""
    prepare(platform, probe)
    events: list[Event] = []
    with platform.run(probe, loads, limits) as channel:
        channel.send(requests)
        for event in channel.events:
            if event["event"] == "refused":
                return events, _refusal(event, AddressSpace(events))
            events.append(event)
    return events, None


class TraceEngine(Engine):
    goes_past_findings = False

    def examine(
        self, artifact: Artifact, platform: Platform, cases: Sequence[Case], policy: Policy
    ) -> Iterator[Evidence]:
        secrets, limits = (
            max(policy.options.run.runs or 0, FEWEST_SECRETS),
            policy.options.run.limits,
        )
        for case in cases:
            probe = followed_probe("trace", policy, case, runs=secrets)
            loads = [Load(artifact, case), control_for(artifact, case)]
            requests = requests_for(artifact.interface, [usual_trial(case)])
            # Its output shows whether the traced runs did the same work.
            at_full_speed = replace(probe, arguments={**probe.arguments, "untraced": 1})
            untraced, _ = traced(platform, at_full_speed, loads, limits, requests)
            events, refusal = traced(platform, probe, loads, limits, requests)
            end = len(events) if refusal else events.index({"event": "control"})
            evidence = _evidence_of(policy, case, events[:end])
            if refusal:
                evidence.blind_spots.insert(0, refusal)
            else:
                _add_coverage(evidence, untraced, events[:end], events[end:], secrets)
            if evidence.trace and not case.damage:
                instructions = f"{evidence.trace.instructions:,} instructions"
                evidence.summary = f"{tried(policy, cases, secrets, 'secret')}, {instructions}"
            yield evidence


def _refusal(event: Event, space: AddressSpace) -> str:
    place = finding_at("branch", space.frames([event["stack"]])[0]).place
    where = f", at {place}" if place else ""
    return f"the target {event['why']}{where}. Trace cannot follow that; try --engine taint."


def _evidence_of(policy: Policy, case: Case, events: list[Event]) -> Evidence:
    differences, operation = differences_of(events), case.operation
    fired, lines = fired_rules(events), policy.rules.of_kind(AllowLine, operation)
    evidence = Evidence(blind_spots=[_doubt(each) for each in differences if not each.is_leak])
    findings = [
        each.finding
        for each in differences
        if each.is_leak and not any(line_rules.is_at(rule, each.finding) for _, rule in lines)
    ]
    # Such a rule may be right, and yet no secret that was tried may set it off.
    for index, rule in lines:
        fired.add(index)
        evidence.blind_spots.append(
            f"the rule for the {rule.what} names no value that trace could replay. Declassify "
            "the value with a mark or a rule, or use --engine taint."
        )
    # Code that varies by itself differs between secrets too, whether it leaks or not.
    is_steady = all(each.secret for each in differences)
    (evidence.findings if is_steady else evidence.unconfirmed).extend(
        of_case(policy, case, findings)
    )
    marks = fired_marks(events, AddressSpace(events))
    evidence.declassifications = policy.rules.listed(operation, fired) + marks
    return evidence


def _doubt(difference: Difference) -> str:
    where = f" near {difference.finding.place}" if difference.finding.place else ""
    if difference.secret == 0:
        return f"two runs with the same secret differ{where}. The code may read a clock."
    return (
        f"the target crashed or exited{where} when the first secret gave way to "
        f"{difference.secret_name}. If part of the key is public, such as a header, say so "
        "with `public_sk`."
    )


def _add_coverage(
    evidence: Evidence,
    untraced: list[Event],
    events: list[Event],
    control: list[Event],
    secrets: int,
) -> None:
    if outputs(events) != outputs(untraced):
        evidence.blind_spots.append(
            "its output differs from that of an untraced run with the same seed. It may use "
            "random bytes that do not come from randombytes; if so, set `rng` in its manifest."
        )
    seen = {each.finding.kind for each in differences_of(control) if each.is_leak}
    if missed := sorted(PLANTED_KINDS - seen):
        evidence.blind_spots.append(
            f"the engine missed the {' and '.join(missed)} planted in its control."
        )
    first = named(events, "traced")[0]
    passed_over = ["sigscope's own randombytes"]
    if first["system_calls"]:
        passed_over.append("the kernel's part in system calls")
    evidence.finished, evidence.control_seen = True, not missed
    evidence.trace = TraceDetail(
        secrets=secrets, instructions=first["instructions"], passed_over=passed_over
    )
    evidence.notes.append(
        f"trace followed every instruction except {' and '.join(passed_over)}. It sees only what "
        f"its {secrets} secrets set off, so a rare branch can escape it; --runs tries more."
    )
