"""Settles every choice of a build."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from sigscope.builders.api import (
    Binding,
    Defined,
    bind,
    choose_interface,
    linker_name,
    with_defined_lengths,
)
from sigscope.builders.builder import gather
from sigscope.builders.compile import BuildError, preprocess
from sigscope.builders.compiler import Compiler, find_compiler, installed
from sigscope.builders.diagnosis import NEEDS_CPU_FEATURE, explained, library_for
from sigscope.builders.elf import is_shared_library, size_words
from sigscope.builders.entry import entry_source
from sigscope.builders.every_api import with_every_api
from sigscope.builders.generator import success_of
from sigscope.builders.header import ENTRY_SOURCES, ApiError, Header, find_header, find_sizes
from sigscope.builders.options import (
    MIXED,
    PREBUILT,
    BuildOptions,
    check_option_names,
    choose_isa,
)
from sigscope.builders.prebuilt import snapshot
from sigscope.builders.renamings import renamings_of
from sigscope.builders.reseeding import Reseeding
from sigscope.builders.selection import ObjectPool
from sigscope.builders.statics import exposing
from sigscope.builders.symbols import HOST_GENERATOR, Symbols, generators_among, symbols_of
from sigscope.builders.toolchain import Toolchain, naming_originals
from sigscope.host import cpu, notices
from sigscope.host.store import cached_text
from sigscope.model import interfaces
from sigscope.model.cores import Core
from sigscope.model.errors import SigscopeError
from sigscope.model.interface import Interface, Operation, Sizes
from sigscope.model.interfaces import function
from sigscope.targets import kernels
from sigscope.targets.finding import ASSEMBLY_SUFFIXES, CXX_SUFFIXES
from sigscope.targets.flags import paths_in
from sigscope.targets.recipe import Recipe
from sigscope.targets.target import Target
from sigscope.targets.units import Settings, Unit

# Whatever the target's flags, the entry's calls are jumps where they can be.
_GLUE_FLAGS = ("-std=gnu11", "-O2", "-foptimize-sibling-calls", "-fno-lto", "-w")
_VECTOR_FLAG = re.compile(r"-mavx|-march=(?!x86-64(?:\s|$))")
_CXX_RUNTIME_NAMES = ("_Zn", "_Zd", "_ZSt", "_ZNS", "_ZNKS", "_ZT", "__gxx_", "__cxa_guard")


@dataclass(frozen=True)
class BuildPlan:
    target: Target
    options: BuildOptions
    compiler: Compiler
    isa: str
    recipe: Recipe
    """With the generator and the libraries that the build found."""
    flags: tuple[str, ...]
    """All that the target's own sources are compiled with, defines aside."""
    units: tuple[Unit, ...]
    """The target's code, with final flags. Test programs and generators are left out."""
    glue: tuple[Unit, ...]
    """What sigscope links in, the entry first."""
    binding: Binding
    sizes: Sizes
    frame_bytes: int
    archives: tuple[Path, ...] = ()
    shared: tuple[Path, ...] = ()
    """Private copies of the target's prebuilt shared libraries."""
    symbols: Symbols = field(default=Symbols(), repr=False)
    failures: Mapping[Path, BuildError] = field(default_factory=dict, repr=False)
    """The files that were left out without compiling."""

    unreached: tuple[str, ...] = ()
    """The parts of the code that are not compiled by `compiler` with the user's flags."""
    reseeding: Reseeding | None = None
    is_own_build: bool = False
    rust: tuple[str, tuple[str, ...]] | None = None
    """The version of rustc and its flags, which then stand for `compiler` and `flags`."""

    def ignored_choices(self, *, in_matrix: bool) -> str | None:
        """Why this is not quite the code that the matrix, --cc or --cflags asks for."""
        asked = in_matrix or self.options.cc or self.options.cflags
        # Beside listed sources, a library is known for what it is.
        is_whole = in_matrix or self.is_prebuilt or self.is_own_build
        if not (self.unreached and asked and is_whole):
            return None
        choices = "this cell's compiler and level" if in_matrix else "--cc and --cflags"
        return (
            f"{choices} did not reach {', '.join(self.unreached[:5])}. Build it from its sources."
        )

    @property
    def core(self) -> Core | None:
        return self.compiler.core

    def with_operations(self, operations: tuple[Operation, ...]) -> "BuildPlan":
        binding = replace(
            self.binding, interface=replace(self.binding.interface, operations=operations)
        )
        source = cached_text(
            "sigscope_entry.c", entry_source(binding, self.sizes, self.recipe.context)
        )
        return replace(
            self, binding=binding, glue=(replace(self.glue[0], source=source), *self.glue[1:])
        )

    @property
    def is_prebuilt(self) -> bool:
        """Whether all its code was compiled by someone else, with flags that we cannot know."""
        return self.isa == PREBUILT


