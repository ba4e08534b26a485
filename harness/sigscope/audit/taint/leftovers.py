"""A verifier that reads what it never set may meet a secret that signing has left behind.

Most signers leave some on the stack, and few verifiers read it. So a few calls go before an audit.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

from sigscope.audit.taint.tracker import Setting, Tracker
from sigscope.audit.trials import usual_trial
from sigscope.host.tools import in_parallel
from sigscope.model.case import WRONG_LENGTHS
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import Event, named

# The seeds that leave of a signature one byte, and all but one.
_SHORT = (0, 1)


def are_there(events: Sequence[Event]) -> bool:
    return bool(named(events, "secret_on_stack") or named(events, "frees_secret"))


def _meets_one(setting: Setting, *, explores: bool) -> bool:
    """It is for `check` to judge a crash, if no secret has had a part in it."""
    start = -setting.case.seed % WRONG_LENGTHS
    for run in _SHORT if setting.case.damage else [0]:
        trial = usual_trial(setting.case, start + run)
        with Tracker(setting, tracks=True) as tracker:
            try:
                list(tracker.run([trial, *[replace(trial, explores=True)] * explores]))
            except TargetFault as fault:
                if fault.kind == "hang":
                    raise
        if named(tracker.events, "finding"):
            return True
    return False


def readers_among(verifiers: Sequence[Setting], work: float) -> list[Setting]:
    tried = [each for each in verifiers if each.case.prelude == 1 and each.case.damage != "flip"]
    return list(compress(tried, in_parallel(partial(_meets_one, explores=bool(work)), tried)))
