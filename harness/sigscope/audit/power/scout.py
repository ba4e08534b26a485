"""Runs many public values once each. harness/runner/modes/power/scout.h is the other end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sigscope.audit.power.public_choices import PublicChoice, encoded
from sigscope.audit.power.source import power_runner
from sigscope.audit.power.windows import PowerSetting
from sigscope.model.case import Case


@dataclass(frozen=True)
class Scouting:
    choices: Sequence[PublicChoice]
    reached: dict[int, PublicChoice]
    """By the address of each instruction that ran, the first to reach it."""
    constants: list[tuple[int, int]]
    """The address of each write that only ever had one value, and that value."""
    unusual: set[PublicChoice]
    """The first with each rare outcome, and with the longest path."""
    writes: NDArray[np.uint64]
    """For each choice."""
    costs: NDArray[np.uint64]
    """For each choice, the instructions of its call and of those that lead up to it."""


def scout(
    setting: PowerSetting, case: Case, choices: Sequence[PublicChoice], **arguments: int
) -> Scouting:
    with power_runner(setting.policy, setting.platform, case, scout=1, **arguments) as channel:
        channel.send(encoded(choices))
        events = {event["event"]: event for event in channel.events}

    def rows(
        kind: str, width: int, word: type[np.unsignedinteger] = np.uint32
    ) -> NDArray[np.uint64]:
        return np.frombuffer(events[kind]["data"], word).reshape(-1, width).astype(np.uint64)

    instructions, writes, earlier = rows("lengths", 3, np.uint64).T
    return Scouting(
        choices,
        {address: choices[first] for address, first in rows("reached", 2).tolist()},
        rows("constants", 2).tolist(),
        {choices[each] for each in (*rows("rare", 1).ravel(), instructions.argmax())},
        writes,
        instructions + earlier,
    )
