"""Leaves out test programs and generators, by what their object files define."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sigscope.builders.compile import BuildError, compile_unit
from sigscope.builders.compiler import Compiler
from sigscope.builders.elf import has_constructors
from sigscope.builders.symbols import (
    HOST_GENERATOR,
    Symbols,
    generators_among,
    linker_names,
    symbols_of,
)
from sigscope.host import paths
from sigscope.host.tools import in_parallel
from sigscope.model import interfaces
from sigscope.targets.finding import ASSEMBLY_SUFFIXES, code_of, seems_to_define
from sigscope.targets.units import Settings, Unit

_WEAK_RNG = paths.RUNNER / "entry/weak_rng.h"
_SET_UP_CALL = re.compile(r"\b(\w*(?:init|set_?up)\w*)\s*\(\s*\)\s*;", re.IGNORECASE)
_FOR_MEASURING = re.compile(
    r"cycle|count|tim(er|ing)|tick|rdtsc|perf|bench|hal|rand", re.IGNORECASE
)


@dataclass(frozen=True)
class _Compiled:
    unit: Unit
    object: Path
    symbols: Symbols
    spare: bool


class ObjectPool:
    """Compiles the units and the spares. Raises BuildError if a unit that matters fails."""

    def __init__(
        self,
        compiler: Compiler,
        units: Sequence[Unit],
        spares: Sequence[Unit],
        rng: str,
        *,
        parallel: bool,
        in_order: bool = False,
    ) -> None:
        """With `in_order`, the first spare that has a name gives it, as in a real link."""
        self._in_order = in_order
        self.failures: dict[Path, BuildError] = {}
        """Of the files that the target may well do without."""
        self._compiler, self._rng = compiler, rng
        jobs = [*((unit, False) for unit in units), *((unit, True) for unit in spares)]
        each: Callable[..., Iterable[_Compiled | None]] = in_parallel if parallel else map
        self._files = list(filter(None, each(lambda job: self._compile(*job), jobs)))
        self.symbols = Symbols()
        for file in self._files:
            self.symbols |= file.symbols
        self.rng = self._renamed_generator() if rng == HOST_GENERATOR else rng
        self._generators = generators_among(self.symbols.defined | self.symbols.needed, self.rng)
        self._replaced = self._generators | {"main"}

    def _compile(self, unit: Unit, spare: bool) -> _Compiled | None:
        # nm cannot read every compiler's link-time objects.
        with_lto = any(flag.startswith("-flto") for flag in unit.settings.flags)
        plain = Settings(flags=("-fno-lto",) if with_lto else ())
        try:
            made = compile_unit(self._compiler, Unit(unit.source, unit.settings + plain))
        except BuildError as error:
            code = code_of(unit.source)
            names = ("main", HOST_GENERATOR, self._rng)
            is_scheme = any(seems_to_define(code, name) for name in interfaces.first_functions())
            if not spare and (is_scheme or not any(seems_to_define(code, name) for name in names)):
                raise
            self.failures[unit.source] = error
            return None
        return _Compiled(unit, made, symbols_of(self._compiler, made), spare)

    def _renamed_generator(self) -> str:
        """Such as cat1_randombytes.

        A scheme's own expander may have a name like that too. So it must be what a macro made of
        randombytes, or come with NIST's _init, or have no definition.
        """
        defined = self.symbols.defined
        names = sorted(name for name in self.symbols.needed if HOST_GENERATOR in name)
        if generators_among(names, HOST_GENERATOR):
            return HOST_GENERATOR
        for name in (name for name in names if "_init" not in name):
            homes = [file for file in self._files if name in file.symbols.defined]
            if (
                f"{name}_init" in defined
                or (not homes and name.endswith(HOST_GENERATOR))
                or any(seems_to_define(code_of(f.unit.source), HOST_GENERATOR) for f in homes)
            ):
                return name
        return HOST_GENERATOR

    def set_up_function(self) -> str | None:
        """What the test program calls before its first key, if that sets the scheme up."""
        own = [file for file in self._files if self._rank(file) < 2]
        programs = [f.unit.source for f in self._files if "main" in f.symbols.defined]
        first_key = "|".join(interfaces.first_functions())
        for code in map(code_of, [*programs, *self.failures]):
            before = re.search(rf"\bmain\s*\((.*?)(?:{first_key})", code, re.DOTALL)
            for name in _SET_UP_CALL.findall(before[1] if before else ""):
                homes = (f for f in own if linker_names(name, f.symbols.defined))
                if any(homes) and not _FOR_MEASURING.search(name):
                    return str(name)
        return None

    def _rank(self, file: _Compiled) -> int:
        return 2 if file.symbols.defined & self._replaced else int(file.spare)

    def _starts_by_itself(self, file: _Compiled) -> bool:
        exports = any(name.startswith("sigscope_") for name in file.symbols.defined)
        return exports or has_constructors(file.object)

    def select(self, wanted: Symbols, *, all_own: bool) -> tuple[tuple[Unit, ...], Symbols]:
        """The units that give what is `wanted.needed`, as an archive would, and their symbols.

        Rivals for one name are all taken, so that the linker names them and nothing is guessed.
        """
        own = [file for file in self._files if self._rank(file) == 0]
        taken: set[Unit] = set()
        total = wanted
        asked = set(self._replaced | wanted.defined)
        waiting = own if all_own else list(filter(self._starts_by_itself, own))
        while True:
            for file in waiting:
                taken.add(file.unit)
                total |= file.symbols
            names = total.needed - asked
            if not names:
                break
            asked |= names
            waiting = [file for name in names for file in self._providers(name)]
        return tuple(self._yielding(file) for file in self._files if file.unit in taken), total

    def _providers(self, name: str) -> list[_Compiled]:
        files = [file for file in self._files if name in file.symbols.defined]
        best = min(map(self._rank, files), default=0)
        rivals = [file for file in files if self._rank(file) == best]
        return rivals[:1] if self._in_order and best else rivals

    def _yielding(self, file: _Compiled) -> Unit:
        """A generator in a file that is needed for something else gives way to the host's."""
        names = sorted(file.symbols.defined & self._generators)
        if not names or file.unit.source.suffix in ASSEMBLY_SUFFIXES:
            return file.unit
        weak = Settings(defines=(f"SGS_RNG={names[0]}",), flags=("-include", str(_WEAK_RNG)))
        return Unit(file.unit.source, file.unit.settings + weak)
