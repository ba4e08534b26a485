"""The other ways in which an audited call is made: through each API, and after each function."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

from sigscope.audit.other_apis import OtherApis, with_circumstances
from sigscope.audit.policy import Policy
from sigscope.audit.taint import leftovers, preludes
from sigscope.audit.taint.search import search
from sigscope.audit.taint.study import Study
from sigscope.audit.taint.tracker import Role, Setting
from sigscope.model.case import Case
from sigscope.platforms.faults import TargetFault

# Of the work of a back end's search.
_SHARES: dict[Role, float] = {"own": 1, "preparation": 1, "other api": 0.1}
_PRELUDE_SHARE = 0.025


def further_settings(own: Setting, others: OtherApis) -> list[Setting]:
    cases: dict[Role, Iterable[Case]] = {"other api": others.cases_like(own.case)}
    if others.artifact.interface.namespace and others.artifact.may_keep_state:
        cases["after one"] = preludes.cases_with_preludes(others, own.case)
        cases["after all"] = preludes.cases_after_all(others, own.case)
    if others.artifact.interface.namespace:
        cases["verifier"] = preludes.cases_of_verifiers(others, own.case)
    policy = replace(own.policy, artifact=others.artifact)
    return [
        replace(own, policy=policy, case=each, role=role) for role in cases for each in cases[role]
    ]


def needed(settings: Sequence[Setting], study: Study, work: float) -> Iterator[Setting]:
    """The study must follow each before it asks for the next."""
    yield from (each for each in settings if each.role in _SHARES)
    pairs = [each for each in settings if each.role == "after one"]
    answers = preludes.changes_before(pairs, work) if pairs else []
    yield from compress(pairs, answers)
    yield from (each for each in settings if each.role == "after all" and any(answers))
    verifiers = [each for each in settings if each.role == "verifier"]
    if study.keeps_secret:
        yield from verifiers
    elif study.leaves_secret:
        yield from leftovers.readers_among(verifiers, work)


def follow(study: Study, setting: Setting, work: float, policy: Policy) -> None:
    chosen = policy.options.replay
    work *= _SHARES.get(setting.role, _PRELUDE_SHARE)
    follower = study if setting.role == "own" else study.with_own_coverage()
    follower.follow(setting, search(setting, work), work, chosen.lead if chosen else None)
    if setting.role != "preparation":
        study.add_counts(follower)
    if setting.role == "other api":
        study.add_code(follower, policy.artifact.path, setting.policy.artifact.path)


def follow_to_any_crash(study: Study, setting: Setting, work: float, policy: Policy) -> None:
    try:
        follow(study, setting, work, policy)
    except TargetFault as fault:
        if not setting.case.prelude or fault.kind == "hang":
            raise
        # Other inputs of the sequence may have left a state, and not crashed.
        words = with_circumstances(setting.policy, setting.case, None)
        study.evidence.blind_spots.append(
            f"{fault.detail} on the way to a call {words}. `sigscope check` may say why."
        )
