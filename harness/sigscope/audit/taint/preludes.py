"""One function of a scheme may leave what makes another leak: a cached key, or a flag.

So an audited call is also made just after each function that changes what the code keeps.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from sigscope.audit.other_apis import OtherApis
from sigscope.audit.taint import detours, kept_state
from sigscope.audit.taint.allowance import allowance_on
from sigscope.audit.taint.search import LONG_MESSAGE, search
from sigscope.audit.taint.tracker import Outcome, Setting, Tracker
from sigscope.audit.trials import Trial, usual_trial
from sigscope.model.case import Case
from sigscope.model.interface import Operation
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import named

# Of the work of an operation's search.
_PROBING_SHARE = 0.025


def _calls(others: OtherApis) -> Iterator[tuple[Operation, ...]]:
    """Each function but key generation, after those that it needs."""
    binding = others.artifact.plan.binding
    first, *later = binding.own_operations
    yield from ((*binding.interface.before(each), each) for each in later)
    for each in others.calls:
        yield first, *filter(None, [each.signer]), each.operation


def _damaged_too(case: Case) -> Iterator[Case]:
    yield case
    if any(each.rejection for each in case.operations):
        yield replace(case, damage="flip")


def cases_with_preludes(others: OtherApis, own: Case) -> Iterator[Case]:
    """Of the audited operation, through each API."""
    if not others.artifact.interface.namespace:
        return
    for case in (own, *others.cases_like(own)):
        needed = case.operations[:-1]
        for calls in _calls(others):
            if calls[-1] not in case.operations and set(needed) <= set(calls):
                operations = (*calls, case.operation)
                yield from _damaged_too(replace(own, operations=operations, prelude=len(calls) - 1))


def cases_of_verifiers(others: OtherApis, own: Case) -> Iterator[Case]:
    """They get no secret but what signing has kept, so they are part of its audit."""
    interface, every = others.artifact.interface, list(_calls(others))
    signers = [each[-1] for each in every if each[-1].name == own.operation.name]
    for first, *before, last in every:
        if last not in interface.audited_operations and before[-1:] and before[-1] in signers:
            prelude = (*(each for each in signers if each not in before), *before)
            case = replace(own, operations=(first, *prelude, last), prelude=len(prelude))
            yield from _damaged_too(replace(case, may_fail=True))


def _watched(setting: Setting, trials: Sequence[Trial], *, explores: bool) -> tuple[bool, int]:
    """Whether the state changes before any crash, and the instructions of the first call."""
    outcomes: list[Outcome] = []
    with Tracker(setting, tracks=explores, watches_state=1) as tracker, suppress(TargetFault):
        outcomes += tracker.run(trials)
        if explores and not named(tracker.events, "changed"):
            list(tracker.run(list(detours.exploring(outcomes, setting.following))))
    cost = sum(each.instructions - each.leading_up for each in outcomes[:1])
    return bool(named(tracker.events, "changed")), cost


def _changes_state(setting: Setting, work: float) -> bool | None:
    usual = usual_trial(setting.case)
    shortest, longest = setting.policy.rules.message_lengths(setting.longest)
    length = max(shortest, min(LONG_MESSAGE, longest))
    changes, cost = _watched(setting, [usual, replace(usual, length=length)], explores=False)
    if changes or not work:
        return changes
    if cost > _PROBING_SHARE * work * allowance_on(setting.platform).tracking:
        return None
    searched = search(setting, _PROBING_SHARE * work)
    trials = [each.trial for each in searched.leads if each.code]
    return _watched(searched.for_tracking(setting), trials, explores=True)[0]


def is_after_a_change(setting: Setting, work: float) -> bool | None:
    """Whether the last call of the prelude leaves anything.

    None if it usually does not, and there is too little work to force its rare paths.
    """
    if kept_state.may_be_hidden(setting.policy.artifact):
        return True
    case, known = setting.case, setting.policy.changes_state
    case = replace(case, operations=case.operations[:-1], prelude=case.prelude - 1, may_fail=True)
    if (key := (case, setting.hiding)) not in known:
        known[key] = _changes_state(replace(setting, case=case), work)
    return known[key]
