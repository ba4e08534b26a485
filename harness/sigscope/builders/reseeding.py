"""Schemes that call randombytes_init(), and so need their own generator as well as ours."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sigscope.builders.api import Binding
from sigscope.builders.compile import objcopy
from sigscope.builders.compiler import Compiler
from sigscope.builders.header import ENTRY_SOURCES
from sigscope.builders.symbols import Symbols, linker_names, symbols_of
from sigscope.model.interfaces import function
from sigscope.targets.units import Settings, Unit


@dataclass(frozen=True)
class Reseeding:
    """The linker's names that entry/reseeding.c comes in front of."""

    generator: str
    reseeder: str
    functions: tuple[str, ...]

    @classmethod
    def found_in(cls, symbols: Symbols, rng: str, binding: Binding) -> Self | None:
        generators = linker_names(rng, symbols.defined)
        reseeders = linker_names(f"{rng}_init", symbols.defined & symbols.needed)
        if not (generators and reseeders):
            return None
        is_scheme = binding.interface.name != function.NAME
        return cls(generators[0], reseeders[0], binding.symbols if is_scheme else ())

    def glue(self, settings: Settings) -> Unit:
        wrappers = " ".join(f"SGS_WRAP({i},{name})" for i, name in enumerate(self.functions))
        own = Settings(defines=(f"SGS_WRAPPERS={wrappers}",))
        return Unit(ENTRY_SOURCES / "reseeding.c", settings + own)

    def redirected(self, compiler: Compiler, made: Path) -> Path:
        lead = "sgs_own_" if self.generator in symbols_of(compiler, made).defined else "sgs_"
        names = {self.generator: f"{lead}random", self.reseeder: f"{lead}reseed"}
        names |= {name: f"sgs_own_{index}" for index, name in enumerate(self.functions)}
        return objcopy(compiler, made, [f"--redefine-sym={a}={b}" for a, b in names.items()])
