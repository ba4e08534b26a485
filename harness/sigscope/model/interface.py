"""What a kind of target looks like from outside: its buffers, and the operations on them.

This is data, and every job works from it. model/interfaces/ holds the descriptions themselves.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

MESSAGE = "message"
"""In a buffer's size: as many bytes as --message-bytes says."""
FRAME = "frame"
"""In a buffer's size: the bytes that the API's shim may add."""

Sizes = Mapping[str, int]
"""Bytes, by the name of each DeclaredSize."""


def total(parts: tuple[str | int, ...], extents: Sizes) -> int:
    return sum(part if isinstance(part, int) else extents[part] for part in parts)


@dataclass(frozen=True)
class DeclaredSize:
    """A size that differs from target to target. Manifests and results call it NAME_bytes."""

    name: str
    title: str
    macro: str
    """That gives it, in the target's header."""

    @property
    def key(self) -> str:
        return f"{self.name}_bytes"

    @property
    def label(self) -> str:
        """For a heading: the title if it is one word, and else the name."""
        return self.name if " " in self.title else self.title


@dataclass(frozen=True)
class Buffer:
    title: str
    size: tuple[str | int, ...]
    """The sum of these: numbers, names of declared sizes, MESSAGE and FRAME."""
    secret: bool = False
    fill: Literal["drawn", "coins", "fixed"] | None = None
    """How the harness fills it, unless an operation does: with seeded random bytes, with such
    bytes that no test holds still, or with `content` and then zeros."""
    content: bytes = b""
    shares: int = 1
    """Into how many Boolean shares a drawn value is split. They lie one after the other."""
    is_context: bool = False
    """A preparation fills it, and it is secret only where that leaves a secret."""
    partly_written: bool = False
    """Its writer need not write every byte."""
    room_of: str | None = None
    """An output that a single call makes just as large as this input."""
    room_is_told: bool = False
    """Its length starts as its capacity, since some writers read that and others never set it."""
    length_key: str | None = None
    """The field of a benchmark that gets the length produced, less the message and the frame."""

    def capacity(self, extents: Sizes) -> int:
        return total(self.size, extents)


@dataclass(frozen=True)
class Argument:
    """One argument of a C call."""

    kind: Literal["in", "out", "in-out", "length", "length-out", "value", "number"]
    """A pointer to the buffer; its length, or a pointer to that; its content; or `number`."""
    buffer: str = ""
    number: int = 0
    c_type: str = ""
    """Of a value, or of a number that is wider than a pointer."""


def reads(buffer: str) -> Argument:
    return Argument("in", buffer)


def writes(buffer: str) -> Argument:
    return Argument("out", buffer)


def length_of(buffer: str) -> Argument:
    return Argument("length", buffer)


def sets_length_of(buffer: str) -> Argument:
    return Argument("length-out", buffer)


@dataclass(frozen=True)
class Agreement:
    """The operation's output must equal another buffer."""

    output: str
    original: str
    otherwise: str
    """What to say if it does not."""


@dataclass(frozen=True)
class Rejection:
    """The operation judges an input that anyone may have made."""

    input: str
    key: str
    implicit: bool = False
    """It may reject by giving an unrelated output, with no error."""
    beside: tuple[str, ...] = ()
    """Other inputs that `input` vouches for, so that a change to one must be rejected too."""


@dataclass(frozen=True)
class Overlap:
    """The operation must work with its input inside its output."""

    check: str
    input: str
    output: str
    offsets: tuple[tuple[str | int, ...], ...] = ((0,),)
    """Each is a sum, as the size of a buffer is."""


@dataclass(frozen=True)
class Operation:
    name: str
    title: str
    """A noun, such as "key generation"."""
    function: str
    """Its C name in the interface's plain API."""
    arguments: tuple[Argument, ...]
    role: Literal["main", "preparation"] = "main"
    """A preparation runs, but is neither measured nor audited."""
    returns: int | None = 0
    """What it returns on success. None if any result will do."""
    is_status_presumed: bool = False
    """Nobody has stated `returns`, so the function may have no result at all."""
    failure: str = "the call returned an error"
    has_public_result: bool = False
    agreement: Agreement | None = None
    rejection: Rejection | None = None
    overlap: Overlap | None = None
    untimed: str | None = None
    """Why the timing engine leaves it out."""
    borrowed: tuple[str, ...] = ()
    """The buffers that only its preparation is given, which may leave it a pointer to them."""

    def _buffers(self, *kinds: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.buffer for each in self.arguments if each.kind in kinds))

    @property
    def inputs(self) -> tuple[str, ...]:
        return self._buffers("in", "in-out", "value")

    @property
    def outputs(self) -> tuple[str, ...]:
        return self._buffers("out", "in-out")

    def takes_length_of(self, buffer: str) -> bool:
        return buffer in self._buffers("length")

    @property
    def resized(self) -> tuple[str, ...]:
        """The outputs whose length it sets."""
        return self._buffers("length-out")


