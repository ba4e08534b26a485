"""The other ways in which an audited call is made: through each API, and after each function."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

from sigscope.audit.other_apis import OtherApis, with_circumstances
from sigscope.audit.policy import Policy
from sigscope.audit.taint import preludes
from sigscope.audit.taint.search import search
from sigscope.audit.taint.study import Study
from sigscope.audit.taint.tracker import Setting
from sigscope.platforms.faults import TargetFault

# Of the work of a back end's search.
_API_SHARE, _PRELUDE_SHARE = 0.1, 0.025


def further_settings(own: Setting, others: OtherApis) -> list[Setting]:
    cases = others.cases_like(own.case)
    if others.artifact.interface.namespace and others.artifact.may_keep_state:
        cases += preludes.cases_with_preludes(others, own.case)
        cases += preludes.cases_after_all(others, own.case)
        cases += preludes.cases_of_verifiers(others, own.case)
    policy = replace(own.policy, artifact=others.artifact)
    return [replace(own, policy=policy, case=each) for each in cases]


def needed(settings: Sequence[Setting], study: Study, work: float) -> Iterator[Setting]:
    """The study must follow each before it asks for the next."""
    yield from (each for each in settings if not each.case.prelude)
    sequels = [each for each in settings if each.case.prelude and not each.case.may_fail]
    pairs = [each for each in sequels if not preludes.is_after_all(each.case)]
    answers = preludes.changes_before(pairs, work) if pairs else []
    yield from compress(pairs, answers)
    yield from (each for each in sequels if preludes.is_after_all(each.case) and any(answers))
    yield from (each for each in settings if each.case.may_fail and study.keeps_secret)


def follow(study: Study, setting: Setting, work: float, policy: Policy) -> None:
    is_own, chosen = setting.policy is policy, policy.options.replay
    work *= 1 if is_own else _PRELUDE_SHARE if setting.case.prelude else _API_SHARE
    follower = study.with_own_coverage() if setting.is_aside else study
    follower.follow(setting, search(setting, work), work, chosen.lead if chosen else None)
    if not is_own:
        study.add_counts(follower)
    if not is_own and not setting.case.prelude:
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