class _Outline:
    """What is known before any of the target's sources is compiled."""

    def __init__(self, target: Target, toolchain: Toolchain) -> None:
        self.code = gather(target, toolchain)
        recipe, compiler = self.code.recipe, self.code.compiler or toolchain.compiler
        self.target, self.toolchain = target, replace(toolchain, compiler=compiler)
        if not (recipe.units or recipe.prebuilt or recipe.call or self.code.is_final):
            raise ApiError(f"{target.root} has no source files that it names. Set `sources`.")
        self.settings = self._final(recipe.settings)
        self.recipe, libraries = _with_own_libraries(recipe, self.settings.flags)
        self.archives = tuple(path for path in recipe.prebuilt if not is_shared_library(path))
        self.shared = snapshot([*filter(is_shared_library, recipe.prebuilt), *libraries])
        self.prebuilt = symbols_of(compiler, *self.archives)
        for library in self.shared:
            self.prebuilt |= symbols_of(compiler, library)
        is_export = self.shared and not recipe.units and "sigscope_sizes" in self.prebuilt.defined
        self.exported_words = size_words(self.shared[0]) if is_export and not recipe.call else ()
        """Of a library that `sigscope build` made: its sizes, the last with the frame, and that."""
        if self.exported_words:  # It has the plain API, whatever the header of its sources says.
            self.header = Header((), "", {})
        else:
            self.header = find_header(compiler, recipe, self.settings)

    def _final(self, settings: Settings) -> Settings:
        if self.code.rust:  # The user's flags were for rustc.
            return Settings(flags=self.toolchain.default_flags) + settings
        return settings if self.code.is_final else self.toolchain.final(self.target, settings)

    def final_units(self, units: Sequence[Unit]) -> tuple[Unit, ...]:
        naming = Settings(flags=naming_originals(self.code.tree))
        return tuple(Unit(unit.source, self._final(unit.settings) + naming) for unit in units)

    def sizes(self, interface: Interface) -> Sizes:
        """From the manifest, a library's own exports, --sizes or the header, in that order."""
        given: Sequence[int] = ()
        if self.exported_words:
            *first, framed, frame = self.exported_words
            given = (*first, framed - frame)
        elif self.recipe.prebuilt and not self.recipe.units and interface.sizes:
            given = self.toolchain.options.sizes
        if given and len(given) != len(interface.sizes):
            order = ",".join(size.name.upper() for size in interface.sizes)
            raise ApiError(
                f"it is a {interface.name}, which has other sizes. Give --sizes {order}."
            )
        known = dict(zip((size.key for size in interface.sizes), given, strict=False))
        known |= self.recipe.sizes
        compiler = self.toolchain.compiler
        return find_sizes(compiler, self.recipe, self.settings, self.header, interface, known)

    def isa_label(self, units: Sequence[Unit]) -> str:
        """The back end. Where none is named, that which the flags amount to."""
        options, isa = self.toolchain.options, self.toolchain.isa
        if not self.code.has_our_flags:
            if options.cflags or options.isa:
                notices.log.warning(
                    f"{self.target.id} is prebuilt, so --isa and --cflags do not apply."
                )
            return PREBUILT
        if options.core:
            return options.core.name
        if options.isa and self.code.is_final:  # It adds to the project's flags, and removes none.
            options = replace(options, isa=None)
        if self.target.isas or options.isa or not self.toolchain.compiler.is_x86:
            return isa
        flags = " ".join(self.settings.flags)
        has_vectors = any(_VECTOR_FLAG.search(" ".join(unit.settings.flags)) for unit in units)
        if self.code.is_final and has_vectors and not _VECTOR_FLAG.search(flags):
            return MIXED
        tuned = ("-march=native" in flags or "-mavx512" in flags) and "-mno-avx512f" not in flags
        most = "avx512" if tuned else "avx2" if "-mavx2" in flags or "=native" in flags else isa
        allowed = cpu.ISAS[: cpu.ISAS.index(most) + 1]
        return next(each for each in reversed(allowed) if each in cpu.runnable_isas())


