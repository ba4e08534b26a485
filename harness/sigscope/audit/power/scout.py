"""Runs many public values once each. harness/runner/modes/power/scout.h is the other end."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sigscope.audit.power.source import power_runner
from sigscope.audit.power.windows import PowerSetting
from sigscope.model.case import Case
from sigscope.platforms.platform import named


def public_case(first: Case, number: int) -> Case:
    """Public values are numbered from the first test's."""
    return replace(first, seed=(first.seed + number) % 2**63)


@dataclass(frozen=True)
class Scouting:
    count: int
    reached: set[int]
    """The addresses of the instructions that ran."""
    with_new_code: set[int]
    """The public values, but for 0, that were the first to reach some instruction."""
    unusual: set[int]
    """Those, and the first with each rare outcome or the longest path."""


def scout(setting: PowerSetting, case: Case, count: int, *, routine: int, enough: int) -> Scouting:
    """An outcome is rare if fewer than `enough` of the `routine` values after the first have it."""
    arguments = {"scouts": count, "routine": routine, "enough": enough}
    with power_runner(setting.policy, setting.platform, case, **arguments) as channel:
        events = list(channel.events)

    def words(kind: str) -> NDArray[np.uint32]:
        return np.frombuffer(named(events, kind)[0]["data"], np.uint32)

    addresses, firsts = words("reached").reshape(-1, 2).T.tolist()
    unusual = {*firsts, *words("rare").tolist(), *words("longest").tolist()}
    return Scouting(count, set(addresses), set(firsts) - {0}, unusual - {0})
