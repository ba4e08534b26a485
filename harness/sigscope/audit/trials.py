"""A trial: one choice of inputs for a case. harness/runner/audit/trial.h is the other end."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from sigscope.model.case import Case
from sigscope.model.interface import Interface
from sigscope.platforms import wire

_REQUEST = struct.Struct("=17Q")
NO_MORE_TRIALS = bytes(_REQUEST.size)

Family = Literal[
    "usual", "length", "content", "context", "odd context", "alignment", "null", "sequence"
]
"""What sets a trial apart from ordinary use, which a target might not take."""


@dataclass(frozen=True)
class Trial:
    key_seed: int
    """Of the calls that lead up to the audited one."""
    seed: int
    length: int
    """Of the message."""
    calls: int = 1
    """Of the audited operation, on one key, each with the next seed."""
    given: Mapping[str, bytes] = field(default_factory=dict)
    """Public inputs, in place of those that the seed would make."""
    shifted: tuple[str, ...] = ()
    """The buffers that do not start at a page."""
    shift: int = 0
    """Their distance from it, up to 32. With 0, each has another."""
    null: tuple[str, ...] = ()
    """The empty buffers that are passed as null pointers."""
    context_bytes: int | None = None
    """In place of the usual context, if the build lets it vary: see sigscope/builders/entry.py."""
    family: Family = "usual"
    wants_comparisons: bool = False
    explores: bool = False
    """Its call is made only to look behind the branches on its path."""
    restarts: bool = False
    """Its call is the first after a new set-up: see harness/runner/trials/restart.h."""
    loads_keys: bool = False
    """The calls that lead up to it then come before that set-up, as if in another process."""
    limit: int = 0
    """On the instructions of one call, unless 0."""

    @property
    def is_in_copy(self) -> bool:
        """Then its process is left as it was."""
        return self.explores or self.restarts

    def plain(self) -> Self:
        """The same call, made in the process itself."""
        return replace(self, explores=False, restarts=False, loads_keys=False)

    def only(self, call: int) -> Self:
        return replace(self, seed=self.seed + call, calls=1)

    def encoded(self, interface: Interface) -> bytes:
        given = [self.given[name] for name in interface.buffers if name in self.given]
        head = _REQUEST.pack(
            *(self.calls, self.key_seed % 2**64, self.seed % 2**64, self.length, self.shift),
            wire.set_of(interface, self.shifted),
            wire.set_of(interface, interface.messages),
            wire.set_of(interface, self.null),
            wire.set_of(interface, contexts(interface)),
            0 if self.context_bytes is None else self.context_bytes ^ usual_context(interface),
            wire.set_of(interface, self.given),
            *(self.family == "usual", self.wants_comparisons, self.explores, self.restarts),
            *(self.loads_keys, self.limit),
        )
        return b"".join((head, *given))


def usual_trial(case: Case, run: int = 0) -> Trial:
    return Trial(case.seed + run, case.seed + run, case.message_bytes)


def contexts(interface: Interface) -> list[str]:
    """The buffer that a trial cuts a context from, if there is one."""
    name = interface.context
    return [name] if name and interface.buffers[name].fill == "drawn" else []


def usual_context(interface: Interface) -> int:
    """Its length, in a build that lets contexts vary."""
    return sum(len(interface.buffers[name].content) for name in contexts(interface))


def open_inputs(interface: Interface, case: Case) -> list[str]:
    """Those of the audited call, and of its prelude, that anyone may choose."""
    needed, chosen = (
        case.operations[: case.start_of_prelude],
        case.operations[case.start_of_prelude :],
    )
    earlier = {name for each in needed for name in each.inputs + each.outputs}
    rejection = case.operation.rejection if case.damage == "replace" else None
    return [
        name
        for name in dict.fromkeys(name for each in chosen for name in each.inputs)
        if (rejection and name == rejection.input)
        or (
            name not in earlier
            and interface.buffers[name].fill == "drawn"
            and not interface.buffers[name].secret
        )
    ]
