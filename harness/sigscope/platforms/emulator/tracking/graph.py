"""Expressions on 64-bit words, and the steps of harness/runner/replay/replay.h that compute them.

A shadow has a 1 for each secret bit. Rules compute shadows, and the few values that they need.
"""

import operator
import struct
from collections.abc import Callable, Iterable
from enum import IntEnum

Node = int
"""An index into a Graph."""

ONES = 2**64 - 1
STEP = struct.Struct("=BBHHHQ")
ZERO_SLOT, IT_SLOT, FIRST_REGISTER_SLOT = 0, 1, 2
_FIRST_SCRATCH_SLOT = 256


class Opcode(IntEnum):
    """As in replay.h. The last two are leaves, which need no step."""

    END = 0
    OR = 1
    AND = 2
    XOR = 3
    ADD = 4
    SUB = 5
    SHL = 6
    SHR = 7
    SAR = 8
    ANY = 9
    UPWARDS = 10
    VALUE = 11
    LOAD = 12
    STORE = 13
    CHECK = 14
    CALL = 15
    UNCOVERED = 16
    SELECT = 17
    CONSTANT = 18
    SLOT = 19


def _shift_right_signed(a: int, b: int) -> int:
    return (a - (a >> 63 << 64)) >> min(b, 63)


_FOLD: dict[Opcode, Callable[[int, int], int]] = {
    Opcode.OR: operator.or_,
    Opcode.AND: operator.and_,
    Opcode.XOR: operator.xor,
    Opcode.ADD: operator.add,
    Opcode.SUB: operator.sub,
    Opcode.SHL: lambda a, b: a << min(b, 64),
    Opcode.SHR: lambda a, b: a >> min(b, 64),
    Opcode.SAR: _shift_right_signed,
    Opcode.ANY: lambda a, b: b if a else 0,
    Opcode.UPWARDS: lambda a, b: (a | -a) & b,
}
_COMMUTING = (Opcode.OR, Opcode.AND, Opcode.XOR, Opcode.ADD)
_IDLE_WITH_ZERO = (
    Opcode.OR,
    Opcode.XOR,
    Opcode.ADD,
    Opcode.SUB,
    Opcode.SHL,
    Opcode.SHR,
    Opcode.SAR,
)


def step(
    code: Opcode, *, size: int = 0, to: int = 0, a: int = 0, b: int = 0, number: int = 0
) -> bytes:
    return STEP.pack(code, size, to, a, b, number)


class Graph:
    """Equal expressions are one node. Each node knows which of its bits can be 1."""

    def __init__(self) -> None:
        self._rows: list[tuple[Opcode, int, int]] = []
        self._index: dict[tuple[Opcode, int, int], Node] = {}
        self.bits: list[int] = []
        self.zero = self.constant(0)

    def _node(self, code: Opcode, a: int, b: int, bits: int) -> Node:
        row = (code, a, b)
        if (found := self._index.get(row)) is None:
            found = self._index[row] = len(self._rows)
            self._rows.append(row)
            self.bits.append(bits)
        return found

    def constant(self, number: int) -> Node:
        return self._node(Opcode.CONSTANT, number & ONES, 0, number & ONES)

    def number(self, node: Node | None) -> int | None:
        """None unless it is a constant."""
        return None if node is None or self._rows[node][0] != Opcode.CONSTANT else self.bits[node]

    def slot(self, slot: int, bits: int) -> Node:
        return self._node(Opcode.SLOT, slot, 0, bits)

    def value_of(self, register: int, bits: int) -> Node:
        return self._node(Opcode.VALUE, register, 0, bits)

    def load(self, address: Node, size: int) -> Node:
        return self._node(Opcode.LOAD, address, size, (1 << 8 * size) - 1)

    def apply(self, code: Opcode, a: Node, b: Node) -> Node:
        if (number := self.number(b)) is not None:
            return self.with_number(code, a, number)
        if code in _COMMUTING and (number := self.number(a)) is not None:
            return self.with_number(code, b, number)
        if code == Opcode.OR:
            return (
                a if a == b else self._node(code, min(a, b), max(a, b), self.bits[a] | self.bits[b])
            )
        if a == self.zero and code in (Opcode.SHL, Opcode.SHR, Opcode.SAR):
            return a
        return self._node(code, a, b, ONES)

    def with_number(self, code: Opcode, a: Node, number: int) -> Node:
        number &= ONES
        inner, first, second = self._rows[a]
        if inner == Opcode.CONSTANT:
            return self.constant(_FOLD[code](first, number))
        if number == 0 and code in _IDLE_WITH_ZERO:
            return a
        bits = ONES
        if code in (Opcode.AND, Opcode.SHL, Opcode.SHR):
            keep = _FOLD[code]
            if not (bits := keep(self.bits[a], number) & ONES):
                return self.zero
            if code == Opcode.AND and bits == self.bits[a]:
                return a
            # Undoes the packing of a part of a register, when that part is read back.
            for lost, kept in ((first, second), (second, first)) if inner == Opcode.OR else ():
                if not keep(self.bits[lost], number) & ONES:
                    return self.with_number(code, kept, number)
        elif code in (Opcode.ANY, Opcode.UPWARDS):
            bits = number
            if code == Opcode.ANY and inner in (Opcode.ANY, Opcode.UPWARDS):
                return self.with_number(code, first, number)
        return self._node(code, a, self.constant(number), bits)

    def union(self, shadows: Iterable[Node]) -> Node:
        whole = self.zero
        for each in shadows:
            whole = self.apply(Opcode.OR, whole, each)
        return whole

    def row(self, node: Node) -> tuple[Opcode, int, int]:
        return self._rows[node]


