"""A scheme ships every API that it has, and each may have code of its own."""

from dataclasses import dataclass, field, replace
from functools import cache

from sigscope.audit.generators import with_generators
from sigscope.audit.policy import Policy
from sigscope.audit.probes import damaged_input
from sigscope.builders.api import OtherCall
from sigscope.builders.artifact import Artifact, build_planned
from sigscope.builders.locations import demangled
from sigscope.builders.plan import plan_build
from sigscope.builders.prototypes import parameter_count
from sigscope.model.case import Case
from sigscope.model.errors import SigscopeError
from sigscope.model.options import RunOptions
from sigscope.model.results.audit import Finding, Frame
from sigscope.platforms.choice import platform_of
from sigscope.platforms.platform import Load, Probe, observe

WAY_OUT = "or pick one API with `api` in its manifest."


@dataclass
class OtherApis:
    artifact: Artifact
    """It can make all these calls, and those of the first API."""
    calls: list[OtherCall] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    blind_spots: list[str] = field(default_factory=list)
    misfits: list[str] = field(default_factory=list)
    """Signers of a shape that only the code itself can call."""

    def cases_like(self, case: Case) -> list[Case]:
        return [
            replace(case, operations=(*case.operations[:-1], each.operation))
            for each in self.calls
            if each.operation.name == case.operation.name
        ]


def _has_its_shape(call: OtherCall, artifact: Artifact) -> bool:
    count = parameter_count(call.operation.function, artifact.code_paths)
    return count in (None, len(call.operation.arguments))


def _signs(call: OtherCall, artifact: Artifact, options: RunOptions) -> bool:
    operations = (artifact.interface.operations[0], call.operation)
    load = Load(artifact, Case(operations, options.seed, options.message_bytes))
    try:
        observe(platform_of(artifact), with_generators(Probe("once")), [load], options.limits)
    except SigscopeError:
        return False
    return True


def _add_signers(found: OtherApis, options: RunOptions) -> None:
    others = found.artifact.plan.binding.others
    shapes: dict[str, list[OtherCall]] = {}
    for each in (each for each in others if not each.signer):
        shapes.setdefault(each.operation.function, []).append(each)
    for function, calls in shapes.items():
        fitting = [each for each in calls if _has_its_shape(each, found.artifact)]
        if signer := next(
            (each for each in fitting if _signs(each, found.artifact, options)), None
        ):
            verifiers = (each for each in others if each.signer == signer.operation)
            found.calls += (signer, *(v for v in verifiers if _has_its_shape(v, found.artifact)))
        elif fitting:
            found.blind_spots.append(
                f"{function} fails on a message of {options.message_bytes:,} bytes, so it cannot "
                f"be audited. Give it a --message-bytes or a `context` that it takes, {WAY_OUT}"
            )
        else:
            found.misfits.append(function)


@cache
def other_apis(artifact: Artifact, options: RunOptions) -> OtherApis:
    """`api` in a manifest picks one alone, though that is still tried with contexts."""
    found, own = OtherApis(artifact), artifact.plan.binding
    if not own.api.shim:
        return found
    widened = replace(artifact.plan.options, every_api=True)
    try:
        plan = plan_build(artifact.target, widened)
        if plan.binding.others:
            found.artifact = build_planned(plan)
    except SigscopeError as error:
        found.blind_spots.append(f"with its other APIs, {str(error).splitlines()[0]}")
        return found
    left_out = plan.binding.left_out
    if artifact.plan.recipe.api:
        found.gaps += (
            f"{each}, which `api` in its manifest leaves out" for each in demangled(left_out)
        )
    else:
        found.misfits += left_out
    _add_signers(found, options)
    return found


def _other_call(policy: Policy, case: Case) -> OtherCall | None:
    others = policy.artifact.plan.binding.others
    return next((each for each in others if each.operation == case.operation), None)


def api_of(policy: Policy, case: Case) -> str:
    other = _other_call(policy, case)
    return other.api if other else policy.artifact.plan.binding.api.name


def with_circumstances(policy: Policy, case: Case, words: str | None) -> str | None:
    """Says first how the call was made, if that was not the usual way."""
    parts = []
    if case.may_fail:
        parts.append(f"in {case.operation.title}")
    elif other := _other_call(policy, case):
        parts.append(f"through its {other.api} API")
    if case.prelude:
        before = case.operations[-2]
        parts.append(f"after {before.title}")
        if case.damage and before.rejection:
            parts[-1] += f" with {damaged_input(policy, case, before.rejection)}"
    return ", ".join(filter(None, [*parts, words])) or None


def add_circumstances(policy: Policy, case: Case, finding: Finding) -> None:
    """One with no place gets a stack, which tells it from those of other APIs."""
    finding.case = with_circumstances(policy, case, finding.case)
    is_own = case.operation.function in policy.artifact.plan.binding.functions
    if _other_call(policy, case) and not (is_own or finding.place):
        finding.stack = [Frame(function=case.operation.function)]
