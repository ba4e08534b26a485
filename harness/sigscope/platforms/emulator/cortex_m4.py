"""A model of the Cortex-M4's cycles, with memory that has no wait states.

The rules follow the instruction timings of Arm's Cortex-M4 Technical Reference Manual. Two terms
are fitted to pqm4's published figures. reports/reference/cortex-m4-model.csv has the figures behind
ERROR.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from sigscope.builders.compiler import Compiler
from sigscope.model.results.file import ModelError
from sigscope.platforms.emulator.listing import CONDITION, ThumbInstruction, thumb_listing
from sigscope.platforms.emulator.tally import Site

NAME = "Cortex-M4 model 1"
"""A change of any rule needs a new name, so that its figures are not compared with old ones."""
ERROR = ModelError(median=0.007, worst=0.124, figures=49)

_FITTED_STRADDLING = 0.4
"""For a 32-bit instruction that lies across two words of flash."""
_FITTED_DIRECT_BRANCH = 1
_DIVISION = 6
"""The middle of 1 to 11, which go by the operands."""

_REGISTER = re.compile(r"\b(?:r\d+|sl|fp|ip|sp|lr|pc)\b")
_LOAD = re.compile(rf"ldr(?:s?[bh])?t?{CONDITION}|ldrex.*")
_STORE = re.compile(rf"str[bh]?t?{CONDITION}|strex.*")
_MULTIPLE = re.compile(r"v?(?:ldm|stm|push|pop).*")
_DIRECT_BRANCH = re.compile(rf"bl?{CONDITION}|cbn?z")
_WRITES_NO_REGISTER = re.compile(r"cm[pn].*|tst.*|teq.*|it.*|nop.*|v(?!mov).*|(?:ld|st|pu|po|tb).*")
_FIXED_EXTRAS = {
    re.compile(r"(?:ldr|str)d.*"): 2,
    re.compile(r"[su]div.*"): _DIVISION,
    re.compile(r"vdiv.*|vsqrt.*"): 13,
    re.compile(r"vn?ml[as].*|vfn?m[as].*"): 2,
}


class _Instruction(ThumbInstruction):
    @property
    def is_load(self) -> bool:
        return bool(_LOAD.fullmatch(self.mnemonic))

    @property
    def result(self) -> str:
        return self.operands.partition(",")[0]

    @property
    def address_registers(self) -> list[str]:
        return _REGISTER.findall(self.operands.partition("[")[2].partition("]")[0])

    @property
    def computes(self) -> bool:
        is_branch = _DIRECT_BRANCH.fullmatch(self.mnemonic)
        return not (is_branch or _WRITES_NO_REGISTER.fullmatch(self.mnemonic))


@dataclass(frozen=True)
class _Price:
    run: float
    after_neighbour: float
    """Added when the instruction before it in memory is the one that ran before it."""
    jump: float
    landing: float


def _words_in_list(operands: str) -> int:
    words = 0
    for item in operands.partition("{")[2].rstrip("} ").split(","):
        ends = [int(number) for number in re.findall(r"\d+", item)] or [0]
        words += (ends[-1] - ends[0] + 1) * (2 if item.strip().startswith("d") else 1)
    return words


def _extra(this: _Instruction) -> int:
    mnemonic, operands = this.mnemonic, this.operands
    if this.is_load:
        return 1
    if _STORE.fullmatch(mnemonic):
        return int(len(this.address_registers) > 1)
    if _MULTIPLE.fullmatch(mnemonic):
        return _words_in_list(operands)
    if mnemonic.startswith(("vldr", "vstr")):
        return 2 if operands.startswith("d") else 1
    if mnemonic.startswith("vmov"):
        return int(len(_REGISTER.findall(operands)) > 1)
    return next((extra for form, extra in _FIXED_EXTRAS.items() if form.fullmatch(mnemonic)), 0)


def _after(before: _Instruction, this: _Instruction) -> int:
    if this.mnemonic.startswith("it"):
        return -(before.size == 2)  # It folds onto a 16-bit instruction.
    if not (this.is_load or _STORE.fullmatch(this.mnemonic)):
        return 0
    needs_result = before.result in this.address_registers
    if before.is_load:  # Its address phase overlaps the load's data phase.
        return 0 if needs_result else -_extra(this)
    return int(needs_result and before.computes)


def _refill(this: _Instruction) -> float:
    if _DIRECT_BRANCH.fullmatch(this.mnemonic):
        return 1 + _FITTED_DIRECT_BRANCH
    return 3 if this.mnemonic.startswith(("ld", "pop", "tb")) else 2


class CycleModel:
    """Of one image."""

    def __init__(self, image: Path, compiler: Compiler) -> None:
        self._listing = {
            address: _Instruction(each.size, each.mnemonic, each.operands)
            for address, each in thumb_listing(image, compiler).items()
        }
        self._prices: dict[int, _Price] = {}

    def _price(self, address: int) -> _Price:
        # What the assembler was given as data is not in the listing.
        this = self._listing.get(address, _Instruction(2, "", ""))
        neighbours = ((size, self._listing.get(address - size)) for size in (2, 4))
        before = next((each for size, each in neighbours if each and each.size == size), None)
        straddles = this.size == 4 and address % 4 == 2
        return _Price(
            run=1 + _extra(this) + _FITTED_STRADDLING * straddles,
            after_neighbour=_after(before, this) if before else 0,
            jump=_refill(this),
            landing=straddles,
        )

    def cycles(self, site: Site) -> float:
        if site.address not in self._prices:
            self._prices[site.address] = self._price(site.address)
        price = self._prices[site.address]
        return (
            site.runs * price.run
            + (site.runs - site.landings) * price.after_neighbour
            + site.jumps * price.jump
            + site.landings * price.landing
            + site.skips
            + site.extra_accesses
        )
