"""One function of a scheme may leave what makes another leak: a cached key, or a flag.

So an audited call is also made just after each function that changes what the code keeps.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sigscope.audit.other_apis import OtherApis
from sigscope.audit.taint import detours, kept_state
from sigscope.audit.taint.allowance import allowance_on
from sigscope.audit.taint.search import LONG_MESSAGE, search
from sigscope.audit.taint.tracker import Outcome, Setting, Tracker
from sigscope.audit.trials import Trial, usual_trial
from sigscope.host.tools import in_parallel
from sigscope.model.case import Case
from sigscope.model.interface import Operation
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import named

# Of the work of an operation's search.
_PROBING_SHARE = 0.025
# That seeds in a row give, in harness/runner/core/round.c.
_WRONG_LENGTHS = 4
# A verifier with its signer, and what the steps of a case have room for.
_LONGEST_PAIRED, _LONGEST_PRELUDE = 2, 14


def _calls(others: OtherApis) -> Iterator[tuple[Operation, ...]]:
    """Each function but key generation, after those that it needs."""
    binding = others.artifact.plan.binding
    first, *later = binding.own_operations
    yield from ((*binding.interface.before(each), each) for each in later)
    for each in others.calls:
        yield first, *filter(None, [each.signer]), each.operation


def _damaged_too(case: Case) -> Iterator[Case]:
    yield case
    for each in case.operations:
        if each.rejection:
            yield replace(case, damage="flip")
            if each.takes_length_of(each.rejection.input):
                yield replace(case, damage="resize")


def cases_with_preludes(others: OtherApis, own: Case) -> Iterator[Case]:
    """Of the audited operation, through each API."""
    for case in (own, *others.cases_like(own)):
        needed = case.operations[:-1]
        for calls in _calls(others):
            if calls[-1] not in case.operations and set(needed) <= set(calls):
                operations = (*calls, case.operation)
                yield from _damaged_too(replace(own, operations=operations, prelude=len(calls) - 1))


def cases_after_all(others: OtherApis, own: Case) -> Iterator[Case]:
    """One function may leave something only after another has. Trials repeat, so any order does."""
    first, *later = dict.fromkeys(each for calls in _calls(others) for each in calls)
    for case in (own, *others.cases_like(own)) if len(later) > _LONGEST_PAIRED else ():
        prelude = later[:_LONGEST_PRELUDE]
        yield replace(own, operations=(first, *prelude, case.operation), prelude=len(prelude))


def is_after_all(case: Case) -> bool:
    return case.prelude > _LONGEST_PAIRED


def cases_of_verifiers(others: OtherApis, own: Case) -> Iterator[Case]:
    """They get no secret but one that the code has kept, so they are part of signing's audit."""
    interface, every = others.artifact.interface, list(_calls(others))
    signers = [each[-1] for each in every if each[-1].name == own.operation.name]
    for first, *before, last in every:
        if last not in interface.audited_operations and before[-1:] and before[-1] in signers:
            case = replace(own, operations=(first, *before, last), prelude=1, may_fail=True)
            yield from _damaged_too(case)
            # From the same seed, key generation makes the same key again.
            for each in (each for each in (first, *signers) if each not in before):
                yield replace(case, operations=(first, *before, each, last), prelude=2)


@contextmanager
def _up_to_any_crash() -> Iterator[None]:
    """A busy machine must not pass for one."""
    try:
        yield
    except TargetFault as fault:
        if fault.kind == "hang":
            raise


def _watched(setting: Setting, trials: Sequence[Trial], *, explores: bool) -> tuple[bool, int]:
    """Whether the state changes before any crash, and the instructions of the first call."""
    outcomes: list[Outcome] = []
    with Tracker(setting, tracks=explores, watches_state=1) as tracker, _up_to_any_crash():
        outcomes += tracker.run(trials)
        if explores and not named(tracker.events, "changed"):
            list(tracker.run(list(detours.exploring(outcomes, setting.following))))
    cost = sum(each.instructions - each.leading_up for each in outcomes[:1])
    return bool(named(tracker.events, "changed")), cost


def _changes_state(setting: Setting, work: float) -> bool | None:
    if kept_state.may_be_hidden(setting.policy.artifact):
        return True
    usual = usual_trial(setting.case)
    shortest, longest = setting.policy.rules.message_lengths(setting.longest)
    length = max(shortest, min(LONG_MESSAGE, longest))
    trials = [usual_trial(setting.case, run) for run in range(_WRONG_LENGTHS)]
    trials = trials if setting.case.damage == "resize" else [usual, replace(usual, length=length)]
    changes, cost = _watched(setting, trials, explores=False)
    # What else a damaged input does is a forced side of the valid one's call.
    if changes or not work or setting.case.damage:
        return changes
    if cost <= _PROBING_SHARE * work * allowance_on(setting.platform).tracking:
        with _up_to_any_crash():
            searched = search(setting, _PROBING_SHARE * work)
            trials = [each.trial for each in searched.leads if each.code]
            return _watched(searched.for_tracking(setting), trials, explores=True)[0]
    return None


def _up_to_end_of_prelude(case: Case) -> Case:
    return replace(case, operations=case.operations[:-1], prelude=case.prelude - 1, may_fail=True)


def changes_before(settings: Sequence[Setting], work: float) -> list[bool | None]:
    """For each, whether the last call of its prelude leaves anything.

    None if it usually does not, and its rare paths could not be forced.
    """
    keys = [(_up_to_end_of_prelude(each.case), each.hiding) for each in settings]
    known = settings[0].policy.changes_state
    new = {
        key: replace(each, case=key[0])
        for key, each in zip(keys, settings, strict=True)
        if key not in known
    }
    known.update(
        zip(new, in_parallel(partial(_changes_state, work=work), new.values()), strict=True)
    )
    return [known[key] for key in keys]
