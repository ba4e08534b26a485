"""Instructions that choose without a branch. harness/runner/modes/track_core/sides.h forces them.

They do the work of those in x86-64's modes/track/selections.h. Their step changes no shadow.
"""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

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
_SIGN_BITS = (7, 15, 31, 63)
_BYTES_OF_LETTER = {"b": 1, "h": 2, "s": 4, "d": 8}


class _Way(IntEnum):
    """As in replay.h."""

    BY_SKIPPING = 0
    BY_FLAGS = 1
    BY_RESULT = 2
    BY_LANES = 3
    BY_BIT = 4
    BY_MASK = 5


def may_start_idiom(instruction: Decoded) -> bool:
    return instruction.mnemonic in ("clz", "cmp", *_TESTS_ITS_RESULT)


def _words(instruction: Decoded) -> list[str]:
    return re.split(r", ?", instruction.operands)


def _cells(language: Language, words: Iterable[str]) -> list[RegisterCell]:
    return [cell for word in words for cell in language.cells_of(word)]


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
    cleared = effects.language.cells_of(_zero_if_skipped(group, earlier))
    register = cleared[0].unicorn if cleared else 0
    program.select(condition, effects.graph.constant(0), way=_Way.BY_SKIPPING, register=register)


def _by_flags(language: Language, condition: int, sum_: Sequence[str] = ()) -> list[bytes]:
    """`sum_` has the operands of an adc or the like."""
    effects = Effects(language)
    program = Program(effects.graph)

    def shadow_of(names: Iterable[str]) -> Node:
        return effects.graph.union(effects.before(cell).shadow for cell in _cells(language, names))

    program.select(
        shadow_of(flags_of_condition(condition)),
        shadow_of(sum_[1:] if len(sum_) > 2 else sum_),
        way=_Way.BY_FLAGS,
        register=next((cell.unicorn for cell in _cells(language, sum_[:1])), 0),
        number=condition,
    )
    return program.steps


def _number_in(word: str) -> int:
    """0 unless it is an immediate."""
    return int(word.lstrip("#"), 16) if re.fullmatch(r"#?0x[0-9a-f]+", word) else 0


def _sign_bits(shift: str, count: str, source: str) -> tuple[str, int] | None:
    if (bit := _number_in(count)) not in _SIGN_BITS:
        return None
    width = 64 if source.startswith("x") else 32
    return source, (1 << width) - (1 << bit) if shift in ("asr", "srai") else 1 << bit


def _bits_left_by(instruction: Decoded) -> tuple[str, int] | None:
    """A source, and its bits that make a truth value. Any after the first copy a sign."""
    mnemonic, words = instruction.mnemonic, _words(instruction)
    if len(words) < 2:
        return None
    if shifted := _SHIFTED_OPERAND.fullmatch(words[-1].lower()):
        # The other operand would change with it.
        return None if words[-2] in words[1:-2] else _sign_bits(shifted[1], shifted[2], words[-2])
    if shift := _SHIFT.fullmatch(mnemonic):
        return _sign_bits(shift[1], words[-1], words[-2])
    if mnemonic in ("ubfx", "sbfx") and _number_in(words[-1]) == 1:
        return words[1], 1 << _number_in(words[2])
    if (
        "and" in mnemonic
        and _MASKING.fullmatch(mnemonic)
        and _number_in(words[-1]).bit_count() == 1
    ):
        return words[-2], _number_in(words[-1])
    return None


def _by_bit(language: Language, instruction: Decoded, source: str, bits: int) -> list[bytes]:
    written = _cells(
        language, [] if instruction.mnemonic in COMPARISONS else _words(instruction)[:1]
    )
    return [
        step(
            Opcode.SELECT,
            size=_Way.BY_BIT,
            to=cell.unicorn,
            a=cell.slot,
            b=int(cell not in written),
            number=bits,
        )
        for cell in language.cells_of(source)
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
    size = int(shape[:-1]) * _BYTES_OF_LETTER[shape[-1]] if shape else _BYTES_OF_LETTER[name[0]]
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
        return _by_flags(language, _CARRY_SET, _words(instruction)) + steps
    if _A64_SELECTION.fullmatch(mnemonic) and (condition := instruction.code[1] >> 4) < _ALWAYS:
        return _by_flags(language, condition) + steps
    if _A64_LANE_TEST.fullmatch(mnemonic):
        return steps + _by_lanes(language, instruction)
    if kind == "riscv" and mnemonic.startswith("slt"):
        return steps + _by_result(language, instruction, 1)
    if kind == "thumb" and mnemonic == "clz" and _tests_for_zero(instruction, later):
        return steps + _by_result(language, instruction, 32)
    if left := _bits_left_by(instruction):
        return _by_bit(language, instruction, *left) + steps
    if kind != "riscv" and _MASKING.fullmatch(mnemonic):
        return _by_mask(language, _words(instruction)) + steps
    return steps
