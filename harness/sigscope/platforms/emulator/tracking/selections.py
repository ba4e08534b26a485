"""Instructions that choose without a branch. harness/runner/modes/track_core/sides.h forces them.

They do the work of those in x86-64's modes/track/selections.h. Their step changes no shadow.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from sigscope.model.cores import InstructionSet
from sigscope.platforms.emulator.tracking.decoded import Decoded
from sigscope.platforms.emulator.tracking.effects import Effects
from sigscope.platforms.emulator.tracking.graph import Node, Opcode, Program, step
from sigscope.platforms.emulator.tracking.registers import Language, RegisterCell, language_of
from sigscope.platforms.emulator.tracking.thumb import COMPARISONS, flags_of_condition

IDIOM_BYTES = 64
"""How far apart the instructions of an idiom may lie."""
_NOT_EQUAL, _CARRY_SET, _ALWAYS = 1, 2, 14
_TESTS_ITS_RESULT = ("subs", "adds", "ands", "bics", "orrs", "eors")
_A64_SELECTION = re.compile(r"f?csel|cs?(inc|inv|neg)|csetm?")
_A64_LANE_TEST = re.compile(r"f?cm(eq|ge|gt|hi|hs|le|lt|tst)|facg[et]")
_SHIFT = re.compile(r"(?:c\.)?(lsr|asr|srli|srai)s?")
_SHIFTED_OPERAND = re.compile(r"(lsr|asr) #(\w+)")
_MASKING = re.compile(r"(c\.)?(and|bic)[si]?")
_KEEPS_SOURCE, _IS_SIGNED = 1, 2
_BYTES_OF_LETTER = {"b": 1, "h": 2, "s": 4, "d": 8}


class _Way(IntEnum):
    """As in replay.h."""

    BY_SKIPPING = 0
    BY_FLAGS = 1
    BY_RESULT = 2
    BY_LANES = 3
    BY_BITS = 4
    BY_MASK = 5


class _Offers(IntEnum):
    """As in replay.h."""

    ANY = 1
    ALL = 2


def may_start_idiom(instruction: Decoded) -> bool:
    return instruction.mnemonic in ("clz", "cmp", *_TESTS_ITS_RESULT)


def _words(instruction: Decoded) -> list[str]:
    return re.split(r", ?", instruction.operands)


def _cells(language: Language, words: Iterable[str]) -> list[RegisterCell]:
    return [cell for word in words for cell in language.cells_of(word)]


def _if_marked(effects: Effects, registers: Iterable[str], number: int) -> Node:
    shadows = (effects.now(cell).shadow for cell in _cells(effects.language, registers))
    return effects.graph.with_number(Opcode.ANY, effects.graph.union(shadows), number)


def _packed_names(language: Language, registers: Iterable[str]) -> int:
    """For the bytes of a step's number after the lowest."""
    names = dict.fromkeys(cell.unicorn for cell in _cells(language, registers) if cell.is_general)
    return int.from_bytes(bytes([0, *names][:8]), "little")


def _zero_if_skipped(group: Sequence[Decoded], earlier: Sequence[Decoded]) -> str:
    """The x of `subs x, ...; it ne; movne x, #1`, which makes x a truth value. Or nothing."""
    setters = [
        (place, each)
        for place, each in enumerate(earlier)
        if each.mnemonic.endswith("s") or each.mnemonic in COMPARISONS
    ]
    if not setters or group[0].code[0] >> 4 != _NOT_EQUAL:
        return ""
    (place, test), move = setters[-1], group[1]
    name, *rest = _words(test)
    is_tested = test.mnemonic in _TESTS_ITS_RESULT or (test.mnemonic, rest) == ("cmp", ["#0x0"])
    is_kept = all(_words(each)[0] != name for each in earlier[place + 1 :])
    is_set = re.fullmatch(rf"(mov|mvn)[sw]? {name}, ?#.*", f"{move.mnemonic} {move.operands}")
    return name if is_tested and is_kept and is_set else ""


def add_it_block(
    program: Program,
    effects: Effects,
    condition: Node,
    group: Sequence[Decoded],
    earlier: Sequence[Decoded],
) -> None:
    """The first of the group decides for the rest, which take a cycle each."""
    graph, block = effects.graph, [_words(each) for each in group[1:]]
    writes, sources = Counter(words[0] for words in block), defaultdict[str, list[str]](list)
    for result, *others in block:
        # What is written twice may lose its old value on either side.
        sources[result] += others if writes[result] > 1 else [result, *others]
    cleared = effects.language.cells_of(_zero_if_skipped(group, earlier))
    for_all = graph.constant(0 if cleared else _Offers.ALL)
    for registers in sources.values():
        for_all = graph.apply(Opcode.AND, for_all, _if_marked(effects, registers, _Offers.ALL))
    for_any = _if_marked(effects, (word for words in block for word in words), _Offers.ANY)
    offered, register = graph.union((for_any, for_all)), cleared[0].unicorn if cleared else 0
    names = _packed_names(effects.language, (word for each in sources.values() for word in each))
    program.select(condition, offered, way=_Way.BY_SKIPPING, register=register, number=names)


def _by_flags(
    language: Language, condition: int, sources: Sequence[str], offers: int, total: str = ""
) -> list[bytes]:
    effects = Effects(language)
    program, flags = Program(effects.graph), _cells(language, flags_of_condition(condition))
    program.select(
        effects.graph.union(effects.before(cell).shadow for cell in flags),
        _if_marked(effects, sources, offers),
        way=_Way.BY_FLAGS,
        register=next((cell.unicorn for cell in language.cells_of(total)), 0),
        number=condition | (0 if total else _packed_names(language, sources)),
    )
    return program.steps


