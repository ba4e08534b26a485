"""Builds a target into an artifact: a shared library with one entry point."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sigscope.builders import cross, elf
from sigscope.builders.absolute import NEEDS_LOW_ADDRESSES, link_low
from sigscope.builders.compile import BuildError, compile_unit, link
from sigscope.builders.compiler import find_compiler
from sigscope.builders.entry import EXPORTED
from sigscope.builders.options import BuildOptions
from sigscope.builders.plan import BuildPlan, explaining, plan_build
from sigscope.builders.prototypes import require_matching
from sigscope.builders.symbols import HOST_GENERATOR, generators_among, symbols_of
from sigscope.host import notices
from sigscope.host.store import cached_text
from sigscope.host.tools import in_parallel
from sigscope.model.errors import SigscopeError
from sigscope.model.interface import FRAME, MESSAGE, Interface, Sizes
from sigscope.model.interfaces import function
from sigscope.targets.target import Target

_OPENS_FILES = re.compile(r"^_*(f?open|openat)(64)?(_2)?$|basic_(filebuf|i?fstream)")
_ERRNO = frozenset({"__errno_location", "__errno"})
_HIDING_PLACES = frozenset(
    {"pthread_setspecific", "tss_set", "mmap", "mmap64", "setenv", "putenv", "setlocale", "strtok"}
)


@dataclass(frozen=True)
class Artifact:
    plan: BuildPlan = field(hash=False)
    path: Path
    """In the cache, and named by the digest of its content."""

    @property
    def target(self) -> Target:
        return self.plan.target

    @property
    def interface(self) -> Interface:
        return self.plan.binding.interface

    @property
    def sizes(self) -> Sizes:
        return self.plan.sizes

    @property
    def code_paths(self) -> tuple[Path, ...]:
        """The files that hold the target's code. For a prebuilt one, `path` may only enter it."""
        has_code = self.plan.units or self.plan.archives
        return (*([self.path] if has_code else []), *self.plan.shared)

    @property
    def working_folder(self) -> Path | None:
        """Where it runs, if it opens files: there its own programs find their data."""
        opens_files = any(map(_OPENS_FILES.search, self.plan.symbols.needed))
        return self.plan.recipe.root if opens_files else None

    @property
    def code_bytes(self) -> int:
        return sum(map(elf.code_bytes, self.code_paths))

    @functools.cached_property
    def static_bytes(self) -> int:
        return sum(map(elf.static_bytes, self.code_paths))

    @property
    def may_hide_state(self) -> bool:
        """In the C library or in pages of its own, where no snapshot looks."""
        return not _HIDING_PLACES.isdisjoint(self.plan.symbols.needed)

    @functools.cached_property
    def may_keep_state(self) -> bool:
        """Whether a call could find in static memory what an earlier one left."""
        links_others = bool(self.plan.shared or set(self.plan.recipe.libraries) - {"m"})
        uses_libc = self.may_hide_state or not _ERRNO.isdisjoint(self.plan.symbols.needed)
        return links_others or uses_libc or any(map(elf.has_variables, self.code_paths))

    def extents(self, message_bytes: int) -> Sizes:
        """All that the size of a buffer may name."""
        return {**self.sizes, FRAME: self.plan.frame_bytes, MESSAGE: message_bytes}


def plain_names(plan: BuildPlan) -> list[str]:
    """The functions of a scheme's plain API, which its library exports."""
    is_scheme = plan.binding.interface.name != function.NAME
    return [each.function for each in plan.binding.own_operations if is_scheme]


def _version_script(names: Sequence[str]) -> Path:
    """All else binds inside the library, so that no name of a target can clash with another's."""
    # As patterns, since lld refuses a plain name that nothing defines.
    patterns = "".join(f"{name[:-1]}[{name[-1]}]; " for name in names)
    return cached_text("exports.map", f"{{ global: {patterns}sigscope_*; local: *; }};\n")