@dataclass(frozen=True)
class CFunction:
    name: str
    parameters: int


@dataclass(frozen=True)
class Api:
    """One way in which C code offers an interface."""

    name: str
    functions: tuple[CFunction, ...]
    shim: str | None = None
    """A file of harness/runner/entry that makes the plain API out of these functions."""
    defines: tuple[str, ...] = ()
    """For the shim."""
    takes_context: bool = False
    needs_prototype: bool = False
    """Its names are another API's too, so only a prototype or the manifest tells them apart."""
    frame_bytes: int = 0
    operations: tuple[Operation, ...] = ()
    """Its functions as they are, with no shim, if they differ from the interface's operations."""


@dataclass(frozen=True)
class AnswerField:
    """A line of a known-answer file, after `count` and `seed`."""

    name: str
    buffer: str
    length_name: str | None = None
    """Of the line before it that gives its length, if there is one."""


@dataclass(frozen=True)
class AnswerDialects:
    """What published known-answer files hold beyond NIST's own fields."""

    fields: tuple[AnswerField, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names of fields."""
    coins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By operation, the fields that hold its random bytes, in the order in which it draws them."""
    invalid: Mapping[str, str] = field(default_factory=dict)
    """By buffer, the fields of a second call of the last operation, on an invalid input."""
    joined: tuple[str, str, str] | None = None
    """A buffer that is two others, one after the other."""


@dataclass(frozen=True)
class Tradeoff:
    """What a figure of size against speed draws."""

    size: str
    operations: tuple[str, ...]


@dataclass(frozen=True)
class Interface:
    name: str
    sizes: tuple[DeclaredSize, ...]
    buffers: Mapping[str, Buffer]
    operations: tuple[Operation, ...]
    """Each after those that write what it reads."""
    checks: tuple[str, ...] = (
        *("round-trip", "repeatable", "guard-pages", "memory-errors", "calling-convention"),
        "silent",
    )
    namespace: str = ""
    """The folder that holds such code in PQClean and SUPERCOP, such as crypto_kem."""
    headers: tuple[str, ...] = ()
    """Where its API may be declared, if api.h does not do it all."""
    other_apis: tuple[Api, ...] = ()
    """In order of preference. With none, the operations' own functions are the one API."""
    key: str | None = None
    """The secret buffer that rules may declare parts of to be public."""
    context: str | None = None
    """The buffer that holds a context string, in the APIs that take one."""
    answers: tuple[AnswerField, ...] = ()
    dialects: AnswerDialects = field(default_factory=AnswerDialects)
    tradeoff: Tradeoff | None = None

    @property
    def apis(self) -> tuple[Api, ...]:
        own = tuple(CFunction(each.function, len(each.arguments)) for each in self.operations)
        return self.other_apis or (Api("plain", own),)

    @property
    def messages(self) -> tuple[str, ...]:
        """The buffers that may have any length."""
        return tuple(name for name, buffer in self.buffers.items() if buffer.size == (MESSAGE,))

    @property
    def main_operations(self) -> tuple[Operation, ...]:
        return tuple(each for each in self.operations if each.role == "main")

    @property
    def audited_operations(self) -> tuple[Operation, ...]:
        """Those that touch a secret. If none does, all: an audit of nothing must not pass."""
        touching = (op for op in self.main_operations if self.secrets(op.inputs + op.outputs))
        return tuple(touching) or self.main_operations

    def operation(self, name: str) -> Operation:
        return next(each for each in self.operations if each.name == name)

    def secrets(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if self.buffers[name].secret)

    def must_draw(self, operation: Operation) -> bool:
        """Whether it makes a secret of a scheme out of nothing but random bytes."""
        written = [self.buffers[name] for name in operation.outputs]
        makes_secret = any(each.secret and not each.partly_written for each in written)
        return makes_secret and not self.secrets(operation.inputs)

    def before(self, operation: Operation) -> tuple[Operation, ...]:
        """What must run first, in order."""
        needed, found = set(operation.inputs), []
        for earlier in reversed(self.operations[: self.operations.index(operation)]):
            if earlier.role == "preparation" or needed.intersection(earlier.outputs):
                found.append(earlier)
                needed.update(earlier.inputs)
        return tuple(reversed(found))
