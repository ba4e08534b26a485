"""The residue engine: looks for secrets wherever a call may have left them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sigscope.audit.control import control_for
from sigscope.audit.engine import CannotSee, Engine
from sigscope.audit.evidence import Evidence
from sigscope.audit.other_apis import add_circumstances, other_apis
from sigscope.audit.policy import Policy
from sigscope.audit.probes import fired_rules, of_case, run_count, secret_probe, tried
from sigscope.audit.residue_search import Kind, Leftover, Search, search
from sigscope.builders.artifact import Artifact
from sigscope.builders.locations import demangled, finding_at, variable_at
from sigscope.model.case import Case
from sigscope.model.interface import Interface
from sigscope.model.interfaces import function
from sigscope.model.results.audit import Finding
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.platform import Event, Load, Platform
from sigscope.targets.manifest.audit import PublicKeyPart, PublicRandom

_Key = tuple[str, Kind]
"""The place of a finding or else its secret, and where that was left."""

_PLANTED = {Kind.STACK, Kind.FREED, Kind.STATIC}
# As harness/runner/modes/residue/places.c numbers them.
_REGISTERS = (
    *("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"),
    *(f"xmm{number}, ymm{number} or zmm{number}" for number in range(32)),
    *(f"k{number}" for number in range(8)),
    "one of x87 or MMX",
)


class ResidueEngine(Engine):
    def examine(
        self, artifact: Artifact, platform: Platform, cases: Sequence[Case], policy: Policy
    ) -> Iterator[Evidence]:
        reported: set[_Key] = set()
        for case in cases:
            evidence, found = _examined(platform, case, policy, cases)
            reported.update(found)
            yield replace(evidence, findings=of_case(policy, case, found.values()))
        # Another API's frames would only move what is left on the stack.
        others = other_apis(artifact, policy.options.run)
        other = replace(policy, artifact=others.artifact)
        if artifact.interface.key in cases[0].operation.inputs:
            notes = [f"residue did not itself call {each}." for each in demangled(others.misfits)]
            unseen = Evidence(blind_spots=[*others.blind_spots], notes=notes)
            yield replace(unseen, finished=True, control_seen=True)
        for case in others.cases_like(cases[0]):
            evidence, found = _examined(platform, case, other, cases)
            new = [found[key] for key in found if key not in reported]
            for finding in new:
                add_circumstances(other, case, finding)
            reported.update(found)
            yield replace(evidence, findings=new, summary=None)


def _examined(
    platform: Platform, case: Case, policy: Policy, cases: Sequence[Case]
) -> tuple[Evidence, dict[_Key, Finding]]:
    artifact = policy.artifact
    events, (control, *calls) = _searches(artifact, platform, case, policy)
    windows = min(call.windows for call in calls)
    leftovers = [each for call in calls for each in call.leftovers]
    kinds = (PublicKeyPart, PublicRandom)
    evidence = Evidence(
        finished=True,
        control_seen={each.place for each in control.leftovers} >= _PLANTED,
        declassifications=policy.rules.listed(case.operation, fired_rules(events), kinds),
    )
    if not case.damage:
        evidence.summary = f"{tried(policy, cases, run_count(policy))}, {windows:,} windows each"
    if not windows:
        evidence.blind_spots.append(
            "no 8 bytes of any secret are varied enough to be told from other data."
        )
    return evidence, _findings(artifact.interface, leftovers, events)


def _searches(
    artifact: Artifact, platform: Platform, case: Case, policy: Policy
) -> tuple[list[Event], list[Search]]:
    """The search of the control's call is first."""
    probe, loads = (
        secret_probe("residue", policy, case),
        [Load(artifact, case), control_for(artifact, case)],
    )
    events: list[Event] = []
    searches = []
    with platform.run(probe, loads, policy.options.run.limits) as channel:
        for event in channel.events:
            if event["event"] == "overflow":
                raise CannotSee("one call used and freed over 512 MiB, or 4 million blocks.")
            if event["event"] == "contents":
                searches.append(search(events.pop()["data"], event["data"]))
            else:
                events.append(event)
    return events, searches


def _secret_of(interface: Interface, leftover: Leftover) -> str:
    if leftover.secret != Kind.BUFFER:
        return "random bytes" if leftover.secret == Kind.RANDOM else "a marked secret"
    title = list(interface.buffers.values())[leftover.born_at].title
    return title if interface.name == function.NAME and not interface.sizes else f"the {title}"


def _where(interface: Interface, leftover: Leftover, space: AddressSpace) -> str:
    match leftover.place:
        case Kind.STACK:
            return f"on the stack, {leftover.depth:,} bytes deep"
        case Kind.THREAD_STACK:
            return "on another thread's stack"
        case Kind.REGISTER:
            return f"in a register, {_REGISTERS[leftover.site]}"
        case Kind.TAIL:
            title = list(interface.buffers.values())[leftover.site].title
            return f"in the buffer of the {title}, past the length that it returns"
        case Kind.STATIC:
            holder = space.object_at(leftover.site)
            name = holder and variable_at(holder.path, leftover.site - holder.base)
            return f"in static data, {name}" if name else "in static data"
    return "in a freed block"


def _findings(
    interface: Interface, leftovers: list[Leftover], events: list[Event]
) -> dict[_Key, Finding]:
    """A finding is at the call that freed the secret, or else where the secret was born."""
    sites = [
        each.site if each.place == Kind.FREED else each.secret != Kind.BUFFER and each.born_at
        for each in leftovers
    ]
    space = AddressSpace(events)
    # One less than a return address lies in the call.
    stacks = space.frames([[site - 1] if site else [] for site in sites])
    findings: dict[_Key, Finding] = {}
    first_of_secret: dict[tuple[Kind, int], Finding] = {}
    in_order = sorted(zip(leftovers, stacks, strict=True), key=lambda pair: pair[0].place)
    for each, frames in in_order:
        secret, where = _secret_of(interface, each), _where(interface, each, space)
        finding = finding_at("residue", frames, f"part of {secret}, {where}")
        first = first_of_secret.setdefault((each.secret, each.born_at), finding)
        # A copy in memory mostly went through a register, and is the one that has a line.
        if each.place != Kind.REGISTER or first is finding:
            findings.setdefault((finding.place or secret, each.place), finding)
        elif "in a register" not in (first.detail or ""):
            first.detail = f"{first.detail}, and {where}"
    return findings
