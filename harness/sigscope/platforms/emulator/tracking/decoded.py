"""An instruction, as pypcode spells it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Decoded:
    address: int
    code: bytes
    mnemonic: str
    """Empty if it does not decode, or is undefined."""
    operands: str = ""
