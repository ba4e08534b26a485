"""One function of a scheme may leave what makes another leak: a cached key, or a flag.

So an audited call is also made just after each function that changes what the code keeps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sigscope.audit.other_apis import OtherApis
from sigscope.audit.taint import detours
from sigscope.audit.taint.search import LONG_MESSAGE, search
from sigscope.audit.taint.tracker import Setting, Tracker
from sigscope.audit.trials import Trial, usual_trial
from sigscope.host.tools import in_parallel
from sigscope.model.case import WRONG_LENGTHS, Case
from sigscope.model.interface import Operation
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import named

# Of the work of an operation's search.
_PROBING_SHARE = 0.025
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


def cases_of_verifiers(others: OtherApis, own: Case) -> Iterator[Case]:
    """They get no secret but one that the code has left, so they are part of signing's audit."""
    interface, every = others.artifact.interface, list(_calls(others))
    signers = [each[-1] for each in every if each[-1].name == own.operation.name]
    for first, *before, last in every:
        if last not in interface.audited_operations and before[-1:] and before[-1] in signers:
            case = replace(own, operations=(first, *before, last), prelude=1, may_fail=True)
            yield from _damaged_too(case)
            # From the same seed, key generation makes the same key again.
            between = (first, *signers) if others.artifact.may_keep_state else ()
            for each in (each for each in between if each not in before):
                yield replace(case, operations=(first, *before, each, last), prelude=2)


def _is_seen_to_change(setting: Setting, trials: Sequence[Trial], *, explores: bool) -> bool:
    with Tracker(setting, tracks=explores, watches_state=1) as tracker:
        outcomes = list(tracker.run(trials))
        if explores and not named(tracker.events, "changed"):
            list(tracker.run(list(detours.exploring(outcomes, setting.following))))
    return bool(named(tracker.events, "changed"))


def _changes_on_any_path(setting: Setting, trials: Sequence[Trial], work: float) -> bool:
    if _is_seen_to_change(setting, trials, explores=False):
        return True
    if not work:
        return False
    searched = search(setting, _PROBING_SHARE * work)
    leads = [each.trial for each in searched.leads if each.code]
    return _is_seen_to_change(searched.for_tracking(setting), leads, explores=True)


def _crashes_or_changes(setting: Setting, trials: Sequence[Trial], work: float) -> bool | None:
    """None for a crash. A busy machine must not pass for one."""
    try:
        return _changes_on_any_path(setting, trials, work)
    except TargetFault as fault:
        if fault.kind == "hang":
            raise
        return None


def _changes_state(setting: Setting, work: float) -> bool:
    if setting.policy.artifact.may_hide_state:
        return True
    usual = usual_trial(setting.case)
    shortest, longest = setting.policy.rules.message_lengths(setting.longest)
    trials = [usual, replace(usual, length=max(shortest, min(LONG_MESSAGE, longest)))]
    if setting.case.damage == "resize":
        trials = [usual_trial(setting.case, run) for run in range(WRONG_LENGTHS)]
    if setting.case.damage:
        # Nothing follows its crash. What else it does is a forced side of the valid input's call.
        return any(_crashes_or_changes(setting, [each], 0) for each in trials)
    return _crashes_or_changes(setting, trials, work) is not False


def _up_to_end_of_prelude(case: Case) -> Case:
    return replace(case, operations=case.operations[:-1], prelude=case.prelude - 1, may_fail=True)


def changes_before(settings: Sequence[Setting], work: float) -> list[bool]:
    """For each, whether the last call of its prelude may leave anything."""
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
