"""A scheme ships every API that it has, and each may have code of its own."""

from dataclasses import dataclass, replace

from sigscope.audit.policy import Policy
from sigscope.builders.artifact import build
from sigscope.builders.options import OtherApi
from sigscope.model.case import Case
from sigscope.model.errors import SigscopeError
from sigscope.model.results.audit import Finding, Frame
from sigscope.platforms.choice import platform_of
from sigscope.platforms.platform import Load, Probe, observe


@dataclass
class OtherApis:
    policies: list[Policy]
    gaps: list[str]


def other_apis(policy: Policy, case: Case) -> OtherApis:
    """Those that make the case's call in another way. `api` in a manifest picks one alone."""
    artifact, found = policy.artifact, OtherApis([], [])
    plan, own = artifact.plan, artifact.plan.binding.api
    if artifact.interface.key not in case.operation.inputs:
        return found
    names = list(dict.fromkeys(each.api.name for each in plan.binding.signers))
    names = [each for each in names if each != own.name]
    if plan.recipe.api and names:
        found.gaps.append(f"its {' or '.join(names)} API, which `api` in its manifest leaves out")
        names = []
    # Its own is called again, with contexts.
    for name in names + [own.name] * (own.takes_context and not plan.recipe.context):
        options = replace(plan.options, other_api=OtherApi(name, case.message_bytes))
        try:
            other, limits = build(artifact.target, options), policy.options.run.limits
            observe(platform_of(other), Probe("once"), [Load(other, case)], limits)
        except SigscopeError:
            found.gaps.append(f"its {name} API, which fails: see `sigscope check`")
        else:
            found.policies.append(replace(policy, artifact=other))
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
