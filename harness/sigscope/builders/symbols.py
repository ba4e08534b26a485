"""The names that object files, archives and shared libraries define and need."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sigscope.builders.compiler import Compiler
from sigscope.builders.elf import is_shared_library
from sigscope.host.store import file_digest
from sigscope.host.tools import run_tool

HOST_GENERATOR = "randombytes"
_COLLECTIONS_GENERATORS = ("PQCLEAN_randombytes", "OQS_randombytes")


@dataclass(frozen=True)
class Symbols:
    defined: frozenset[str] = frozenset()
    needed: frozenset[str] = frozenset()

    def __or__(self, other: "Symbols") -> "Symbols":
        return Symbols(self.defined | other.defined, self.needed | other.needed)


def symbols_of(compiler: Compiler, *files: Path) -> Symbols:
    """A shared library comes alone."""
    contents = tuple(map(file_digest, files))
    return _listed(compiler.tool("nm"), files, contents) if files else Symbols()


@functools.cache
def _listed(nm: str, files: tuple[Path, ...], _contents: tuple[str | None, ...]) -> Symbols:
    table = "--dynamic" if is_shared_library(files[0]) else "--extern-only"
    listing = run_tool([nm, "--portability", table, *files]).stdout
    rows = re.findall(r"^([^\s@]+)\S* (\w)(?: [0-9a-f ]*)?$", listing, re.MULTILINE)
    return Symbols(
        frozenset(name for name, kind in rows if kind not in "Uwv"),
        frozenset(name for name, kind in rows if kind in "Uwv"),
    )


def linker_names(function: str, names: Iterable[str]) -> list[str]:
    """Those of the names that are this function's, with C linkage or with C++'s. C's is first."""
    mangled = re.compile(rf"_Z(N\w+?)?{len(function)}{re.escape(function)}(?(1)E)[A-Za-z]")
    found = (name for name in names if name == function or mangled.match(name))
    return sorted(found, key=lambda name: (name != function, name))


def generators_among(names: Iterable[str], rng: str) -> frozenset[str]:
    """The names that stand for the source of random bytes."""
    functions = {rng, HOST_GENERATOR, *_COLLECTIONS_GENERATORS}
    candidates = [name for name in names if any(function in name for function in functions)]
    return frozenset(name for each in functions for name in linker_names(each, candidates))
