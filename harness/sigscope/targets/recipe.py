"""Adds up a target's layers into the files to compile, and how."""

import glob
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sigscope.host import notices, paths
from sigscope.model import interfaces
from sigscope.model.errors import SigscopeError, suggestion
from sigscope.model.interfaces import kernel
from sigscope.model.interfaces.function import Invocation
from sigscope.targets import kernels
from sigscope.targets.finding import SOURCE_SUFFIXES, in_any_case, matching, normal
from sigscope.targets.flags import anchored
from sigscope.targets.layout import Layout, is_pqclean, layout_of
from sigscope.targets.manifest.base import PLACEHOLDER
from sigscope.targets.manifest.functions import Preparation
from sigscope.targets.manifest.model import FunctionLayer, Sources
from sigscope.targets.target import Placed, Target, last_text, parameters_of
from sigscope.targets.units import Settings, Unit


@dataclass(frozen=True)
class Recipe:
    """An empty `header`, `prefix`, `interface` or `api` is for the build to find out."""

    root: Path
    """The target's folder, or the copy of it where its own build ran."""
    units: tuple[Unit, ...]
    settings: Settings
    """Those of the target's own sources, which also apply to its API header."""
    spares: tuple[Unit, ...]
    """Linked only as far as the units call them."""
    automatic: bool
    """The units are all the sources of a folder, and not a list that someone chose."""
    prebuilt: tuple[Path, ...]
    libraries: tuple[str, ...]
    header: str
    prefix: str
    interface: str
    api: str
    setup: str
    context: str
    rng: str
    sizes: Mapping[str, int]
    """Those that the manifest gives, by their keys."""
    parameters: Mapping[str, int]
    layers: tuple[Placed, ...]
    call: Invocation | None = None
    """Of a target that is one function, as is `preparation`."""
    preparation: Invocation | None = None
    is_kernel: bool = False
    product: str = ""
    """Which of the things that its own build makes is meant."""
    named_include_dirs: tuple[Path, ...] = ()
    optional_libraries: tuple[str, ...] = ()
    """Those that its own build links, perhaps only for a test program."""

    @property
    def call_text(self) -> str | None:
        return str(self.call) if self.call else kernel.SYMBOL if self.is_kernel else None


class Expander:
    """Fills in placeholders, and resolves paths and globs."""

    def __init__(self, target: Target, layers: Sequence[Placed], copy: Path | None = None) -> None:
        self._target = target
        self._copy = copy
        self.parameters = parameters_of(layers) | dict(target.overrides)
        self._values = {"set": target.table_set, "variant": target.variant} | self.parameters

    def text(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1] == "xkcp":
                return str(paths.xkcp_dir())
            known = self._values.get(match[1])
            return match[0] if known is None else str(known)

        return PLACEHOLDER.sub(value, text)

    def _base(self, root: Path, relative: str) -> Path:
        """Paths inside the target's folder lead into its copy, if it has one."""
        own = self._target.root
        if self._copy and root.is_relative_to(own) and normal(root / relative).is_relative_to(own):
            return self._copy / root.relative_to(own)
        return root

    def path(self, root: Path, text: str) -> Path:
        relative = self.text(text)
        return in_any_case(normal(self._base(root, relative) / relative))

    def files(self, root: Path, patterns: Iterable[str], key: str) -> list[Path]:
        found: list[Path] = []
        for pattern in patterns:
            if pattern.startswith("{xkcp}/"):
                base, relative = paths.xkcp_dir(), self.text(pattern.removeprefix("{xkcp}/"))
            else:
                relative = self.text(pattern)
                base = self._base(root, relative)
            matches = matching(base, relative)
            if not matches and (key == "prebuilt" or not glob.has_magic(relative)):
                self._report_absent(base / relative, key)
            if key == "sources" and not glob.has_magic(relative):
                self._require_source(matches[0])
            found += matches
        return found

    def kept(self, layers: Sequence[Placed]) -> tuple[Path, ...]:
        found = (self.files(each.root, each.layer.keep, "keep") for each in layers)
        return tuple(path for files in found for path in files)

    def _report_absent(self, path: Path, key: str) -> None:
        nearest = suggestion(path.name, (each.name for each in path.parent.glob("*")))
        message = f"{self._target.id}: there is no {normal(path)}.{nearest} Correct `{key}`."
        if self._copy and path.is_relative_to(self._copy):
            message = message.replace(str(self._copy), str(self._target.root))
            if key == "prebuilt":
                name = path.relative_to(self._copy)
                message = (
                    f"{self._target.id}: its build did not make {name}, and a file from an earlier "
                    f"build is never used.{nearest} Correct the build, or `prebuilt`."
                )
        if key in ("sources", "prebuilt", "keep"):
            raise SigscopeError(message)
        notices.log.warning(message)

    def _require_source(self, path: Path) -> None:
        if path.is_dir():
            fix = f'is a folder. Write "{path.name}/*.c" in `sources`'
        elif path.suffix not in (*SOURCE_SUFFIXES, ".h", ".hpp"):
            fix = "is not C, C++ or assembly. Archives and objects belong in `prebuilt`"
        else:
            return
        raise SigscopeError(f"{self._target.id}: {path} {fix}.")

    def settings(self, root: Path, table: Sources) -> Settings:
        scanned = self._target.scanned
        return Settings(
            tuple(self.path(root, folder) for folder in table.include_dirs),
            tuple(self.text(d) for d in table.defines if f"-D{d.partition('=')[0]}" not in scanned),
            anchored([self.text(flag) for flag in table.flags], self._base(root, ".")),
        )

    def invocations(self, layers: Sequence[Placed]) -> tuple[Invocation | None, Invocation | None]:
        """A function's call and its preparation, from the last table that describes it."""
        tables = [placed.layer for placed in layers if isinstance(placed.layer, FunctionLayer)]
        if not tables or not self._target.function:
            return None, None

        def invocation(symbol: str, table: FunctionLayer | Preparation) -> Invocation:
            returns = table.returns if isinstance(table.returns, int) else None
            arguments = tuple(map(self.text, table.arguments))
            if table.returns is None:
                return Invocation(symbol, arguments, 0, is_status_presumed=True)
            return Invocation(symbol, arguments, returns, table.returns == "public")

        own, before = tables[-1], tables[-1].prepare
        call = invocation(own.function or self._target.function, own)
        return call, invocation(before.function, before) if before else None

    def sources(self, tables: Sequence[tuple[Path, Sources]]) -> list[Path]:
        named = (self.files(root, table.sources, "sources") for root, table in tables)
        return self.without_excluded([path for found in named for path in found], tables)

    def without_excluded(
        self, files: Iterable[Path], tables: Sequence[tuple[Path, Sources]]
    ) -> list[Path]:
        unwanted = (self.files(root, table.exclude, "exclude") for root, table in tables)
        excluded = {path for found in unwanted for path in found}
        return [
            path
            for path in files
            if excluded.isdisjoint((path, *path.parents))
            and path.suffix in SOURCE_SUFFIXES
            and not path.is_dir()
        ]


