"""Facts read from object files and libraries, without running them."""

import os
import struct
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

# Only the loader writes to these.
_NOT_STATIC_DATA = (
    *(".data.rel.ro", ".got", ".relro_padding", ".eh_frame", ".ctors", ".dtors"),
    *("sigscope_", ".sigscope_"),
)
# The C runtime gives every library a handle and a flag.
_START_UP_BYTES = 16


def size_words(path: Path) -> tuple[int, ...]:
    """Those of the section .sigscope_sizes, which entry.h describes."""
    with path.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".sigscope_sizes")
        data = section.data() if section else b""
    return tuple(word for (word,) in struct.iter_unpack("<Q", data))


def interpreter_of(program: Path) -> str:
    with program.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".interp")
        assert section
        return os.fsdecode(section.data().rstrip(b"\0"))


def is_shared_library(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(18)
    return header[:4] == b"\x7fELF" and header[16:] == b"\x03\x00"


def is_from_a_compiler(path: Path) -> bool:
    """As against an assembler, on which no flag of a compiler has any effect."""
    content = path.read_bytes()
    is_object = content[:4] == b"\x7fELF" and not is_shared_library(path)
    return not (is_object or content[:7] == b"!<arch>") or b".comment\0" in content


def has_constructors(path: Path) -> bool:
    with path.open("rb") as file:
        names = (section.name for section in ELFFile(file).iter_sections())
        return any(name.startswith((".init_array", ".ctors")) for name in names)


def static_bytes(library: Path) -> int:
    """Writable data, that of one thread included."""
    with library.open("rb") as file:
        total = sum(
            int(section["sh_size"])
            for section in ELFFile(file).iter_sections()
            if section["sh_flags"] & SH_FLAGS.SHF_WRITE
            and section["sh_type"] in ("SHT_PROGBITS", "SHT_NOBITS")
            and not section.name.startswith(_NOT_STATIC_DATA)
        )
    return max(0, total - _START_UP_BYTES * is_shared_library(library))


def has_variables(library: Path) -> bool:
    """A small one may lie in the padding after the C runtime's flag. Only its symbol shows it."""
    with library.open("rb") as file:
        elf = ELFFile(file)
        table = elf.get_section_by_name(".symtab")
        if static_bytes(library) or not isinstance(table, SymbolTableSection):
            return True
        return any(
            each["st_shndx"] == elf.get_section_index(".bss")
            and each["st_size"]
            and not each.name.startswith("completed.")
            for each in table.iter_symbols()
        )


def code_bytes(library: Path) -> int:
    """Machine code and constant data, without the entry."""
    with library.open("rb") as file:
        return sum(
            int(section["sh_size"])
            for section in ELFFile(file).iter_sections()
            if section.name.startswith((".rodata", ".data.rel.ro"))
            or (section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR and section.name != "sigscope_glue")
        )
