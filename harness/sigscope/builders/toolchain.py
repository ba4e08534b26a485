"""What a builder is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from sigscope.builders.compiler import Compiler
from sigscope.builders.elf import is_from_a_compiler
from sigscope.builders.options import BuildOptions
from sigscope.host import cpu, paths
from sigscope.targets.flags import anchored
from sigscope.targets.recipe import Recipe
from sigscope.targets.target import Target
from sigscope.targets.units import Settings, Unit

# valgrind 3.19 cannot read clang's DWARF 5. Without the last flag, -fPIC would stop gcc from
# inlining any function that is not static, and a library would be slower than a program.
DEFAULT_FLAGS = ("-O3", "-gdwarf-4", "-fPIC", "-fno-semantic-interposition")
GUEST_HEADERS = f"-isystem{paths.RUNNER}/guest/include"
# Firmware is linked at fixed addresses, and without the functions that nothing calls.
CORE_FLAGS = ("-O3", "-gdwarf-4", "-ffunction-sections", GUEST_HEADERS)


def naming_originals(tree: Path | None) -> tuple[str, ...]:
    """With these flags, findings name the user's files and not their copies below `tree`."""
    return tuple(f"-f{kind}-prefix-map={tree}/=/" for kind in ("debug", "macro") if tree)


@dataclass(frozen=True)
class Toolchain:
    compiler: Compiler
    options: BuildOptions
    isa: str

    @property
    def option_names(self) -> list[str]:
        return sorted(set(self.options.options))

    @property
    def default_flags(self) -> tuple[str, ...]:
        return CORE_FLAGS if self.compiler.core else DEFAULT_FLAGS

    def final(self, target: Target, settings: Settings) -> Settings:
        """The target's own settings, between our defaults and the user's --cflags."""
        # Code that names no back ends gets the flags of the one that the user asked for.
        first = (*self.default_flags, *([] if target.isas else cpu.compiler_flags(self.isa)))
        last = anchored(self.options.cflags, Path.cwd())
        if self.compiler.core:  # Its probes need a guard page, and GCC has none for Thumb-1.
            kept = (flag for flag in settings.flags if flag != "-fstack-clash-protection")
            settings = replace(settings, flags=tuple(kept))
        return Settings(flags=first) + settings + Settings(flags=last)


@dataclass(frozen=True)
class Code:
    """Sources that are still to be compiled, and binaries that are ready."""

    recipe: Recipe
    has_our_flags: bool = True
    """False if someone else compiled all of it, with flags that we cannot know."""
    unreached: tuple[str, ...] = ()
    """The parts of it on which --cc and --cflags have no effect."""
    is_final: bool = False
    """Its settings are those of the project's own build, with the user's already after them."""
    compiler: Compiler | None = None
    """The one that the project asks for."""
    tree: Path | None = None
    """The top of the copy that its sources are in."""
    rust: tuple[str, tuple[str, ...]] | None = None
    """The version of rustc, and its flags."""
    refuse_leftovers: Callable[[Compiler, Sequence[Unit]], None] | None = None
    """Raises if those of the units that no build compiled depend on what an earlier one left."""
    refuse_test_build: Callable[[Sequence[Unit]], None] | None = None
    """Raises if the project's build instruments one of the units."""

    @classmethod
    def of(cls, recipe: Recipe, tree: Path | None = None) -> Self:
        """Of the files that a manifest names."""
        unreached = tuple(path.name for path in recipe.prebuilt if is_from_a_compiler(path))
        return cls(recipe, bool(recipe.units) or not recipe.prebuilt, unreached, tree=tree)
