"""Sets of a target's instructions, which mean the same in each process that loads it."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sigscope.platforms.address_space import AddressSpace


@dataclass(frozen=True, order=True)
class Stretch:
    """Straight-line code, by its offsets from the address at which its file is loaded."""

    path: Path
    start: int
    end: int


def stretches_of(data: bytes, space: AddressSpace) -> list[Stretch]:
    """From an event "reached" or "unreached". The runtime's code is left out."""
    return [
        Stretch(holder.path, start - holder.base, end - holder.base)
        for start, end in struct.iter_unpack("=2Q", data)
        if end > start and (holder := space.object_at(start)) and not holder.is_runtime
    ]


def byte_at(space: AddressSpace, address: int) -> Stretch | None:
    """None in the runtime's code."""
    return next(iter(stretches_of(struct.pack("=2Q", address, address + 1), space)), None)


def _place(stretch: Stretch) -> tuple[tuple[Path, int], int, int]:
    """An emulated core's code starts at 128 MiB, so marks are kept for such a region at a time."""
    origin = stretch.start >> 27 << 27
    return (stretch.path, origin), stretch.start - origin, stretch.end - origin


class CodeSet:
    def __init__(self, stretches: Iterable[Stretch] = ()) -> None:
        self._marks: dict[tuple[Path, int], bytearray] = defaultdict(bytearray)
        self._starts: set[tuple[Path, int]] = set()
        self.add(stretches)

    def add(self, stretches: Iterable[Stretch]) -> None:
        for each in stretches:
            self._starts.add((each.path, each.start))
            region, start, end = _place(each)
            marks = self._marks[region]
            marks += bytes(max(end - len(marks), 0))
            marks[start:end] = b"\1" * (end - start)

    def __contains__(self, stretch: Stretch) -> bool:
        return self.bytes_in(stretch) == stretch.end - stretch.start

    def __len__(self) -> int:
        """In bytes."""
        return sum(marks.count(1) for marks in self._marks.values())

    def __iter__(self) -> Iterator[Stretch]:
        """Those that touch are joined."""
        for (path, origin), marks in self._marks.items():
            for run in re.finditer(rb"\x01+", marks):
                yield Stretch(path, origin + run.start(), origin + run.end())

    def bytes_in(self, stretch: Stretch) -> int:
        region, start, end = _place(stretch)
        return self._marks[region].count(1, start, end)

    def new_starts(self, stretches: Iterable[Stretch]) -> list[Stretch]:
        """A jump into the middle of known code is a new path too."""
        return [each for each in stretches if (each.path, each.start) not in self._starts]

    def missing(self, stretches: Iterable[Stretch]) -> Iterator[Stretch]:
        return (each for each in stretches if each not in self)
