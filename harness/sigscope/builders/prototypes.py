"""Holds a function's arguments to its debugging information, where it has any.

A call with the wrong arguments may well return, and its figures and verdict would mean nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from elftools.elf.elffile import ELFFile

from sigscope.builders.debug_info import origin_of, parameters_of
from sigscope.builders.header import ApiError
from sigscope.builders.locations import function_symbols
from sigscope.model.interface import Argument, Operation

Used = TypeVar("Used")

_ALIASES = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")
_POINTERS = ("pointer_type", "reference_type", "array_type")
_DW_ATE_COMPLEX_FLOAT, _DW_ATE_FLOAT = 3, 4
_DW_LANG_ASSEMBLY = 0x8001


def _type_of(die: Any) -> Any:
    """None for void."""
    while "DW_AT_type" in die.attributes:
        die = die.get_DIE_from_attribute("DW_AT_type")
        if die.tag.removeprefix("DW_TAG_") not in _ALIASES:
            return die
    return None


def _value(die: Any, attribute: str) -> int:
    found = die.attributes.get(attribute)
    return int(found.value) if found else 0


def _kind(die: Any) -> str:
    tag = die.tag.removeprefix("DW_TAG_") if die else "void"
    if tag in _POINTERS:
        return "a pointer"
    if tag not in ("base_type", "enumeration_type"):
        return "a structure"
    if _value(die, "DW_AT_encoding") in (_DW_ATE_COMPLEX_FLOAT, _DW_ATE_FLOAT):
        return "a floating-point number"
    if _value(die, "DW_AT_byte_size") > 8:
        return "a wide value"
    return "an integer"


def _fits(argument: Argument, size: int) -> bool:
    return argument.kind != "number" or -(2 ** (8 * size - 1)) <= argument.number < 2 ** (8 * size)


def _mismatch(argument: Argument, declared: Any) -> str | None:
    is_vector = declared is not None and "DW_AT_GNU_vector" in declared.attributes
    kind = "a vector" if is_vector else _kind(declared)
    if kind not in ("a pointer", "an integer"):
        return f"is {kind}, which cannot be passed. Wrap it in a function that takes a pointer"
    is_pointer = argument.kind in ("in", "out", "in-out")
    is_null = argument.kind == "number" and argument.number == 0
    if is_pointer != (kind == "a pointer") and not is_null:
        return f"is {kind}. Correct `arguments`"
    size = _value(declared, "DW_AT_byte_size") or 8
    if not _fits(argument, size):
        return f"has {8 * size} bits, too few for {argument.number}. Correct `arguments`"
    if argument.kind == "value" and f"int{8 * size}_t" not in argument.c_type:
        return f"has {8 * size} bits. Correct `arguments`"
    return None


def _widened(argument: Argument, parameter: Any) -> Argument:
    size = _value(_type_of(origin_of(parameter)), "DW_AT_byte_size")
    is_wide = argument.kind == "number" and size > parameter.cu["address_size"]
    return replace(argument, c_type="uint64_t") if is_wide else argument


def _hold_to(function: Any, operation: Operation) -> Operation:
    name, parameters = operation.function, parameters_of(function)
    is_variadic = any(c.tag == "DW_TAG_unspecified_parameters" for c in function.iter_children())
    given = len(operation.arguments)
    if given < len(parameters) or (given > len(parameters) and not is_variadic):
        raise ApiError(f"{name} takes {len(parameters)} arguments, and `arguments` has {given}.")
    for position, (argument, parameter) in enumerate(
        zip(operation.arguments, parameters, strict=False), 1
    ):
        if problem := _mismatch(argument, _type_of(origin_of(parameter))):
            raise ApiError(f"argument {position} of {name} {problem}.")
    result = _type_of(function)
    # Two registers hold a result, but on a 32-bit Arm only one holds a structure.
    word = function.cu["address_size"]
    most = word if word == 4 and _kind(result) == "a structure" else 2 * word
    if result is not None and _value(result, "DW_AT_byte_size") > most:
        raise ApiError(f"{name} returns a structure. Wrap it in a function that takes a pointer.")
    is_int = (
        result is not None
        and _kind(result) == "an integer"
        and _value(result, "DW_AT_byte_size") == 4
    )
    if operation.is_status_presumed and result is None:
        operation = replace(operation, returns=None)
    elif operation.is_status_presumed and not is_int:
        raise ApiError(
            f"{name} returns no 32-bit int, so its failure would go unseen. Wrap it in a function "
            'that returns 0 on success or, if it cannot fail, give `prepare` returns = "public".'
        )
    if operation.returns is not None and not is_int:
        raise ApiError(f"{name} returns no 32-bit int, so `returns` cannot be a number.")
    declared = tuple(map(_widened, operation.arguments, parameters))
    return replace(operation, arguments=declared + operation.arguments[len(declared) :])


def _described(symbol: str, binaries: Sequence[Path], use: Callable[[Any], Used]) -> Used | None:
    """`use` gets the function's entry, while its file is open."""
    for binary in binaries:
        symbols = function_symbols(binary)
        addresses = {each.address for each in symbols if each.name == symbol}
        names = {each.name.encode() for each in symbols if each.address in addresses}
        with binary.open("rb") as file:
            elf: Any = ELFFile(file)
            if not addresses or not elf.get_section_by_name(".debug_info"):
                continue
            units = (unit.get_top_DIE() for unit in elf.get_dwarf_info().iter_CUs())
            for die in (die for unit in units if _is_c(unit) for die in unit.iter_children()):
                if die.tag == "DW_TAG_subprogram" and _is_at(die, addresses, names):
                    return use(origin_of(die))
    return None


def parameter_count(symbol: str, binaries: Sequence[Path]) -> int | None:
    return _described(symbol, binaries, lambda function: len(parameters_of(function)))


def require_matching(
    operation: Operation, symbol: str, binaries: Sequence[Path], word_bytes: int
) -> Operation:
    """The operation, with 64-bit numbers where a 32-bit core must be given them."""
    if held := _described(symbol, binaries, lambda function: _hold_to(function, operation)):
        return held
    for position, argument in enumerate(operation.arguments, 1):
        if not _fits(argument, word_bytes):
            raise ApiError(
                f"argument {position} of {operation.function} does not fit in a register, and no "
                "debugging information gives its width. Wrap the function in one written in C."
            )
    return operation


def _is_c(unit: Any) -> bool:
    """An assembler describes each function as having no parameters."""
    return _value(unit, "DW_AT_language") != _DW_LANG_ASSEMBLY


def _is_at(die: Any, addresses: set[int], names: set[bytes]) -> bool:
    if "DW_AT_low_pc" in die.attributes:
        return _value(die, "DW_AT_low_pc") in addresses
    name = origin_of(die).attributes.get("DW_AT_name")
    return "DW_AT_ranges" in die.attributes and name is not None and name.value in names
