"""The ways to get at a target's code. Whichever applies, one entry point is then linked to it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from sigscope.builders.compiler import Compiler
from sigscope.builders.configured import refuse_configured
from sigscope.builders.elf import is_shared_library
from sigscope.builders.own.c_builder import OwnBuilder
from sigscope.builders.own.cargo import CargoBuilder
from sigscope.builders.toolchain import Code, Toolchain
from sigscope.host.tools import run_tool
from sigscope.targets.recipe import Expander, Recipe, recipe_for
from sigscope.targets.target import Target


class Builder(Protocol):
    def gather(self, target: Target, toolchain: Toolchain) -> Code | None:
        """None if the target is not of this builder's kind."""


class FileBuilder:
    """Takes the files that the manifest or the folder names: sources, prebuilt code, or both."""

    def gather(self, target: Target, toolchain: Toolchain) -> Code | None:
        recipe = recipe_for(target, toolchain.isa, toolchain.option_names)
        if recipe.call and not recipe.units and not recipe.prebuilt:
            recipe = _with_installed_libraries(recipe, toolchain.compiler)
        kept = Expander(target, recipe.layers).kept(recipe.layers)
        refuse = partial(refuse_configured, target.root, kept)
        return replace(Code.of(recipe), refuse_leftovers=refuse)


def _with_installed_libraries(recipe: Recipe, compiler: Compiler) -> Recipe:
    """A function with no code of its own lives in `libraries`, which are then prebuilt code."""
    found = {}
    for name in recipe.libraries:
        answer = run_tool([*compiler.command, f"-print-file-name=lib{name}.so"]).stdout.strip()
        if (path := Path(answer)).is_absolute() and is_shared_library(path):
            found[name] = path.resolve()
    others = tuple(name for name in recipe.libraries if name not in found)
    return replace(recipe, prebuilt=tuple(found.values()), libraries=others)


BUILDERS: tuple[Builder, ...] = (CargoBuilder(), OwnBuilder(), FileBuilder())
"""The first that takes a target gathers its code."""


def gather(target: Target, toolchain: Toolchain) -> Code:
    return next(filter(None, (builder.gather(target, toolchain) for builder in BUILDERS)))
