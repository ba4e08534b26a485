"""From addresses in a library to functions, files and lines."""

import bisect
import functools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from sigscope.builders import early_exits
from sigscope.builders.prebuilt import users_name
from sigscope.host import paths
from sigscope.host.tools import require_tool, run_tool
from sigscope.model.results.audit import Finding, FindingKind, Frame

_RUST_HASH = re.compile(r"::h[0-9a-f]{16}(\.llvm\.\d+)?$|\[[0-9a-f]{12,16}\]")
_ADDRESSES_PER_CALL = 4096
_MAX_SOURCE_MIB = 64
# How far back to look for a line, when clang gives an instruction none.
_LOOK_BACK_BYTES = 256


@dataclass(frozen=True, order=True)
class Symbol:
    address: int
    size: int
    name: str
    is_label: bool = False


@functools.cache
def function_symbols(binary: Path) -> list[Symbol]:
    """By address. Labels in assembly files count, as they often have no type."""
    with binary.open("rb") as file:
        elf = ELFFile(file)
        tables = [s for s in elf.iter_sections() if isinstance(s, SymbolTableSection)]
        thumb_bit = int(elf["e_machine"] == "EM_ARM")
        found = {
            Symbol(
                symbol["st_value"] & ~thumb_bit,
                symbol["st_size"],
                symbol.name,
                symbol["st_info"]["type"] != "STT_FUNC"
                and symbol["st_info"]["bind"] == "STB_LOCAL",
            )
            for table in tables
            for symbol in table.iter_symbols()
            if symbol["st_info"]["type"] in ("STT_FUNC", "STT_NOTYPE")
            and symbol.name[:1] not in ("", "$")  # Arm and RISC-V mark code and data with $.
            and isinstance(symbol["st_shndx"], int)
        }
    return sorted(found)


def function_at(binary: Path, address: int) -> str | None:
    """By the symbols alone, passing over the labels inside an assembly function."""
    symbols = function_symbols(binary)
    end = bisect.bisect_right(symbols, address, key=lambda symbol: symbol.address)
    return next((symbols[i].name for i in reversed(range(end)) if not symbols[i].is_label), None)


def variable_at(binary: Path, address: int) -> str | None:
    with binary.open("rb") as file:
        tables = [s for s in ELFFile(file).iter_sections() if isinstance(s, SymbolTableSection)]
        for symbol in (symbol for table in tables for symbol in table.iter_symbols()):
            if (
                symbol["st_info"]["type"] == "STT_OBJECT"
                and 0 <= address - symbol["st_value"] < symbol["st_size"]
            ):
                return str(symbol.name).partition(".")[0]
    return None


def shown_path(path: Path | str) -> str:
    """Relative to the current folder if it lies inside, as editors and code scanning expect."""
    whole = Path(os.path.normpath(Path(path).absolute()))
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole)


@functools.cache
def _lines_of(path: Path) -> list[str]:
    """Sources may be in any encoding, and a line is only quoted."""
    try:
        if path.is_file() and path.stat().st_size <= _MAX_SOURCE_MIB << 20:
            return path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError:
        pass
    return []


def line_text(file: str | None, line: int | None) -> str | None:
    lines = _lines_of(Path(file).absolute()) if file else []
    return lines[line - 1].strip() if line and line <= len(lines) else None


def _addr2line(binary: Path, addresses: Sequence[int]) -> dict[int, list[Frame]]:
    command = [require_tool("addr2line", "binutils"), "-a", "-f", "-i", "-C", "-e", str(binary)]
    found: dict[int, list[Frame]] = {address: [] for address in addresses}
    for start in range(0, len(addresses), _ADDRESSES_PER_CALL):
        words = map(hex, addresses[start : start + _ADDRESSES_PER_CALL])
        parts = re.split(r"^(0x[0-9a-f]+)\n", run_tool([*command, *words]).stdout, flags=re.M)
        for address, text in zip(parts[1::2], parts[2::2], strict=True):
            lines = text.split("\n")
            for function, place in zip(lines[::2], lines[1::2], strict=False):
                match = re.fullmatch(r"(/.*):(?:(\d+)|\?)(?: \(discriminator \d+\))?", place)
                if match:
                    frame = Frame(file=shown_path(match[1]), line=int(match[2] or 0) or None)
                    # Arm and RISC-V mark the start of code with a symbol such as $t.
                    frame.function = None if function.startswith(("??", "$")) else function
                    found[int(address, 16)].append(frame)
    return found


def symbol_frame(binary: Path, address: int) -> Frame:
    symbols = function_symbols(binary)
    index = bisect.bisect_right(symbols, address, key=lambda symbol: symbol.address) - 1
    if index >= 0:
        symbol = symbols[index]
        if not symbol.size or address < symbol.address + symbol.size:
            return Frame(function=symbol.name, offset=address - symbol.address)
    return Frame(function=users_name(binary), offset=address)