def excluded_by(target: Target, recipe: Recipe) -> Callable[[Path], bool]:
    """The test of `exclude`, for the files that the target's own build compiled."""
    expand = Expander(target, recipe.layers, recipe.root)
    found = (expand.files(each.root, each.layer.exclude, "exclude") for each in recipe.layers)
    excluded = {path for paths in found for path in paths}
    return lambda path: not excluded.isdisjoint((path, *path.parents))


def recipe_for(
    target: Target,
    isa: str,
    options: Sequence[str] = (),
    copy: Path | None = None,
    *,
    is_built: bool = False,
) -> Recipe:
    """`copy` is where the target's own build ran. With `is_built`, that build names its files."""
    layers = target.layers(isa, options)
    expand = Expander(target, layers, copy)
    tables = [(placed.root, placed.layer) for placed in layers]
    root = copy or target.root
    # A C file that happens to lie beside the manifest is no part of an installed library.
    is_installed = target.function and any(placed.layer.libraries for placed in layers)
    automatic = is_automatic(layers) and not (is_installed and not (root / "api.h").exists())
    layout = layout_of(root, target.platform) if automatic else Layout()
    if is_built and automatic:
        # What the build left out is still there to be called, as is a collection's shared code.
        # SUPERCOP's macros would make other code of it than its build does.
        around = layout_of(target.root, target.platform) if is_pqclean(target.root) else Layout()
        left_out = tuple(Unit(source, around.settings) for source in layout.sources)
        layout = Layout((), around.settings, left_out + around.spares)
    for caveat in layout.caveats:
        notices.log.warning(f"{target.id}: {caveat}")
    given = sum((expand.settings(*table) for table in tables), Settings())
    for_kernel = None if target.function else kernels.settings_of(layers)
    shared = given + Settings(include_dirs=(root,)) + layout.settings + (for_kernel or Settings())
    own = expand.without_excluded(layout.sources, tables) + expand.sources(tables)
    own += [kernels.SUPPORT / "make_secret.c"] if for_kernel else []
    units = [Unit(source, shared) for source in own]
    for placed in layers:
        for group in placed.layer.groups:
            extra = expand.settings(placed.root, group)
            settings = extra if group.standalone else shared + extra
            units += (Unit(source, settings) for source in expand.sources([(placed.root, group)]))
    kept = expand.without_excluded((unit.source for unit in layout.spares), tables)
    prebuilt = (expand.files(placed.root, placed.layer.prebuilt, "prebuilt") for placed in layers)
    keys = [size.key for each in interfaces.schemes().values() for size in each.sizes]
    sizes = ((key, getattr(placed.layer, key, None)) for placed in layers for key in keys)
    call, preparation = expand.invocations(layers)
    return Recipe(
        root=root,
        units=tuple(dict.fromkeys(units)),
        settings=shared,
        spares=tuple(
            Unit(unit.source, replace(given, include_dirs=()) + unit.settings)
            for unit in layout.spares
            if unit.source in kept
        ),
        automatic=automatic,
        prebuilt=tuple(dict.fromkeys(path for found in prebuilt for path in found)),
        libraries=tuple(name for placed in layers for name in placed.layer.libraries),
        header=kernels.HEADER if for_kernel else expand.text(last_text(layers, "header") or ""),
        prefix=expand.text(last_text(layers, "prefix") or ""),
        interface=last_text(layers, "interface") or "",
        setup=expand.text(last_text(layers, "setup") or ""),
        context=last_text(layers, "context") or "",
        api=last_text(layers, "api") or "",
        rng=expand.text(last_text(layers, "rng") or "randombytes"),
        sizes={key: size for key, size in sizes if size},
        parameters=expand.parameters,
        layers=tuple(layers),
        call=call,
        preparation=preparation,
        is_kernel=for_kernel is not None,
        product=expand.text(last_text(layers, "product") or ""),
        named_include_dirs=given.include_dirs,
    )


def is_automatic(layers: Sequence[Placed]) -> bool:
    """Whether no layer names the target's own code."""
    return not any(
        layer.sources or layer.prebuilt or any(not group.standalone for group in layer.groups)
        for layer in (placed.layer for placed in layers)
    )
