"""A case: one call and the calls before it, on inputs that follow from a seed."""

from dataclasses import dataclass, replace
from typing import Literal

from sigscope.model.interface import Interface, Operation
from sigscope.model.options import RunOptions

Damage = Literal["flip", "replace", "resize"]
WRONG_LENGTHS = 5
"""That "resize" gives for seeds in a row: see harness/runner/core/round.c."""


@dataclass(frozen=True)
class Case:
    """The same case makes the same calls, on any platform and under any engine."""

    operations: tuple[Operation, ...] = ()
    """In order. An audit examines the last."""
    seed: int = 0
    message_bytes: int = 0
    damage: Damage | None = None
    """Done to the input that an operation judges: a bit flipped, all random, or another length."""
    must_agree: bool = True
    """Whether the last operation's output is held to its agreement."""
    prelude: int = 0
    """How many of the calls just before the last are made for what they leave. They may fail."""
    may_fail: bool = False
    """Whether the last may too."""

    @property
    def operation(self) -> Operation:
        return self.operations[-1]

    @property
    def start_of_prelude(self) -> int:
        return len(self.operations) - 1 - self.prelude


def honest_use(interface: Interface, options: RunOptions) -> Case:
    return Case(interface.operations, options.seed, options.message_bytes)


def audit_cases(interface: Interface, operation: Operation, options: RunOptions) -> list[Case]:
    """The valid case, and then invalid ones if the operation takes input from anyone."""
    valid = Case((*interface.before(operation), operation), options.seed, options.message_bytes)
    if not operation.rejection:
        return [valid]
    return [valid, replace(valid, damage="flip"), replace(valid, damage="replace")]
