"""Builds a target into a shared library."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sigscope import console
from sigscope.build.compile import BuildError, compile_unit, in_parallel, link
from sigscope.build.elf import Sizes, declared_sizes
from sigscope.build.options import BuildOptions
from sigscope.build.plan import ADAPTER, Plan, plan_build
from sigscope.build.tools import find_compiler, run_tool
from sigscope.errors import SigscopeError
from sigscope.targets.target import Target

_ADAPTER_OF_NIST_NAME = {
    "crypto_sign_keypair": "sigscope_target_keypair",
    "crypto_sign": "sigscope_target_sign",
    "crypto_sign_open": "sigscope_target_open",
}


@dataclass(frozen=True)
class Library:
    plan: Plan
    path: Path
    """In the cache, and named by its content."""
    sizes: Sizes

    @property
    def target(self) -> Target:
        return self.plan.target


def _defined_names(plan: Plan, objects: Sequence[Path]) -> set[str]:
    listing = run_tool([plan.compiler.tool("nm"), "--extern-only", "--defined-only", *objects])
    return {line.rpartition(" ")[2] for line in listing.stdout.splitlines()}


def link_library(plan: Plan, objects: Sequence[Path]) -> Library:
    """Links the objects of plan.units, or stand-ins for them, with the adapter."""
    adapter, *glue = (compile_unit(plan.compiler, unit) for unit in (plan.adapter, *plan.glue))
    defined = _defined_names(plan, objects)
    linker_flags = [
        f"--version-script={ADAPTER / 'exports.map'}",
        "-Bsymbolic",
        "-znoexecstack",
        "-znow",
        *(f"--defsym={a}={b}" for a, b in _ADAPTER_OF_NIST_NAME.items() if a not in defined),
    ]
    # A sanitizer's runtime comes from the host program.
    if not any(flag.startswith("-fsanitize=") for flag in plan.flags):
        linker_flags += ["--no-undefined", "--ignore-unresolved-symbol=randombytes"]
    arguments = [
        *plan.flags,
        "-shared",
        *map(str, (adapter, *glue, *objects)),
        *(f"-l{name}" for name in plan.recipe.libraries),
        *(word for flag in linker_flags for word in ("-Xlinker", flag)),
    ]
    return Library(plan, link(plan.compiler, arguments, ".so"), declared_sizes(adapter))


def build(target: Target, options: BuildOptions, *, parallel: bool = True) -> Library:
    plan = plan_build(target, options)
    each = in_parallel if parallel else map
    try:
        objects = each(lambda unit: compile_unit(plan.compiler, unit), plan.units)
        return link_library(plan, list(objects))
    except BuildError as error:
        raise SigscopeError(f"{target.id} does not build: {error}") from error


def build_all(targets: Sequence[Target], options: BuildOptions) -> list[Library | SigscopeError]:
    """Each target's library, or why it has none. One failure does not stop the others."""
    find_compiler(options.cc)  # Its absence is one error, not one for each target.

    def attempt(target: Target) -> Library | SigscopeError:
        try:
            return build(target, options, parallel=len(targets) == 1)
        except SigscopeError as error:
            return error

    outcomes = []
    with console.progress("building", len(targets)) as advance:
        for outcome in in_parallel(attempt, targets):
            outcomes.append(outcome)
            advance(1)
    return outcomes


def sizes_of(target: Target, options: BuildOptions) -> Sizes:
    """Quicker than a build: only the API header is compiled."""
    plan = plan_build(target, options)
    return declared_sizes(compile_unit(plan.compiler, plan.adapter))
