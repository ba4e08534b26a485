"""Compiles and links through the cache."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from sigscope import cpu
from sigscope.build.cache import cached
from sigscope.build.tools import Compiler, run_tool
from sigscope.errors import SigscopeError
from sigscope.targets.recipe import Unit

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_FIRST_ERROR = re.compile(r"error|undefined reference|multiple definition|cannot find", re.I)
_ASSEMBLER_INCLUDE = re.compile(rb'\.(?:include|incbin)\s+\\?"([^"\\]+)\\?"')


class BuildError(SigscopeError):
    """The compiler or the linker failed. `log` is all that it said."""

    def __init__(self, log: str) -> None:
        lines = log.strip().splitlines() or ["the compiler failed without a message"]
        super().__init__(next(filter(_FIRST_ERROR.search, lines), lines[0]))
        self.log = log


def in_parallel(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Like map(), on every core. An error or Ctrl-C drops the work that has not started."""
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def _run(command: Sequence[str | Path], cwd: Path | None = None) -> None:
    finished = run_tool(command, cwd=cwd)
    if finished.returncode:
        raise BuildError(finished.stderr + finished.stdout)


def arguments_of(unit: Unit) -> list[str]:
    settings = unit.settings
    return [
        *settings.flags,
        *(f"-D{define}" for define in settings.defines),
        *(f"-I{folder}" for folder in settings.include_dirs),
    ]


def _read_by_preprocessor(depfile: Path) -> list[Path]:
    if not depfile.exists():
        return []
    rule = os.fsdecode(depfile.read_bytes()).replace("\\\n", " ").partition(":")[2]
    words = re.findall(r"(?:\\.|\S)+", rule)
    return [Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")).absolute() for word in words]


def _with_assembler_includes(files: Sequence[Path], search_dirs: Sequence[Path]) -> set[Path]:
    """Adds what .include and .incbin may read, which no dependency file lists."""
    seen: set[Path] = set()
    waiting = list(files)
    while waiting:
        path = waiting.pop()
        if path not in seen and path.is_file():
            seen.add(path)
            names = map(os.fsdecode, _ASSEMBLER_INCLUDE.findall(path.read_bytes()))
            folders = (Path.cwd(), path.parent, *search_dirs)
            waiting += (Path(os.path.normpath(top / name)) for name in names for top in folders)
    return seen


def _identity(compiler: Compiler, arguments: Sequence[str]) -> list[object]:
    identity: list[object] = [compiler.identity, arguments]
    if any(argument.endswith("=native") for argument in arguments):
        identity += [cpu.model_name(), sorted(cpu.features())]
    # A relative path in a flag means another file in another folder.
    if any(re.match(r"(-I|-L|-include|@)?(?!/)[\w.]", argument) for argument in arguments):
        identity.append(Path.cwd())
    return identity


def compile_unit(compiler: Compiler, unit: Unit, *, to_assembly: bool = False) -> Path:
    arguments = [*arguments_of(unit), "-S" if to_assembly else "-c", str(unit.source)]
    search_dirs = unit.settings.include_dirs

    def make(output: Path) -> set[Path]:
        depfile = output.with_suffix(".d")
        _run([*compiler.command, *arguments, "-MD", "-MT", "all", "-MF", depfile, "-o", output])
        responses = [Path(word[1:]).absolute() for word in arguments if word.startswith("@")]
        read = [unit.source, *responses, *_read_by_preprocessor(depfile)]
        return _with_assembler_includes(read, search_dirs)

    suffix = ".s" if to_assembly else ".o"
    return cached(_identity(compiler, arguments), suffix, make, search_dirs)


def link(compiler: Compiler, arguments: Sequence[str], suffix: str) -> Path:
    def make(output: Path) -> list[Path]:
        depfile = output.with_suffix(".d")
        _run(
            [
                *compiler.command,
                *arguments,
                "-Xlinker",
                f"--dependency-file={depfile}",
                "-o",
                output,
            ]
        )
        # After the rule, ld names each input again on a line of its own, unescaped.
        lines = os.fsdecode(depfile.read_bytes()).splitlines()
        return [Path(line[:-1]).absolute() for line in lines if line.endswith(":")]

    library_dirs = [Path(word[2:]).absolute() for word in arguments if word.startswith("-L")]
    return cached(_identity(compiler, arguments), suffix, make, library_dirs)
