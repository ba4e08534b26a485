"""A verifier that reads what it never set may meet a secret that signing has left behind.

Most signers leave some on the stack, and few verifiers read it. So a few calls go before an audit.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from sigscope.audit.taint.tracker import Setting, Tracker
from sigscope.audit.trials import Trial, usual_trial
from sigscope.host.tools import in_parallel
from sigscope.model.case import WRONG_LENGTHS
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import Event, named


def are_there(events: Sequence[Event]) -> bool:
    return bool(named(events, "secret_on_stack") or named(events, "frees_secret"))


def _meets_one(setting: Setting, trials: Sequence[Trial]) -> bool:
    """It is for `check` to judge a crash, if no secret has had a part in it."""
    with Tracker(setting, tracks=True) as tracker:
        try:
            list(tracker.run(trials))
        except TargetFault as fault:
            if fault.kind == "hang":
                raise
    return bool(named(tracker.events, "finding"))


def readers_among(verifiers: Sequence[Setting], work: float) -> list[Setting]:
    """To force a whole verification is dear, and the APIs share most of one."""
    tried = [each for each in verifiers if each.case.prelude == 1 and each.case.damage != "flip"]

    def reads(setting: Setting) -> bool:
        case = setting.case
        # If it is resized, it has one byte.
        trial = usual_trial(case, -case.seed % WRONG_LENGTHS)
        explores = bool(work) and (bool(case.damage) or setting is tried[0])
        if _meets_one(setting, [trial, *[replace(trial, explores=True)] * explores]):
            return True
        all_but_a_byte = usual_trial(case, (1 - case.seed) % WRONG_LENGTHS)
        return bool(case.damage) and _meets_one(setting, [all_but_a_byte])

    return list(compress(tried, in_parallel(reads, tried)))
