"""A scheme ships every API that it has, and each may have code of its own."""

from dataclasses import dataclass, replace

from sigscope.audit.policy import Policy
from sigscope.builders.artifact import build
from sigscope.builders.options import OtherApi
from sigscope.builders.prototypes import parameter_count
from sigscope.model.case import Case
from sigscope.model.errors import SigscopeError
from sigscope.model.results.audit import Finding, Frame
from sigscope.platforms.choice import platform_of
from sigscope.platforms.platform import Load, Probe, observe


@dataclass
class OtherApis:
    working: list[tuple[Policy, Case]]
    gaps: list[str]


def _working(policy: Policy, case: Case, api: OtherApi) -> tuple[Policy, Case] | None:
    artifact = policy.artifact
    try:
        other = build(artifact.target, replace(artifact.plan.options, other_api=api))
        wanted = other.plan.binding.api.functions[1].parameters
        if parameter_count(api.function, other.code_paths) not in (None, wanted):
            return None
        case = replace(case, operations=other.interface.operations[: len(case.operations)])
        observe(platform_of(other), Probe("once"), [Load(other, case)], policy.options.run.limits)
    except SigscopeError:
        return None
    return replace(policy, artifact=other), case


def other_apis(policy: Policy, case: Case) -> OtherApis:
    """Those that make the case's call in another way. `api` in a manifest picks one alone."""
    plan, found = policy.artifact.plan, OtherApis([], [])
    binding, own = plan.binding, plan.binding.api
    if not own.shim or binding.interface.key not in case.operation.inputs:
        return found
    shapes: dict[str, list[OtherApi]] = {}
    for each in binding.signers:
        shapes.setdefault(each.function, []).append(OtherApi(each.api.name, each.function))
    found.gaps += (f"{each}, which fits no API" for each in binding.misfits)
    if plan.recipe.api:
        found.gaps += (f"{each}, which `api` in its manifest leaves out" for each in shapes)
        shapes = {}
    if own.takes_context and not plan.recipe.context:  # It is called again, with contexts.
        shapes[binding.functions[1]] = [OtherApi(own.name, binding.functions[1])]
    for function, apis in shapes.items():
        if working := next(filter(None, (_working(policy, case, each) for each in apis)), None):
            found.working.append(working)
        else:
            found.gaps.append(f"{function}, which does not build, or fails on the usual message")
    return found


def through(policy: Policy, words: str | None) -> str | None:
    """Adds the API to these words, if it is one of the others."""
    if not (other := policy.artifact.plan.options.other_api):
        return words
    return ", ".join(filter(None, [f"through its {other.name} API", words]))


def name_api(policy: Policy, finding: Finding) -> None:
    """One with no place gets a stack, which tells it from those of other APIs."""
    plan = policy.artifact.plan
    finding.case = through(policy, finding.case)
    if plan.options.other_api and not finding.place:
        finding.stack = [Frame(function=plan.binding.functions[1])]
