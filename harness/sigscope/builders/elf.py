"""Facts read from object files and libraries, without running them."""

import functools
import os
import re
import struct
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section, SymbolTableSection

# Only the loader writes to these.
_NOT_STATIC_DATA = (
    *(".data.rel.ro", ".got", ".relro_padding", ".eh_frame", ".ctors", ".dtors"),
    *("sigscope_", ".sigscope_"),
)
# The C runtime gives every library a handle, and a flag at the start of .bss.
_START_UP_BYTES, _PADDED_FLAG_BYTES = 16, 8
_OF_START_UP = re.compile(r"(completed\.\d+|__dso_handle|__TMC_END__|)$")
# What __builtin_cpu_supports() reads. Only the compiler's own constructor writes to them.
_SET_ON_LOADING, _WIDEST_PADDING = ("__cpu_model", "__cpu_features2"), 16
_GLUE = "sigscope_glue"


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


def _bytes_beside_flag(elf: ELFFile) -> int:
    """Small variables may lie in the padding after it, where only their symbols show them."""
    table, bss = elf.get_section_by_name(".symtab"), elf.get_section_by_name(".bss")
    if not bss or not isinstance(table, SymbolTableSection):
        return 0
    number, end = elf.get_section_index(".bss"), bss["sh_addr"] + _PADDED_FLAG_BYTES
    return len(
        {
            address
            for each in table.iter_symbols()
            if each["st_shndx"] == number and not each.name.startswith("completed.")
            for address in range(each["st_value"], min(end, each["st_value"] + each["st_size"]))
        }
    )


def _is_static_data(section: Section) -> bool:
    return (
        bool(section["sh_flags"] & SH_FLAGS.SHF_WRITE)
        and section["sh_type"] in ("SHT_PROGBITS", "SHT_NOBITS")
        and not section.name.startswith(_NOT_STATIC_DATA)
    )


def static_bytes(library: Path) -> int:
    """Writable data, that of one thread included."""
    with library.open("rb") as file:
        elf = ELFFile(file)
        total = sum(int(each["sh_size"]) for each in elf.iter_sections() if _is_static_data(each))
        if is_shared_library(library):
            total += _bytes_beside_flag(elf) - _START_UP_BYTES
    return max(0, total)


def has_variables(library: Path) -> bool:
    """That a call could change. One that is stripped may hide a small one."""
    with library.open("rb") as file:
        elf = ELFFile(file)
        table = elf.get_section_by_name(".symtab")
        if not isinstance(table, SymbolTableSection):
            return True
        writable = {n for n, each in enumerate(elf.iter_sections()) if _is_static_data(each)}
        sizes = {s.name: s["st_size"] for s in table.iter_symbols() if s["st_shndx"] in writable}
    fixed = [size + _WIDEST_PADDING for name, size in sizes.items() if name in _SET_ON_LOADING]
    is_all_fixed = all(name in _SET_ON_LOADING or _OF_START_UP.match(name) for name in sizes)
    return static_bytes(library) > (sum(fixed) if is_all_fixed else 0)


@functools.cache
def glue_addresses(library: Path) -> range:
    """Those of the entry, and of whatever else sigscope has linked in."""
    with library.open("rb") as file:
        glue = ELFFile(file).get_section_by_name(_GLUE)
        return range(glue["sh_addr"], glue["sh_addr"] + glue["sh_size"]) if glue else range(0)


def code_bytes(library: Path) -> int:
    """Machine code and constant data, without the entry."""
    with library.open("rb") as file:
        return sum(
            int(section["sh_size"])
            for section in ELFFile(file).iter_sections()
            if section.name.startswith((".rodata", ".data.rel.ro"))
            or (section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR and section.name != _GLUE)
        )
