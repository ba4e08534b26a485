"""valgrind's memcheck on the same case. It knows other rules, real threads and memory errors.

It cannot run on an emulated core, where the emulator checks the heap instead.
"""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from sigscope.audit.control import control_for
from sigscope.audit.policy import Policy
from sigscope.audit.probes import fired_rules, of_case, secret_probe
from sigscope.audit.taint.code import Stretch, byte_at
from sigscope.builders.locations import finding_at, function_symbols
from sigscope.model.case import Case
from sigscope.model.results.audit import Finding, FindingKind
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.emulator.platform import Emulator
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.memcheck import MEMCHECK, wrapper_stubs
from sigscope.platforms.platform import Load, Probe, named, observe
from sigscope.targets.manifest.audit import PublicVariable

_KIND_OF_REPORT: dict[str, FindingKind] = {"UninitCondition": "branch", "UninitValue": "address"}
_ALONE = "memcheck alone sees it, and takes uninitialised memory for a secret too"


@dataclass
class Opinion:
    sightings: list[Finding] = field(default_factory=list)
    code: dict[str, Stretch] = field(default_factory=dict)
    """By the place of a sighting: a byte of the target's innermost instruction there."""
    in_target: set[str] = field(default_factory=set)
    """The places with a sighting in the target's own code, and not in the C library."""
    memory_errors: list[str] = field(default_factory=list)
    fired: set[int] = field(default_factory=set)
    absence: str | None = None
    """Why it is no whole opinion."""


def second_opinion(policy: Policy, case: Case, runs: int = 1) -> Opinion:
    if not shutil.which("valgrind"):
        return Opinion(absence="valgrind is not installed")
    if policy.artifact.plan.isa == "avx512":
        return Opinion(absence="valgrind cannot run AVX-512")
    control = control_for(policy.artifact, case)
    stubs = wrapper_stubs(entry.symbol for entry in policy.rules.hooked_entries(case.operation))
    probe = secret_probe("memcheck", policy, case, runs=runs, stubs=stubs)
    events = observe(
        MEMCHECK, probe, [Load(policy.artifact, case), control], policy.options.run.limits
    )
    space, reports = AddressSpace(events), named(events, "report")
    opinion, seen_in_control = Opinion(fired=fired_rules(events)), set()
    stacks = space.frames([each["stack"] for each in reports], with_columns=True)
    for report, frames in zip(reports, stacks, strict=True):
        kind, holder = _KIND_OF_REPORT.get(report["kind"]), space.object_at(report["stack"][0])
        finding = finding_at(kind or "address", frames, _ALONE)
        if holder and holder.path == control.artifact.path:
            seen_in_control.add(kind)
        elif kind:
            opinion.sightings += of_case(policy, case, [finding])
            if own := next(filter(None, map(partial(byte_at, space), report["stack"])), None):
                opinion.code[finding.place] = own
            if byte_at(space, report["stack"][0]):
                opinion.in_target.add(finding.place)
        else:
            # What a stray read returns counts as public, whatever it really is.
            place = finding.place or "no known line"
            opinion.memory_errors.append(f"memcheck reports “{report['what']}” at {place}.")
    if policy.rules.of_kind(PublicVariable, case.operation):
        opinion.sightings, opinion.absence = [], "it cannot apply `public_variable`"
    elif obstacles := named(events, "obstacle"):
        opinion.absence = obstacles[0]["why"].rstrip(".")
    elif not named(events, "finished") or seen_in_control != set(_KIND_OF_REPORT.values()):
        opinion.absence = "it missed the leaks planted in its control"
    return opinion


def heap_errors(policy: Policy, cases: Sequence[Case]) -> Iterator[str]:
    artifact = policy.artifact
    has_heap = any(each.name == "malloc" for each in function_symbols(artifact.path))
    for case in cases if has_heap else ():
        assert artifact.plan.core
        emulator = Emulator(artifact.plan.core, has_redzones=True)
        try:
            observe(emulator, Probe("once"), [Load(artifact, case)], policy.options.run.limits)
        except TargetFault as fault:
            yield f"{fault.detail}."
