"""Settles every choice of a build, before anything is compiled."""

from dataclasses import dataclass

from sigscope import cpu, paths
from sigscope.build.options import BuildOptions, check_option_names, choose_isa
from sigscope.build.tools import Compiler, find_compiler
from sigscope.targets.recipe import Recipe, Settings, Unit, recipe_for
from sigscope.targets.target import Target

# valgrind 3.19 cannot read clang's DWARF 5. Without the last flag, -fPIC would stop gcc from
# inlining any function that is not static, and a library would be slower than a program.
DEFAULT_FLAGS = ("-O3", "-gdwarf-4", "-fPIC", "-fno-semantic-interposition")
ADAPTER = paths.RUNNER / "adapter"


@dataclass(frozen=True)
class Plan:
    target: Target
    options: BuildOptions
    compiler: Compiler
    isa: str
    recipe: Recipe
    flags: tuple[str, ...]
    """All that the target's own sources are compiled with, defines aside."""
    units: tuple[Unit, ...]
    """The target's code, with final flags."""
    adapter: Unit
    glue: tuple[Unit, ...]
    """What else sigscope links in."""


def _adapter_defines(recipe: Recipe) -> tuple[str, ...]:
    return (
        f"SGS_HEADER=<{recipe.header}>",
        f"SGS_PREFIX={recipe.prefix}",
        *(["SGS_DETACHED"] if recipe.api.startswith("detached") else []),
        *(["SGS_CONTEXT"] if recipe.api.endswith("-ctx") else []),
    )


def plan_build(target: Target, options: BuildOptions) -> Plan:
    compiler = find_compiler(options.cc)
    check_option_names(target, options)
    isa = choose_isa(target, options, compiler)
    recipe = recipe_for(target, isa, sorted(set(options.options)))
    # Code that names no back ends gets the flags of the one that the user asked for.
    first = Settings(flags=DEFAULT_FLAGS + tuple([] if target.isas else cpu.compiler_flags(isa)))
    last = Settings(flags=options.cflags)
    own = first + recipe.settings + last
    # Optimised whatever the target's level, so that its calls are jumps and add no stack frame.
    adapter = own + Settings(defines=_adapter_defines(recipe), flags=("-O2", "-fno-lto", "-w"))
    alias = first + Settings(defines=(f"SGS_RNG={recipe.rng}",))
    return Plan(
        target=target,
        options=options,
        compiler=compiler,
        isa=isa,
        recipe=recipe,
        flags=own.flags,
        units=tuple(Unit(unit.source, first + unit.settings + last) for unit in recipe.units),
        adapter=Unit(ADAPTER / "adapter.c", adapter),
        glue=() if recipe.rng == "randombytes" else (Unit(ADAPTER / "rng_alias.c", alias),),
    )
