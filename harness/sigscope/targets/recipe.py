"""Adds up a target's layers into the files to compile, and how."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sigscope import paths
from sigscope.errors import SigscopeError
from sigscope.manifest.model import Sources
from sigscope.targets.target import Placed, Target, last_text, parameters_of


@dataclass(frozen=True)
class Settings:
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()

    def __add__(self, later: "Settings") -> "Settings":
        return Settings(
            tuple(dict.fromkeys(self.include_dirs + later.include_dirs)),
            self.defines + later.defines,
            self.flags + later.flags,
        )


@dataclass(frozen=True)
class Unit:
    """One run of the compiler."""

    source: Path
    settings: Settings


@dataclass(frozen=True)
class Recipe:
    units: tuple[Unit, ...]
    settings: Settings
    """Those of the target's own sources, which also apply to its API header."""
    libraries: tuple[str, ...]
    header: str
    prefix: str
    api: str
    rng: str
    parameters: Mapping[str, int]
    layers: tuple[Placed, ...]


class _Expander:
    """Fills in {xkcp} and parameters, and resolves paths and globs."""

    def __init__(self, target: Target, parameters: Mapping[str, int]) -> None:
        self._target = target
        self._parameters = parameters

    def text(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1] == "xkcp":
                return str(paths.xkcp_dir())
            return str(self._parameters.get(match[1], match[0]))

        return re.sub(r"\{(\w+)\}", value, text)

    def path(self, root: Path, text: str) -> Path:
        # Links stay unresolved: a linked source includes its neighbours beside the link.
        return Path(os.path.normpath(root / self.text(text)))

    def files(self, root: Path, patterns: Iterable[str], *, required: bool) -> list[Path]:
        found: list[Path] = []
        for pattern in patterns:
            if pattern.startswith("{xkcp}/"):
                base, relative = paths.xkcp_dir(), self.text(pattern.removeprefix("{xkcp}/"))
            else:
                base, relative = root, self.text(pattern)
            names = sorted(glob.glob(relative, root_dir=base, recursive=True))  # noqa: PTH207
            if required and not names and not glob.has_magic(relative):
                raise SigscopeError(
                    f"{self._target.id}: there is no {base / relative}. Correct `sources`."
                )
            found += (Path(os.path.normpath(base / name)) for name in names)
        return found

    def settings(self, root: Path, table: Sources) -> Settings:
        return Settings(
            tuple(self.path(root, folder) for folder in table.include_dirs),
            tuple(map(self.text, table.defines)),
            tuple(map(self.text, table.flags)),
        )

    def sources(self, tables: Sequence[tuple[Path, Sources]]) -> list[Path]:
        named = (self.files(root, table.sources, required=True) for root, table in tables)
        unwanted = (self.files(root, table.exclude, required=False) for root, table in tables)
        excluded = {path for found in unwanted for path in found}
        return [
            path
            for found in named
            for path in found
            if excluded.isdisjoint((path, *path.parents)) and not path.is_dir()
        ]


def recipe_for(target: Target, isa: str, options: Sequence[str] = ()) -> Recipe:
    layers = target.layers(isa, options)
    parameters = parameters_of(layers) | dict(target.overrides)
    expand = _Expander(target, parameters)
    shared = sum((expand.settings(placed.root, placed.layer) for placed in layers), Settings())
    shared += Settings(include_dirs=(target.root,))
    own_sources = expand.sources([(placed.root, placed.layer) for placed in layers])
    units = [Unit(source, shared) for source in own_sources]
    for placed in layers:
        for group in placed.layer.groups:
            own = expand.settings(placed.root, group)
            settings = own if group.standalone else shared + own
            units += (Unit(source, settings) for source in expand.sources([(placed.root, group)]))
    return Recipe(
        units=tuple(dict.fromkeys(units)),
        settings=shared,
        libraries=tuple(name for placed in layers for name in placed.layer.libraries),
        header=expand.text(last_text(layers, "header") or "api.h"),
        prefix=expand.text(last_text(layers, "prefix") or ""),
        api=last_text(layers, "api") or "attached",
        rng=last_text(layers, "rng") or "randombytes",
        parameters=parameters,
        layers=tuple(layers),
    )
