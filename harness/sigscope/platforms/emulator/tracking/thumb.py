"""What Thumb needs beyond its P-code."""

import re

from sigscope.platforms.emulator.tracking.effects import Effects, NoRule, Term
from sigscope.platforms.emulator.tracking.graph import Opcode
from sigscope.platforms.emulator.tracking.registers import Language, RegisterCell

COMPARISONS = ("cmp", "cmn", "tst")
# For each pair of opposite conditions: eq, cs, mi, vs, hi, ge, gt and al.
_FLAGS_OF_CONDITION = ("ZR", "CY", "NG", "OV", "CY ZR", "NG OV", "ZR NG OV", "")
_GENERAL = (*(f"r{i}" for i in range(13)), "sp", "lr")


def it_length(code: bytes) -> int:
    """How many instructions it makes conditional: 0 unless it is an IT."""
    mask = code[0] & 15
    return 5 - (mask & -mask).bit_length() if code[1] == 0xBF and mask else 0


def flags_of_condition(condition: int) -> list[str]:
    """AArch64 numbers its conditions alike."""
    return _FLAGS_OF_CONDITION[condition >> 1].split()


def takes_longer(mnemonic: str) -> bool:
    """Than the one cycle of an instruction that an IT block skips, loads and branches aside."""
    return bool(
        re.fullmatch(r"[su]div|v(?!mov\.f32|neg|abs).*|m[rs][rs]|[di][sm]b|pl[di]", mnemonic)
    )


def unlisted_flags(language: Language, mnemonic: str) -> list[RegisterCell]:
    """The flags of the DSP instructions, which P-code often leaves out."""
    if re.fullmatch(r"qd?(add|sub)|[su]sat(16)?|sm(la[bt]{2}|law[bt]|l[as]dx?|uadx?)", mnemonic):
        return language.cells_of("Q")
    if re.fullmatch(r"[su](add8|add16|sub8|sub16|asx|sax)", mnemonic):
        return [cell for i in range(1, 5) for cell in language.cells_of(f"GE{i}")]
    return []


def changes_decoding(code: bytes) -> bool:
    """pypcode would decode other addresses differently ever after. No Cortex-M code needs these:
    `mov lr, pc`, a call into Arm code, and ThumbEE's enterx and leavex."""
    is_blx = len(code) == 4 and code[1] & 0xF8 == 0xF0 and code[3] & 0xD0 == 0xC0
    return is_blx or code.hex() in ("fe46", "bff31f8f", "bff30f8f")


def own_mnemonic(code: bytes) -> str | None:
    """Of what pypcode must not see: an IT changes its state, and a long vldm crashes it."""
    if it_length(code):
        return "it"
    if len(code) < 4 or code[1] & 0xFE != 0xEC or code[3] & 0x0E != 0x0A:
        return None
    before, up, back = code[1] & 1, code[0] >> 7, code[0] >> 5 & 1
    if (before, up, back) not in ((0, 1, 0), (0, 1, 1), (1, 0, 1)):
        return None
    return "vldm" if code[0] & 0x10 else "vstm"


def move_floats(effects: Effects, code: bytes) -> None:
    """The rule of vldm and vstm, and so of vpush and vpop."""
    if it_length(code):
        raise NoRule
    is_load, is_up, writes_back = code[0] & 0x10, code[0] & 0x80, code[0] & 0x20
    number, odd, count = code[3] >> 4, code[0] >> 6 & 1, code[2]
    first = 2 * (number + 16 * odd) if code[3] & 1 else 2 * number + odd
    if code[0] & 15 == 15 or not 0 < count <= 32 - first or count & code[3] & 1:
        raise NoRule
    (base,) = effects.language.cells_of(_GENERAL[code[0] & 15])

    def moved(distance: int) -> Term:
        start, graph = effects.before(base), effects.graph
        assert start.value is not None
        shadow = graph.with_number(Opcode.UPWARDS, start.shadow, base.mask)
        return Term(graph.with_number(Opcode.ADD, start.value, distance), shadow)

    for i in range(count):
        (cell,) = effects.language.cells_of(f"s{first + i}")
        address = moved(4 * i if is_up else 4 * (i - count))
        if is_load:
            (effects.state[cell],) = effects.load(address, 4)
        else:
            effects.store(address, 4, [effects.before(cell)], None)
    if writes_back:
        effects.state[base] = moved(4 * count if is_up else -4 * count)