def _demangle(frames: Sequence[Frame]) -> None:
    """addr2line does it where there is debugging information, but leaves Rust's hashes."""
    names = sorted({f.function for f in frames if f.function and f.function[:2] in ("_Z", "_R")})
    plain = run_tool([require_tool("c++filt", "binutils"), *names]).stdout if names else ""
    readable = dict(zip(names, plain.splitlines(), strict=False))
    for frame in frames:
        if frame.function:
            frame.function = _RUST_HASH.sub("", readable.get(frame.function, frame.function))


def demangled(symbols: Iterable[str]) -> list[str | None]:
    """As frames name them."""
    frames = [Frame(function=each) for each in symbols]
    _demangle(frames)
    return [each.function for each in frames]


def locate(
    binary: Path, addresses: Iterable[int], *, borrow_lines: bool = True
) -> dict[int, list[Frame]]:
    """For each address (less the load address), its frame and those that it was inlined into."""
    found = _addr2line(binary, sorted(set(addresses)))
    for address, frames in found.items():
        symbol = symbol_frame(binary, address)
        if borrow_lines and frames and frames[0].line is None:
            _borrow_line(binary, address, min(symbol.offset or 0, _LOOK_BACK_BYTES), frames[0])
        if not frames:
            frames.append(symbol)
        frames[-1].function = frames[-1].function or symbol.function
    _demangle([frame for frames in found.values() for frame in frames])
    return found


def _borrow_line(binary: Path, address: int, reach: int, frame: Frame) -> None:
    """Takes the line of the nearest earlier instruction of the same function."""
    earlier = _addr2line(binary, range(address - 1, address - reach - 1, -1))
    for other in (other for frames in earlier.values() for other in frames):
        if other.line and other.function == frame.function:
            frame.file, frame.line = other.file, other.line
            return


_COMPILERS_ROUTINE = re.compile(r"__[a-z]+[sdtx][ifc][234]?|__aeabi_\w+")
_FLOAT_ROUTINE = re.compile(r"__aeabi_(c?[df]\w+|\w+2[df])|__\w+[sdtx][fc]([sdt]i)?\d?")


def _is_system(frame: Frame) -> bool:
    if not frame.file:
        # The compiler's own arithmetic, such as __umodti3, often comes without lines.
        return bool(_COMPILERS_ROUTINE.fullmatch(frame.function or ""))
    file = str(Path(frame.file).absolute())
    in_compiler = re.search(
        r"/lib(64)?/(gcc|clang)/|^/usr/include/|^/rustc/|^/rust/deps/|/rustlib/src/"
        r"|/gcc[^/]*/(.*/)?libgcc/|/newlib/lib[cm]/",
        file,
    )
    return bool(in_compiler)


def _is_scaffolding(frame: Frame) -> bool:
    path = Path(frame.file or "/").absolute()
    in_ours = paths.RUNNER in path.parents or path.name == "sigscope_entry.c"
    return in_ours or frame.function == "sigscope_mark"


def users_frames(frames: Sequence[Frame]) -> Sequence[Frame]:
    """`frames` is a call stack, innermost first. Intrinsics and sigscope's own are passed over."""
    ours = [frame for frame in frames if not _is_scaffolding(frame)]
    while len(ours) > 1 and _is_system(ours[0]):
        ours.pop(0)
    return ours or frames or [Frame()]


def _arithmetic_in(passed_over: Iterable[Frame]) -> tuple[FindingKind, str] | None:
    """A routine that stands for an instruction has its kind, so no rule on a branch covers it."""
    names = (each.function or "" for each in passed_over)
    routines = [each for each in names if _COMPILERS_ROUTINE.fullmatch(each) and "mem" not in each]
    if not routines:
        return None
    name = routines[-1]
    if "div" in name or "mod" in name:
        return "division", f"in the routine {name}"
    if _FLOAT_ROUTINE.fullmatch(name):
        return "float", f"in the routine {name}"
    return "division", f"no division here, but the routine {name}, whose time varies as well"


def finding_at(kind: FindingKind, frames: Sequence[Frame], detail: str | None = None) -> Finding:
    first, *callers = users_frames(frames)
    passed_over = list(takewhile(lambda each: each is not first, frames))
    if kind in ("branch", "address"):
        kind, detail = _arithmetic_in(passed_over) or (kind, detail)
    text = line_text(first.file, first.line)
    place = first.model_dump(exclude={"column"})
    finding = Finding(**place, kind=kind, text=text, detail=detail, stack=callers)
    if kind == "branch":
        texts = (line_text(each.file, each.line) for each in passed_over)
        called = next(filter(None, map(early_exits.on_line, texts)), None)
        finding.early_exit = called or early_exits.among(passed_over)
    return finding
