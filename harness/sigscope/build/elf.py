"""Facts read from object files and libraries, without running them."""

import struct
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile


@dataclass(frozen=True)
class Sizes:
    pk: int
    sk: int
    sig: int


def declared_sizes(adapter_object: Path) -> Sizes:
    with adapter_object.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".sigscope_sizes")
        assert section is not None, "adapter.c always has it"
        return Sizes(*struct.unpack_from("<3Q", section.data()))


def code_bytes(library: Path) -> int:
    """Machine code and constant data."""
    with library.open("rb") as file:
        return sum(
            int(section["sh_size"])
            for section in ELFFile(file).iter_sections()
            if section.name.startswith((".rodata", ".data.rel.ro"))
            or section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
        )