def _with_own_libraries(recipe: Recipe, flags: Sequence[str]) -> tuple[Recipe, list[Path]]:
    """Takes out of `libraries` the shared ones that -L finds: they are as good as prebuilt."""
    folders = paths_in([flag for flag in flags if flag.startswith("-L")])
    own = {}
    for name in recipe.libraries:
        files = (folder / f"lib{name}{suffix}" for folder in folders for suffix in (".so", ".a"))
        if (found := next(filter(Path.is_file, files), None)) and is_shared_library(found):
            own[name] = found
    others = tuple(name for name in recipe.libraries if name not in own)
    return replace(recipe, libraries=others), list(own.values())


def _libraries(recipe: Recipe, units: Sequence[Unit], unresolved: frozenset[str]) -> list[str]:
    is_cxx = any(unit.source.suffix in CXX_SUFFIXES for unit in units)
    is_cxx |= any(name.startswith(_CXX_RUNTIME_NAMES) for name in unresolved)
    well_known = sorted(set(filter(None, map(library_for, unresolved)))) if recipe.automatic else []
    return [*recipe.libraries, *well_known, *(["stdc++"] if is_cxx else []), "m"]


def _glue(
    outline: _Outline, entry: str, generators: Sequence[str], reseeding: Reseeding | None
) -> tuple[Unit, ...]:
    forced, given = ("-include", "-imacros"), outline.settings.flags
    pairs = zip(("", *given), given, strict=False)
    flags = tuple(
        flag for last, flag in pairs if last not in forced and not flag.startswith(forced)
    )
    settings = Settings(include_dirs=(ENTRY_SOURCES,), flags=flags + _GLUE_FLAGS)
    success = success_of(outline.recipe)
    return (
        Unit(cached_text("sigscope_entry.c", entry), settings),
        Unit(ENTRY_SOURCES / "nothing.c", settings),
        *([reseeding.glue(settings)] if reseeding else []),
        *(
            Unit(
                ENTRY_SOURCES / "rng_alias.c",
                settings + Settings(defines=(f"SGS_RNG={name}", f"SGS_RNG_SUCCESS={success}")),
            )
            for name in generators
        ),
    )


def _compiled(outline: _Outline, units: Sequence[Unit], *, parallel: bool) -> ObjectPool:
    """The functions that the manifest names are in it, even if they are static."""
    recipe, compiler = outline.recipe, outline.toolchain.compiler
    spares, in_order = outline.final_units(recipe.spares), outline.code.is_final
    pool = ObjectPool(compiler, units, spares, recipe.rng, parallel=parallel, in_order=in_order)
    defined = (pool.symbols | outline.prebuilt).defined
    named = [each.symbol for each in (recipe.call, recipe.preparation) if each] + [recipe.setup]
    hidden = [name for name in named if name and not linker_name(outline.header, name, defined)]
    if not hidden:
        return pool
    exposed = exposing(list(dict.fromkeys(hidden)), units, outline.settings)
    return ObjectPool(compiler, exposed, spares, recipe.rng, parallel=parallel, in_order=in_order)


