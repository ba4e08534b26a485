"""Finds where the compiler keeps a variable when a line runs, in each copy of its function.

It goes by the debugging information, so it reaches code that was inlined. A location that is
computed, or in pieces, is not used: declassifying the wrong place could hide a leak.
"""

import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

from elftools.dwarf.callframe import FDE
from elftools.dwarf.dwarf_expr import DWARFExprParser
from elftools.dwarf.locationlists import LocationExpr, LocationParser
from elftools.elf.elffile import ELFFile

from sigscope.builders.debug_info import origin_of
from sigscope.builders.locations import line_text
from sigscope.model.anchors import fits, same_text
from sigscope.model.errors import SigscopeError

# DWARF numbers the general registers first.
_GENERAL_REGISTERS = {"EM_X86_64": 16, "EM_ARM": 15}
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type")


class Where(IntEnum):
    """As in harness/runner/audit/rules.c."""

    IN_REGISTER = 0
    AT_OFFSET = 1
    BEHIND_POINTER = 2


@dataclass(frozen=True)
class VariableSite:
    file: int
    """An index into the binaries."""
    address: int
    where: Where
    register: int | None
    """None for an offset in the file."""
    offset: int
    size: int


@dataclass(frozen=True)
class CompiledVariable:
    sites: tuple[VariableSite, ...]
    is_lost: bool
    """Some copy of the function has the line, and no place for the variable there."""


def _name(die: Any) -> str:
    """A method has it where its type declares it."""
    if "DW_AT_specification" in (die := origin_of(die)).attributes:
        die = die.get_DIE_from_attribute("DW_AT_specification")
    attribute = die.attributes.get("DW_AT_name")
    return os.fsdecode(attribute.value) if attribute else ""


def _is_named(die: Any, function: str) -> bool:
    """With or without the arguments of a generic or a template."""
    name = _name(die)
    return fits(name, function) or fits(name.partition("<")[0], function)


def _type_of(die: Any) -> Any:
    """Past typedefs and qualifiers."""
    while "DW_AT_type" in (die := origin_of(die)).attributes:
        die = die.get_DIE_from_attribute("DW_AT_type")
        if die.tag in (*_POINTERS, "DW_TAG_array_type") or "DW_AT_byte_size" in die.attributes:
            break
    return die


def _size_of(kind: Any) -> int:
    if kind.tag != "DW_TAG_array_type":
        return (
            int(kind.attributes["DW_AT_byte_size"].value)
            if "DW_AT_byte_size" in kind.attributes
            else 0
        )
    element = _type_of(kind)
    size = kind.cu["address_size"] if element.tag in _POINTERS else _size_of(element)
    for dimension in kind.iter_children():
        count, last = map(dimension.attributes.get, ("DW_AT_count", "DW_AT_upper_bound"))
        is_fixed = (count or last) and (count or last).form.startswith(
            ("DW_FORM_data", "DW_FORM_udata", "DW_FORM_impl")
        )
        size *= 0 if not is_fixed else count.value if count else last.value + 1
    return size


def _variables(scope: Any, name: str) -> Iterator[tuple[Any, Any]]:
    """Each with the block that it lives in."""
    for child in scope.iter_children():
        if child.tag in ("DW_TAG_variable", "DW_TAG_formal_parameter") and _name(child) == name:
            yield child, scope
        elif child.tag == "DW_TAG_lexical_block":
            yield from _variables(child, name)