def _number_in(word: str) -> int:
    """0 unless it is an immediate."""
    return int(word.lstrip("#"), 16) if re.fullmatch(r"#?0x[0-9a-f]+", word) else 0


class _Left(NamedTuple):
    """The bits of a source that may make a truth value."""

    source: str
    bits: int
    is_signed: bool = False


def _left_by_shift(shift: str, count: str, source: str) -> _Left | None:
    width, lowest = 64 if source.startswith("x") else 32, _number_in(count)
    bits = (1 << width) - (1 << lowest)
    return _Left(source, bits, shift in ("asr", "srai")) if 0 < lowest < width else None


def _bits_left_by(instruction: Decoded) -> _Left | None:
    mnemonic, words = instruction.mnemonic, _words(instruction)
    if len(words) < 2:
        return None
    if shifted := _SHIFTED_OPERAND.fullmatch(words[-1].lower()):
        is_alone = words[-2] not in words[1:-2]  # Or the other operand would change with it.
        return _left_by_shift(shifted[1], shifted[2], words[-2]) if is_alone else None
    if shift := _SHIFT.fullmatch(mnemonic):
        return _left_by_shift(shift[1], words[-1], words[-2])
    number = _number_in(words[-1])
    if mnemonic in ("ubfx", "sbfx") and number:
        return _Left(words[1], (1 << number) - 1 << _number_in(words[2]), mnemonic == "sbfx")
    is_and = "and" in mnemonic and _MASKING.fullmatch(mnemonic)
    return _Left(words[-2], number) if is_and and number.bit_count() == 1 else None


def _by_bits(language: Language, instruction: Decoded, left: _Left) -> list[bytes]:
    results = [] if instruction.mnemonic in COMPARISONS else _words(instruction)[:1]
    is_kept = _cells(language, results) != language.cells_of(left.source)
    flags = _KEEPS_SOURCE * is_kept | _IS_SIGNED * left.is_signed
    return [
        step(
            Opcode.SELECT,
            size=_Way.BY_BITS,
            to=cell.unicorn,
            a=cell.slot,
            b=flags,
            number=left.bits,
        )
        for cell in language.cells_of(left.source)
        if cell.is_general
    ]


def _by_mask(language: Language, words: Sequence[str]) -> list[bytes]:
    """Thumb keeps many a mask in a register, as does any code for `1 & ~x`."""
    cells = [cell for cell in _cells(language, (words[0], *words[-2:])) if cell.is_general]
    if len(cells) != 3 or len(words) > 3:
        return []
    result, a, b = cells
    names = a.unicorn | b.unicorn << 32
    return [
        step(Opcode.SELECT, size=_Way.BY_MASK, to=result.unicorn, a=a.slot, b=b.slot, number=names)
    ]


def _by_result(language: Language, instruction: Decoded, bit: int) -> list[bytes]:
    return [
        step(Opcode.SELECT, size=_Way.BY_RESULT, to=cell.unicorn, a=cell.slot, number=bit)
        for cell in language.cells_of(_words(instruction)[0])
    ]


def _by_lanes(language: Language, instruction: Decoded) -> list[bytes]:
    """Its result is a vector such as v3.4S, or a scalar such as d3."""
    name, _, shape = _words(instruction)[0].lower().partition(".")
    lanes = int(shape[:-1] or 1)
    size = lanes * _BYTES_OF_LETTER[shape[-1:] or name[0]] | lanes << 32
    low, high = language.cells_of(f"q{name[1:]}")
    return [
        step(
            Opcode.SELECT, size=_Way.BY_LANES, to=low.unicorn, a=low.slot, b=high.slot, number=size
        )
    ]


def _tests_for_zero(count: Decoded, later: Iterable[Decoded]) -> bool:
    """Bit 5 of a count of leading zeros says whether there were 32."""
    name = _words(count)[0]
    shift = re.compile(rf"lsrs? \w+, ?{name}, ?#0x5|.*\b{name}, ?lsr #0x5")
    return any(shift.fullmatch(f"{each.mnemonic} {each.operands}") for each in later)


def with_selection(
    steps: list[bytes], kind: InstructionSet, instruction: Decoded, later: Iterable[Decoded]
) -> list[bytes]:
    """For the rule of an instruction outside an IT block."""
    language, mnemonic = language_of(kind), instruction.mnemonic
    if mnemonic.startswith(("adc", "sbc", "ngc")):
        # A sum with a secret is secret whatever the carry, so that is no reason to force it.
        words = _words(instruction)
        sources = words if len(words) == 2 else words[1:]
        return _by_flags(language, _CARRY_SET, sources, _Offers.ALL, words[0]) + steps
    if _A64_SELECTION.fullmatch(mnemonic) and (condition := instruction.code[1] >> 4) < _ALWAYS:
        sources = _words(instruction)[1:]
        return _by_flags(language, condition, sources, _Offers.ANY | _Offers.ALL) + steps
    if _A64_LANE_TEST.fullmatch(mnemonic):
        return steps + _by_lanes(language, instruction)
    if kind == "riscv" and mnemonic.startswith("slt"):
        return steps + _by_result(language, instruction, 1)
    if kind == "thumb" and mnemonic == "clz" and _tests_for_zero(instruction, later):
        return steps + _by_result(language, instruction, 32)
    if left := _bits_left_by(instruction):
        return _by_bits(language, instruction, left) + steps
    if kind != "riscv" and _MASKING.fullmatch(mnemonic):
        return _by_mask(language, _words(instruction)) + steps
    return steps
