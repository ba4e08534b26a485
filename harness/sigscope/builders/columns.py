"""Tells apart the calls on one line of source, by their columns. addr2line gives none."""

import bisect
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from sigscope.builders.locations import line_text
from sigscope.builders.variables import DebugReader
from sigscope.model.results.audit import Frame

_OPENING = re.compile(r"(\w+|[\])>])\s*\(")
_KEYWORDS = frozenset(("if", "for", "while", "switch", "return", "sizeof"))


def _may_have_two_calls(frame: Frame) -> bool:
    openings = _OPENING.findall(line_text(frame.file, frame.line) or "")
    return sum(each not in _KEYWORDS for each in openings) > 1


def _inlined_calls(reader: DebugReader, scope: Any, address: int) -> Iterator[int]:
    """Their columns, from the outermost."""
    for child in scope.iter_children():
        has_code = "DW_AT_ranges" in child.attributes or "DW_AT_high_pc" in child.attributes
        if not has_code or reader.covers(child, address):
            if has_code and child.tag == "DW_TAG_inlined_subroutine":
                column = child.attributes.get("DW_AT_call_column")
                yield column.value if column else 0
            yield from _inlined_calls(reader, child, address)


@functools.cache
def _reader(binary: Path) -> DebugReader | None:
    with binary.open("rb") as file:
        elf = ELFFile(file)
        return DebugReader(elf) if elf.has_dwarf_info() else None


@functools.cache
def _rows(reader: DebugReader, unit: Any) -> list[Any]:
    """Of the unit's table of lines, by address."""
    entries = reader.info.line_program_for_CU(unit).get_entries()
    states = (each.state for each in entries if each.state)
    return sorted((s for s in states if not s.end_sequence), key=lambda s: s.address)


@functools.cache
def _columns(binary: Path, address: int) -> list[int]:
    """That of each of the address's frames."""
    if not (reader := _reader(binary)):
        return []
    for unit in reader.info.iter_CUs():
        if reader.covers(top := unit.get_top_DIE(), address):
            rows = _rows(reader, unit)
            after = bisect.bisect_right(rows, address, key=lambda row: row.address)
            calls = list(_inlined_calls(reader, top, address))
            return [rows[after - 1].column if after else 0, *reversed(calls)]
    return []


def add_columns(binary: Path, located: Mapping[int, Sequence[Frame]]) -> None:
    """Only where a line may have two calls, as the debugging information is slow to read."""
    for address, frames in located.items():
        if any(map(_may_have_two_calls, frames)):
            for frame, column in zip(frames, _columns(binary, address), strict=False):
                frame.column = column if column and _may_have_two_calls(frame) else None