class DebugReader:
    def __init__(self, elf: Any) -> None:
        self.info = elf.get_dwarf_info()
        self._locations = LocationParser(self.info.location_lists())
        self._general = _GENERAL_REGISTERS.get(elf["e_machine"], 32)

    @staticmethod
    def _spans(entries: Any, unit: Any) -> Iterator[tuple[int, int, Any]]:
        low = unit.get_top_DIE().attributes.get("DW_AT_low_pc")
        base = low.value if low else 0
        for each in entries:
            if hasattr(each, "base_address"):
                base = each.base_address
            elif hasattr(each, "begin_offset"):
                start = 0 if each.is_absolute else base
                yield start + each.begin_offset, start + each.end_offset, each

    def covers(self, scope: Any, address: int) -> bool:
        attributes = scope.attributes
        if "DW_AT_ranges" in attributes:
            entries = self.info.range_lists().get_range_list_at_offset(
                attributes["DW_AT_ranges"].value, scope.cu
            )
            return any(start <= address < end for start, end, _ in self._spans(entries, scope.cu))
        if "DW_AT_high_pc" not in attributes:
            return False
        low, high = attributes["DW_AT_low_pc"].value, attributes["DW_AT_high_pc"]
        return bool(
            low <= address < high.value + (0 if high.form.startswith("DW_FORM_addr") else low)
        )

    def _start_of(self, scope: Any) -> Iterator[int]:
        if ranges := scope.attributes.get("DW_AT_ranges"):
            entries = self.info.range_lists().get_range_list_at_offset(ranges.value, scope.cu)
            yield from sorted(start for start, _, _ in self._spans(entries, scope.cu))[:1]
        elif low := scope.attributes.get("DW_AT_low_pc"):
            yield low.value

    def statements(self, unit: Any, text: str) -> tuple[list[int], list[int], list[int]]:
        """The starts of the lines with that text, of their parts, and of their inlined calls."""
        program = self.info.line_program_for_CU(unit)
        home = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
        first = int(program["version"] < 5)
        folders = [b""] * first + list(program["include_directory"])

        @functools.cache
        def has_text(file: int, line: int) -> bool:
            entry = program["file_entry"][file - first]
            parts = (home.value if home else b"", folders[entry.dir_index], entry.name)
            return same_text(line_text(str(Path(*map(os.fsdecode, parts))), line) or "", text)

        states = (entry.state for entry in program.get_entries() if entry.state)
        rows = [s for s in states if not s.end_sequence and has_text(s.file, s.line)]
        calls: list[int] = []
        for die in unit.iter_DIEs():
            file, line = map(die.attributes.get, ("DW_AT_call_file", "DW_AT_call_line"))
            if file and line and has_text(file.value, line.value):
                calls += self._start_of(die)
        starts = {s.address for s in rows if s.is_stmt}
        return sorted(starts), sorted({s.address for s in rows}), calls

    def _expression(self, variable: Any, scope: Any, address: int) -> Any:
        attribute, version = variable.attributes.get("DW_AT_location"), variable.cu["version"]
        if not attribute or not self._locations.attribute_has_location(attribute, version):
            return None
        location = self._locations.parse_from_attribute(attribute, version, variable)
        if isinstance(location, LocationExpr):
            return location.loc_expr if self.covers(scope, address) else None
        # An empty span holds between two statements that share an address.
        spans = [
            each
            for each in self._spans(location, variable.cu)
            if each[0] <= address < max(each[1], each[0] + 1)
        ]
        return max(spans, key=lambda each: each[1])[2].loc_expr if spans else None

    @functools.cached_property
    def _frames(self) -> list[Any]:
        entries = [*(self.info.EH_CFI_entries() if self.info.has_EH_CFI() else ())]
        entries += self.info.CFI_entries() if self.info.has_CFI() else ()
        return [each for each in entries if isinstance(each, FDE)]

    def _frame_base(self, variable: Any, address: int) -> tuple[int, int] | None:
        function = variable
        while function.tag != "DW_TAG_subprogram":
            function = function.get_parent()
        step, *rest = DWARFExprParser(variable.cu.structs).parse_expr(
            function.attributes["DW_AT_frame_base"].value
        )
        # LLVM adds a constant where a large frame is probed page by page.
        if [each.op_name for each in rest] not in ([], ["DW_OP_consts", "DW_OP_plus"]):
            return None
        added = rest[0].args[0] if rest else 0
        if step.op_name != "DW_OP_call_frame_cfa":
            number = step.op_name.removeprefix("DW_OP_reg")
            return (int(number), added) if number.isdigit() else None
        for frame in self._frames:
            if 0 <= address - frame["initial_location"] < frame["address_range"]:
                rule = [row for row in frame.get_decoded().table if row["pc"] <= address][-1]["cfa"]
                return None if rule.expr else (rule.reg, rule.offset + added)
        return None

    def place(self, variable: Any, scope: Any, address: int) -> tuple[str, int | None, int] | None:
        """A register and an offset, whose sum is the variable's "value" or its "address"."""
        expression = self._expression(variable, scope, address)
        steps = DWARFExprParser(variable.cu.structs).parse_expr(expression or [])
        is_value = len(steps) == 2 and steps[1].op_name == "DW_OP_stack_value"
        if len(steps) != 1 + is_value:
            return None
        name, sense = steps[0].op_name.removeprefix("DW_OP_"), "value" if is_value else "address"
        register, number = name.rstrip("0123456789"), name.lstrip("breg")
        if register in ("reg", "breg") and int(number) < self._general:
            return (
                ("value", int(number), 0)
                if register == "reg"
                else (sense, int(number), steps[0].args[0])
            )
        if name == "fbreg" and (base := self._frame_base(variable, address)):
            return sense, base[0], base[1] + steps[0].args[0]
        return (sense, None, steps[0].args[0]) if name == "addr" else None


