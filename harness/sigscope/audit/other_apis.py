"""A scheme ships every API that it has, and each may have code of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sigscope.audit.policy import Policy
from sigscope.builders.artifact import build
from sigscope.builders.plan import BuildPlan
from sigscope.model.case import Case
from sigscope.model.errors import SigscopeError
from sigscope.platforms.choice import platform_of
from sigscope.platforms.platform import Load, Probe, observe

# An API with no context mostly passes an empty one on.
_CONTEXT = "sigscope"


@dataclass
class OtherApis:
    policies: list[Policy]
    gaps: list[str]


def _choices(plan: BuildPlan) -> Iterator[tuple[str, list[str]]]:
    """Each API, with the contexts to try until it takes one."""
    own, context = plan.binding.api, plan.recipe.context
    for api in plan.binding.interface.apis:
        if api.name != own.name and api.name in plan.binding.exported and not plan.recipe.api:
            yield api.name, [context or _CONTEXT, ""] if api.takes_context else [""]
    if own.takes_context and not context:
        yield own.name, [_CONTEXT]


def _working(policy: Policy, case: Case, name: str, context: str) -> Policy | None:
    options = replace(policy.artifact.plan.options, other_api=(name, context))
    try:
        other = build(policy.artifact.target, options)
        observe(platform_of(other), Probe("once"), [Load(other, case)], policy.options.run.limits)
    except SigscopeError:
        return None
    return replace(policy, artifact=other)


def other_apis(policy: Policy, case: Case) -> OtherApis:
    """Those that make the case's call in another way. `api` in a manifest picks one alone."""
    artifact, found = policy.artifact, OtherApis([], [])
    plan, interface = artifact.plan, artifact.interface
    if interface.key not in case.operation.inputs:
        return found
    if plan.recipe.api and (others := plan.binding.exported[1:]):
        found.gaps.append(f"its {' or '.join(others)} API, which `api` in its manifest leaves out")
    for name, contexts in _choices(plan):
        if other := next(filter(None, (_working(policy, case, name, c) for c in contexts)), None):
            found.policies.append(other)
        elif "" in contexts:
            found.gaps.append(f"its {name} API, which fails: see `sigscope check`")
    return found


def through(policy: Policy, words: str | None) -> str | None:
    """A finding's case, with the API that it took if that is one of these."""
    plan = policy.artifact.plan
    if not plan.options.other_api:
        return words
    api = f"through its {plan.binding.api.name} API" + " with a context" * bool(plan.recipe.context)
    return f"{api}, {words}" if words else api