class Program:
    """The steps of one instruction. Add all that reads the old state before what changes it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._slots = {graph.zero: ZERO_SLOT}
        self._next_slot = _FIRST_SCRATCH_SLOT
        self.steps: list[bytes] = []

    def _address(self, node: Node) -> tuple[int, int]:
        """A slot and an offset. The replay itself drops all but 32 bits of their sum."""
        offset = 0
        while True:
            code, a, b = self._graph.row(node)
            number = self._graph.number(b) if code in (Opcode.AND, Opcode.ADD, Opcode.SUB) else None
            if number is None or (code == Opcode.AND and ~number % 2**32):
                return self.compute(node), offset & ONES
            node, offset = a, offset + {Opcode.ADD: number, Opcode.SUB: -number}.get(code, 0)

    def _fresh_slot(self) -> int:
        self._next_slot += 1
        return self._next_slot

    def _emit(self, node: Node, to: int | None) -> int:
        code, a, b = self._graph.row(node)
        if code == Opcode.CONSTANT:
            code, fields = Opcode.OR, {"number": a}
        elif code == Opcode.VALUE:
            fields = {"number": a}
        elif code == Opcode.LOAD:
            base, offset = self._address(a)
            fields = {"a": base, "number": offset, "size": b}
        elif (number := self._graph.number(b)) is not None:
            fields = {"a": self.compute(a), "number": number}
        else:
            fields = {"a": self.compute(a), "b": self.compute(b)}
        to = self._fresh_slot() if to is None else to
        self.steps.append(step(code, to=to, **fields))
        return to

    def compute(self, node: Node) -> int:
        """The slot that holds it."""
        if node not in self._slots:
            code, slot, _ = self._graph.row(node)
            self._slots[node] = slot if code == Opcode.SLOT else self._emit(node, None)
        return self._slots[node]

    def check(self, shadow: Node, kind: int) -> None:
        if shadow != self._graph.zero:
            self.steps.append(step(Opcode.CHECK, a=self.compute(shadow), number=kind))

    def select(
        self, condition: Node, offered: Node, *, way: int, register: int = 0, number: int = 0
    ) -> None:
        a, b = self.compute(condition), self.compute(offered)
        self.steps.append(step(Opcode.SELECT, size=way, to=register, a=a, b=b, number=number))

    def commit(self, stores: list[tuple[Node, int, Node]], registers: dict[int, Node]) -> None:
        """Writes them all as if at once. A store is an address, a size and a shadow."""
        changed = {
            slot: node
            for slot, node in registers.items()
            if self._graph.row(node)[:2] != (Opcode.SLOT, slot)
        }
        if len(changed) == 1 and not stores:
            ((slot, node),) = changed.items()
            if node not in self._slots and self._graph.row(node)[0] != Opcode.SLOT:
                self._emit(node, slot)
                return
        sources = {slot: self.compute(node) for slot, node in changed.items()}
        for slot, source in sources.items():
            if source in changed:
                sources[slot] = self._fresh_slot()
                self.steps.append(step(Opcode.OR, to=sources[slot], a=source))
        places = [(*self._address(at), size, self.compute(shadow)) for at, size, shadow in stores]
        for base, offset, size, source in places:
            self.steps.append(step(Opcode.STORE, size=size, a=base, b=source, number=offset))
        self.steps += (step(Opcode.OR, to=slot, a=source) for slot, source in sources.items())