def _site(
    file: int, address: int, variable: Any, place: tuple[str, int | None, int], wanted: int | None
) -> VariableSite | None:
    (sense, register, offset), kind = place, _type_of(variable)
    if kind.tag in _POINTERS:
        if not wanted:
            raise SigscopeError(f"{_name(variable)} is a pointer, so its rule needs `bytes`.")
        where = Where.AT_OFFSET if sense == "value" else Where.BEHIND_POINTER
        return VariableSite(file, address, where, register, offset, wanted)
    size = _size_of(kind)
    if wanted and size and wanted > size:
        raise SigscopeError(f"{_name(variable)} has {size} bytes, and its rule names {wanted}.")
    if sense == "address" and (wanted or size):
        return VariableSite(file, address, Where.AT_OFFSET, register, offset, wanted or size)
    is_whole = register is not None and not offset and 0 < size <= variable.cu["address_size"]
    return (
        VariableSite(file, address, Where.IN_REGISTER, register, 0, wanted or size)
        if is_whole
        else None
    )


def _sites(
    reader: DebugReader,
    file: int,
    copy: Any,
    name: str,
    wanted: int | None,
    addresses: Sequence[int],
) -> list[VariableSite]:
    sites = []
    namesakes = list(_variables(copy, name))
    for address in addresses:
        # A name means the variable of the innermost block, which hides any other.
        visible = [each for each in namesakes if reader.covers(each[1], address)]
        if len(namesakes) != 1 and not visible:
            continue
        variable, scope = max(visible or namesakes, key=lambda each: each[1].offset)
        place = reader.place(variable, scope, address)
        if place and (site := _site(file, address, variable, place, wanted)):
            sites.append(site)
    return sites


def find_variable(
    binaries: Sequence[Path], function: str, name: str, text: str, wanted_bytes: int | None
) -> CompiledVariable:
    sites: list[VariableSite] = []
    is_lost = False
    for file, path in enumerate(binaries):
        with path.open("rb") as stream:
            elf = ELFFile(stream)
            if not elf.has_dwarf_info():
                continue
            reader = DebugReader(elf)
            for unit in reader.info.iter_CUs():
                tags = ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine")
                copies = [
                    die for die in unit.iter_DIEs() if die.tag in tags and _is_named(die, function)
                ]
                starts, parts, calls = reader.statements(unit, text) if copies else ([], [], [])
                for copy in copies:
                    at = functools.partial(_sites, reader, file, copy, name, wanted_bytes)
                    # An optimiser may compute the value only after the line has started, or
                    # leave the line no code but that of the function which it calls.
                    found = at(starts) or at(parts) or at(calls)
                    sites += found
                    is_lost |= not found and any(
                        reader.covers(copy, each) for each in parts + calls
                    )
    return CompiledVariable(tuple(dict.fromkeys(sites)), is_lost)
