"""The instructions whose time may depend on their operands, on each core."""

import re
from dataclasses import dataclass
from enum import IntEnum


class Steered(IntEnum):
    """What a secret steers: an sgs_finding of harness/runner/trials/findings.h."""

    BRANCH = 1
    ADDRESS = 3
    DIVISION = 6
    FLOAT = 7


@dataclass(frozen=True)
class VariableTime:
    mnemonics: dict[Steered, str]
    statement: str
    """For the list of what a pass did not examine: all other instructions, and on whose word."""

    def kind_of(self, mnemonic: str) -> Steered | None:
        kinds = self.mnemonics.items()
        return next((kind for kind, form in kinds if re.fullmatch(form, mnemonic)), None)


VARIABLE_TIME = {
    "cortex-m4": VariableTime(
        {
            Steered.DIVISION: r"[su]div",
            Steered.FLOAT: r"v(?!mov|ldr|str|ldm|stm|push|pop|mrs|msr|neg|abs).*",
            Steered.ADDRESS: r"pl[di]w?",
        },
        "the time of instructions other than divisions and floating point, which the Cortex-M4 "
        "Technical Reference Manual gives as fixed",
    ),
    "cortex-m0": VariableTime(
        {},
        "the time of single instructions, which the Cortex-M0 Technical Reference Manual gives "
        "as fixed",
    ),
    "rv32": VariableTime(
        {Steered.DIVISION: r"divu?|remu?"},
        "the time of instructions other than divisions, which is fixed on a core with RISC-V's "
        "extension Zkt",
    ),
    "aarch64": VariableTime(
        {
            Steered.DIVISION: r"[su]div",
            Steered.FLOAT: r"(?!fmov|fcsel|fneg|fabs)f.*|[su]cvtf|bf(cvt|dot|ml|mm).*",
            Steered.ADDRESS: r"prfu?m",
        },
        "the time of instructions other than divisions and floating point, which is fixed under "
        "Arm's data-independent timing (DIT)",
    ),
}
