"""How many instructions a platform gets for each one that this CPU gets.

The same call takes a small core several times as many instructions. So equal work would try fewer
lengths there, and wait for fewer calls, and forcing makes up for neither. Fresh keys get no more,
since the rare branches that they look for are forced.
"""

from dataclasses import dataclass

from sigscope.platforms.native import NATIVE
from sigscope.platforms.platform import Platform


@dataclass(frozen=True)
class Allowance:
    odd_inputs: int
    """For the lengths and contents that the search chooses."""
    tracking: int
    """For forcing, and for the sequences of calls that are tracked."""


# About the factors by which a 32-bit core's count exceeds that of AVX2 code, and of portable code.
# Tracking is too slow for the first.
_ON_A_CORE = Allowance(odd_inputs=16, tracking=4)


def allowance_on(platform: Platform) -> Allowance:
    return Allowance(odd_inputs=1, tracking=1) if platform is NATIVE else _ON_A_CORE