def link_files(plan: BuildPlan, files: Sequence[Path], defined: frozenset[str]) -> Path:
    """Links files that hold the entry. It gives the plain names that are not `defined`."""
    if plan.core:
        return cross.link_image(plan, plan.core, files)
    if plan.shared:  # The plain names would hide those of the prebuilt library.
        symbols = plan.symbols.defined | plan.symbols.needed
        exported, aliased = sorted(generators_among(symbols, plan.recipe.rng)), []
    else:
        exported = plain_names(plan)
        aliased = [name for name in exported if name not in defined]
    linker_flags = [
        f"--version-script={_version_script([*exported, HOST_GENERATOR])}",
        "-Bsymbolic",
        # If a needed file defines the generator too, the host's still takes its place.
        f"--export-dynamic-symbol={HOST_GENERATOR}",
        "-znoexecstack",
        "-znow",
        *(f"--defsym={name}={EXPORTED}{name}" for name in aliased),
    ]
    # A sanitizer's runtime comes from the host program.
    if not any(flag.startswith("-fsanitize=") for flag in plan.flags):
        linker_flags += ["--no-undefined", f"--ignore-unresolved-symbol={HOST_GENERATOR}"]
    if plan.shared:
        # Copies beside this library come first, for measurements that want fresh pages.
        folder = plan.shared[0].parent
        linker_flags += [f"-L{folder}", f"-rpath=$ORIGIN:{folder}", "--no-as-needed"]
        linker_flags += [f"-l:{path.name}" for path in plan.shared]
    arguments = [
        *plan.flags,
        "-shared",
        *("-Wl,--start-group", *map(str, files), "-Wl,--end-group"),
        *(word for flag in linker_flags for word in ("-Xlinker", flag)),
        "-Wl,--as-needed",
        *(f"-l{name}" for name in plan.recipe.libraries),
    ]
    try:
        return link(plan.compiler, arguments, ".so")
    except BuildError as error:
        if not NEEDS_LOW_ADDRESSES.search(error.log):
            raise
    return link_low(plan.compiler, arguments)


def files_to_link(plan: BuildPlan, objects: Sequence[Path]) -> list[Path]:
    if plan.reseeding:
        objects = [plan.reseeding.redirected(plan.compiler, each) for each in objects]
    return [*(compile_unit(plan.compiler, unit) for unit in plan.glue), *objects, *plan.archives]


def link_artifact(plan: BuildPlan, objects: Sequence[Path]) -> Artifact:
    """Links the objects of plan.units, or stand-ins for them, with the entry."""
    defined = symbols_of(plan.compiler, *objects).defined | plan.symbols.defined
    files = files_to_link(plan, objects)
    return Artifact(plan, link_files(plan, files, defined.union(plan.binding.symbols)))


def build(target: Target, options: BuildOptions, *, parallel: bool = True) -> Artifact:
    return build_planned(plan_build(target, options, parallel=parallel), parallel=parallel)


def build_planned(plan: BuildPlan, *, parallel: bool = True) -> Artifact:
    """The one way to build a target."""
    each = in_parallel if parallel else map
    with explaining(plan.target, plan.failures):
        objects = list(each(lambda unit: compile_unit(plan.compiler, unit), plan.units))
        artifact = link_artifact(plan, objects)
        if plan.recipe.call:
            operations = zip(artifact.interface.operations, plan.binding.functions, strict=True)
            paths, word_bytes = artifact.code_paths, plan.core.word_bytes if plan.core else 8
            declared = tuple(require_matching(*pair, paths, word_bytes) for pair in operations)
            if declared != artifact.interface.operations:
                return link_artifact(plan.with_operations(declared), objects)
        return artifact


def with_bare_api(artifact: Artifact, name: str) -> Artifact:
    """The same code, with the functions of that API as its operations."""
    api = artifact.plan.binding.api
    if api.name == name and not api.operations:
        return artifact
    return build(artifact.target, replace(artifact.plan.options, bare_api=name))


def build_all(targets: Sequence[Target], options: BuildOptions) -> list[Artifact | SigscopeError]:
    """Each target's artifact, or why it has none. One failure does not stop the others."""
    find_compiler(options.cc, options.core)  # Its absence is one error, not one for each target.

    def attempt(target: Target) -> Artifact | SigscopeError:
        try:
            return build(target, options, parallel=len(targets) == 1)
        except SigscopeError as error:
            return error

    outcomes = []
    with notices.progress("building", len(targets)) as advance:
        for outcome in in_parallel(attempt, targets):
            outcomes.append(outcome)
            advance(1)
    return outcomes