def _plan(outline: _Outline, *, parallel: bool) -> BuildPlan:
    recipe, header = outline.recipe, outline.header
    units, symbols = outline.final_units(recipe.units), Symbols()
    try:
        # Built-in targets hold no test program, so a pool would keep every file and only cost time.
        pool = None if outline.target.builtin else _compiled(outline, units, parallel=parallel)
    except BuildError as error:
        if "CRYPTO_" in error.log:  # A size that the header lacks has a better message.
            outline.sizes(choose_interface(recipe, header, None))
        raise
    if pool:
        recipe = replace(recipe, rng=pool.rng)
        if not recipe.setup and (setup := pool.set_up_function()):
            notices.log.info(f"{outline.target.id}: {setup}() runs first, as in its test program.")
            recipe = replace(recipe, setup=setup)
    defined: Defined = (pool.symbols | outline.prebuilt).defined if pool else None
    interface = choose_interface(recipe, header, defined)
    # Functions come first: with none, the interface is a guess, and so is any advice on its sizes.
    binding = bind(recipe, header, interface, defined, outline.toolchain.options.bare_api)
    if outline.toolchain.options.every_api:
        sources = (*units, *outline.final_units(recipe.spares)) if pool else ()
        compiler, settings = outline.toolchain.compiler, outline.settings
        renamings = renamings_of(compiler, recipe, settings, header, binding, sources, defined)
        binding = with_every_api(binding, renamings, recipe)
    sizes = outline.sizes(interface)
    if pool:
        needed = frozenset(filter(None, (*binding.symbols, binding.setup)))
        units, symbols = pool.select(
            outline.prebuilt | Symbols(needed=needed), all_own=not recipe.automatic
        )
        if refuse_test_build := outline.code.refuse_test_build:
            refuse_test_build(units)
        if refuse_leftovers := outline.code.refuse_leftovers:
            refuse_leftovers(outline.toolchain.compiler, [*units, *filter(None, [header.reading])])
    if outline.toolchain.options.core:  # Natively, both kinds of length have 64 bits.
        in_c = (each for each in units if each.source.suffix not in ASSEMBLY_SUFFIXES)
        texts = (preprocess(outline.toolchain.compiler, each) for each in in_c)
        binding = with_defined_lengths(binding, header, texts)
    reseeding = Reseeding.found_in(symbols, recipe.rng, binding) if units else None
    if reseeding:  # Its names are changed in the object files, which must hold real code.
        units = tuple(Unit(u.source, u.settings + Settings(flags=("-fno-lto",))) for u in units)
    generators = generators_among(symbols.needed | symbols.defined, recipe.rng) | {recipe.rng}
    aliases = sorted(generators - {HOST_GENERATOR})
    libraries = _libraries(recipe, units, symbols.needed - symbols.defined)
    libraries += installed(outline.toolchain.compiler, recipe.optional_libraries)
    return BuildPlan(
        target=outline.target,
        options=outline.toolchain.options,
        compiler=outline.toolchain.compiler,
        isa=outline.isa_label(units),
        recipe=replace(
            recipe,
            rng=aliases[0] if aliases and recipe.rng == HOST_GENERATOR else recipe.rng,
            libraries=tuple(dict.fromkeys(libraries)),
        ),
        flags=outline.settings.flags,
        units=units,
        glue=_glue(outline, entry_source(binding, sizes, recipe.context), aliases, reseeding),
        reseeding=reseeding,
        binding=binding,
        sizes=sizes,
        frame_bytes=(binding.api.frame_bytes, *outline.exported_words)[-1],
        archives=outline.archives,
        shared=outline.shared,
        symbols=symbols,
        failures=pool.failures if pool else {},
        unreached=outline.code.unreached,
        is_own_build=outline.code.is_final or bool(outline.code.rust),
        rust=outline.code.rust,
    )


@contextmanager
def explaining(target: Target, failures: Mapping[Path, BuildError] | None = None) -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        raise explained(target, error, failures) from error
    except ApiError as error:
        raise SigscopeError(f"{target.id} does not build: {error}") from error


def _outline(target: Target, options: BuildOptions) -> _Outline:
    compiler = find_compiler(options.cc, options.core)
    target = replace(target, platform=options.core.name) if options.core else target
    check_option_names(target, options)
    return _Outline(target, Toolchain(compiler, options, choose_isa(target, options, compiler)))


def plan_build(target: Target, options: BuildOptions, *, parallel: bool = True) -> BuildPlan:
    """Outside code is compiled on the way, to learn what each file defines."""
    with explaining(target):
        outline = _outline(target, options)
        is_free = outline.recipe.automatic and not target.isas and options.isa is None
        is_free &= options.core is None and not outline.code.is_final
        allowed = cpu.ISAS[: cpu.ISAS.index(options.default_isa_limit) + 1] if is_free else ()
        # A folder that says nothing of its back end gets the first that it compiles for.
        for isa in allowed[allowed.index(outline.toolchain.isa) + 1 :] if allowed else ():
            try:
                return _plan(outline, parallel=parallel)
            except BuildError as error:
                if not NEEDS_CPU_FEATURE.search(error.log) or cpu.missing_features(isa):
                    raise
            outline = _Outline(target, replace(outline.toolchain, isa=isa))
        return _plan(outline, parallel=parallel)


@dataclass(frozen=True)
class Declaration:
    """What a target says of itself."""

    interface: Interface
    sizes: Sizes
    call: str | None
    is_prebuilt: bool


def declaration_of(target: Target, options: BuildOptions) -> Declaration:
    """Quicker than a build: only the API header is compiled."""
    with explaining(target):
        outline = _outline(target, options)
        recipe = outline.recipe
        has_sources = bool(recipe.units) or outline.code.is_final
        defined = None if has_sources else outline.prebuilt.defined
        interface = choose_interface(recipe, outline.header, defined)
        is_prebuilt = not (has_sources or outline.code.rust)
        return Declaration(interface, outline.sizes(interface), recipe.call_text, is_prebuilt)


def presumed_interface(target: Target, options: BuildOptions) -> Interface:
    """For the rows of a target that does not build."""
    if target.function or kernels.settings_of(target.layers()):
        return function.describe(function.Invocation("", ()))
    try:
        return declaration_of(target, options).interface
    except SigscopeError:
        return interfaces.schemes()[interfaces.DEFAULT]
