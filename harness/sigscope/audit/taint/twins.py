"""The same code, linked with entries for different APIs, lies at different addresses."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from sigscope.audit.taint.code import Stretch
from sigscope.builders.elf import glue_addresses
from sigscope.builders.locations import Symbol, function_symbols


def _named(binary: Path) -> Iterator[tuple[tuple[str, int], Symbol]]:
    """Static functions may share a name."""
    seen: Counter[str] = Counter()
    for symbol in function_symbols(binary):
        seen[symbol.name] += 1
        yield (symbol.name, seen[symbol.name]), symbol


class Twins:
    """Counts each function where it first was, so that none counts twice."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, int], tuple[Path, Symbol]] = {}

    def meet(self, binary: Path) -> None:
        for key, symbol in _named(binary):
            self._first.setdefault(key, (binary, symbol))

    def moved(self, binary: Path, code: Iterable[Stretch]) -> Iterator[Stretch]:
        """Without its entry, and without a function that the linker has shortened differently."""
        self.meet(binary)
        glue = glue_addresses(binary)
        own = [each for each in _named(binary) if each[1].address not in glue]
        starts = [symbol.address for _, symbol in own]
        for each in code:
            if each.path != binary:
                yield each
                continue
            for at in range(
                max(bisect_right(starts, each.start) - 1, 0), bisect_right(starts, each.end - 1)
            ):
                (key, symbol), following = own[at], starts[at + 1 : at + 2]
                limit = symbol.address + symbol.size if symbol.size else min([*following, each.end])
                start, end = max(each.start, symbol.address), min(each.end, limit)
                path, first = self._first[key]
                if start < end and first.size == symbol.size and start not in glue:
                    shift = first.address - symbol.address
                    yield Stretch(path, start + shift, end + shift)
