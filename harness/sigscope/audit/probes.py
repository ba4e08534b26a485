"""What the engines that follow secrets have in common: harness/runner/audit, seen from Python."""

import os
import platform
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sigscope.audit.engine import CannotSee
from sigscope.audit.generators import with_generators
from sigscope.audit.policy import Policy
from sigscope.builders.locations import shown_path
from sigscope.model.case import Case
from sigscope.model.errors import SigscopeError
from sigscope.model.interface import Rejection
from sigscope.model.results.audit import Declassification, Finding, FindingKind
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.platform import Event, Platform, Probe, named

DEFAULT_RUNS = 3

Sight = tuple[FindingKind, str | None]
"""The kind of a finding, and its detail."""
COMMON_SIGHTS: tuple[Sight, ...] = (
    ("branch", None),
    ("branch", "the count of a repeated instruction"),
    ("address", None),
    ("address", "an index of a gather or scatter"),
    (
        "address",
        "the mask of a memory access. If the source loads with no mask, pass that value through an "
        "empty `asm`",
    ),
    ("division", None),
    ("float", None),
)
"""The runners of taint and trace both number these first, in this order."""


def run_count(policy: Policy) -> int:
    return policy.options.run.runs or DEFAULT_RUNS


def tried(policy: Policy, cases: Sequence[Case], count: int, noun: str | None = None) -> str:
    """The start of a summary, such as "3 keys"."""
    interface, rejection = policy.artifact.interface, cases[0].operation.rejection
    noun = noun or ("key" if interface.namespace else "secret")
    words = f"{count:,} {noun}{'s' * (count != 1)}"
    if rejection and len(cases) > 1:
        return f"{words}, valid and invalid {interface.buffers[rejection.input].title}s"
    return words


def damaged_input(policy: Policy, case: Case, rejection: Rejection) -> str:
    title = policy.artifact.interface.buffers[rejection.input].title
    return f"a {title} of the wrong length" if case.damage == "resize" else f"an invalid {title}"


def of_case(policy: Policy, case: Case, findings: Iterable[Finding]) -> list[Finding]:
    """The findings, each saying so if it took an invalid input."""
    if not case.damage or not (rejection := case.operation.rejection):
        return list(findings)
    words = f"with {damaged_input(policy, case, rejection)}"
    return [each.model_copy(update={"case": words}) for each in findings]


def secret_probe(mode: str, policy: Policy, case: Case, **arguments: object) -> Probe:
    """Its loads are the target's and then the control's."""
    if platform.machine() != "x86_64" and mode != "memcheck" and not policy.artifact.plan.core:
        raise CannotSee(f"the {mode} engine needs an x86-64 machine.")
    given = {"runs": run_count(policy), **policy.rules.probe_arguments(case), **arguments}
    return with_generators(Probe(mode, given, parts=("audit",)))


def followed_probe(mode: str, policy: Policy, case: Case, **arguments: object) -> Probe:
    """For a mode that runs the target in the code cache."""
    probe = secret_probe(mode, policy, case, **arguments)
    return replace(probe, parts=(*probe.parts, "cache", "follow"), libraries=("Zydis",))


def prepare(where: Platform, probe: Probe) -> None:
    try:
        where.prepare(probe)
    except SigscopeError as error:
        if "Zydis" not in str(error):
            raise
        raise CannotSee(
            "this engine needs Zydis 4 to decode instructions. Install libzydis-dev "
            f"(`make setup` does). The compiler said: {error.__cause__}"
        ) from None


def outputs(events: Iterable[Event]) -> list[bytes]:
    """From sgs_round_report_outputs()."""
    return [event["data"] for event in named(events, "output")]


def fired_rules(events: Iterable[Event]) -> set[int]:
    """From sgs_rules_report()."""
    return {event["rule"] for event in named(events, "fired")}


def fired_marks(events: Sequence[Event], space: AddressSpace) -> list[Declassification]:
    """From sgs_report_marks()."""
    marks = {}
    for event in named(events, "mark"):
        file, line, reason = event["data"].split(b"\0")
        what = f"{shown_path(os.fsdecode(file))}:{int(line)}"
        marks[what] = Declassification(
            source="mark", what=what, reason=reason.decode(errors="replace")
        )
    sites = [[event["site"]] for event in named(events, "foreign_mark")]
    places = {frames[0].place for frames in space.frames(sites) if frames}
    reason = "the code calls VALGRIND_MAKE_MEM_DEFINED"
    foreign = [Declassification(source="mark", what=at, reason=reason) for at in sorted(places)]
    return [*marks.values(), *foreign]
