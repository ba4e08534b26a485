"""Drafts a manifest by trying a folder's own builds."""

import glob
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from sigscope.builders import artifact
from sigscope.builders.options import BuildOptions
from sigscope.builders.own.c_builder import cmake_targets
from sigscope.builders.own.choice import AmbiguousBuildError
from sigscope.builders.own.debug_flags import InstrumentedError, is_optimised
from sigscope.host import notices
from sigscope.model import interfaces
from sigscope.model.errors import SigscopeError
from sigscope.targets.back_ends import FOREIGN, OURS, PORTABLE, back_end_in
from sigscope.targets.draft import Draft, Keys, key_lines, runs_here
from sigscope.targets.draft_sources import from_sources
from sigscope.targets.finding import files_below, is_build_folder
from sigscope.targets.layout import API_HEADER, is_pqclean
from sigscope.targets.manifest.load import FILE_NAME, ManifestFile
from sigscope.targets.manifest.model import Manifest
from sigscope.targets.manifest.spelling import respell
from sigscope.targets.own_build import (
    FILES_OF_TOOL,
    build_file_in,
    chooses_settings,
    database_in,
    tools_in,
)
from sigscope.targets.resolve import automatic_import, builds_them, implementations
from sigscope.targets.supercop import namespace_of
from sigscope.targets.target import Target, targets_of

_MOST_FOLDERS_TRIED = 4
_MOST_GOALS_TRIED = 3
_LIKELY_GOAL = re.compile(r"^([\w./-]*(?:lib|kat)[\w./-]*)\s*:(?!=)", re.IGNORECASE | re.MULTILINE)
_COMPARED_SETTING = {
    "make": re.compile(r"ifeq\s*\(?\s*\"?\$[({](\w+)[)}]\"?\s*,?\s*\"?([\w-]+)"),
    "cmake": re.compile(r"\(\s*\"?(?:\$\{)?(\w+)\}?\"?\s+(?:STREQUAL|MATCHES)\s+\"?([\w-]+)"),
}
_SET_BY_THE_MACHINE = re.compile(r"CMAKE_|HOST|UNAME|MACHINE|PROCESSOR|^ARCH$|^OS$")


@dataclass(frozen=True)
class _WorkingBuild:
    tool: str
    variants: dict[str, Keys]
    below: str = ""
    """Where its build file lies, from the implementation's folder."""


@dataclass(frozen=True)
class _Choices:
    added_keys: dict[str, Keys]
    """For each target that a build gives, by its name."""
    is_unoptimised: bool = False

    @classmethod
    def among(cls, key: str, values: Sequence[str]) -> Self:
        return cls({name: {key: v} for name, v in zip(_short_names(values), values, strict=True)})


@dataclass(frozen=True)
class _Trials:
    root: Path
    options: BuildOptions
    notes: list[str] = field(default_factory=list)
    """On what is left out."""

    def target(self, keys: Keys) -> Target:
        manifest = Manifest.model_validate(
            respell(tomllib.loads("\n".join(key_lines(keys))), Manifest)
        )
        return targets_of((ManifestFile(self.root / FILE_NAME, self.root, manifest),))[0]

    def choices(self, keys: Keys) -> _Choices:
        """Raises SigscopeError."""
        notices.log.info(f"trying {', '.join(key_lines(keys))}")
        goals = cmake_targets(self.target(keys), self.options) if "cmake" in keys else []
        if len(goals) > 1:
            return _Choices.among("cmake.target", goals)
        try:
            built = artifact.build(self.target(keys), self.options)
        except SigscopeError as error:
            if not isinstance(error.__cause__, AmbiguousBuildError):
                raise
            if len(products := error.__cause__.products) < 2:
                raise
            return _Choices.among("product", products)
        return _Choices({"": {}}, is_unoptimised=not is_optimised(built.plan.flags))

    def of_folder(self, folder: Path) -> _WorkingBuild:
        """With its variants, but for their `directory`. Raises the first error."""
        way = self._best_way(folder)
        there = folder / way.below
        first = self.place(way.tool, there) | next(iter(way.variants.values()))
        back_ends = self._back_ends(there, way.tool, first)
        variants = {
            "-".join(filter(None, (name, back_end))): keys | option
            for name, keys in way.variants.items()
            for back_end, option in back_ends.items()
        }
        return replace(way, variants=variants)

    def _best_way(self, folder: Path) -> _WorkingBuild:
        """The first that works, unless it is one for tests and a later one is not."""
        errors: list[SigscopeError] = []
        unoptimised: list[_WorkingBuild] = []
        for below in ("", *_benchmark_folders(folder)):
            for tool, keys in _ways_to_build(folder / below):
                placed = keys | self.place(tool, folder / below)
                try:
                    found = self.choices(placed)
                except SigscopeError as error:
                    errors.append(error)
                    continue
                variants = {name: keys | own for name, own in found.added_keys.items()}
                way = _WorkingBuild(tool, variants, below)
                if not found.is_unoptimised:
                    return way
                unoptimised.append(way)
            # A build that merely failed may choose another set than the folders below it.
            if not (unoptimised or any(isinstance(e.__cause__, InstrumentedError) for e in errors)):
                break
        if unoptimised:
            return unoptimised[0]
        raise errors[0]

    def _back_ends(self, folder: Path, tool: str, keys: Keys) -> dict[str, Keys]:
        """Those that build. A package's folders often share a Makefile, but not all its files."""
        found = {}
        for name, option in _back_end_options(folder, tool).items():
            try:
                if runs_here(name):
                    self.choices(keys | option)
                found[name] = option
            except SigscopeError as error:
                setting = ", ".join(key_lines(option | self.place(tool, folder)))
                self.notes.extend([f"{setting} is left out:", str(error).splitlines()[0]])
        return found if PORTABLE in map(back_end_in, found) else {"": {}} | found

    def place(self, tool: str, folder: Path) -> Keys:
        if tool == "compile_commands":
            return {tool: os.path.relpath(database_in(folder) or folder, self.root)}
        there = {f"{tool}.directory": os.path.relpath(folder, self.root)}
        return {tool: {}} | (there if folder != self.root else {})


def _short_names(paths: Sequence[str]) -> list[str]:
    """The words in which they differ."""
    words = [re.split(r"[/_ -]+", re.sub(r"\.(a|so|o)$", "", path)) for path in paths]
    shared = set(words[0]).intersection(*words)
    own = ({w.lower(): w for w in each if w not in shared} for each in words)
    names = ["-".join(each.values()) for each in own]
    is_clear = all(names) and len(set(names)) == len(names)
    return names if is_clear else [path.replace("/", "-") for path in paths]


def _build_text(folder: Path, tool: str) -> str:
    file = build_file_in(folder, tool) if tool in FILES_OF_TOOL else None
    return file.read_text(errors="replace") if file else ""


def _benchmark_folders(folder: Path) -> list[str]:
    named = (path for path in folder.iterdir() if re.search(r"(?i)bench|speed|perf", path.name))
    return sorted(path.name for path in named if tools_in(path))


def _ways_to_build(folder: Path) -> Iterator[tuple[str, Keys]]:
    for tool in tools_in(folder):
        yield tool, {}
        # The default goal may only print help, or need something for its tests.
        goals = _LIKELY_GOAL.findall(_build_text(folder, tool)) if tool == "make" else []
        for goal in list(dict.fromkeys(goals))[:_MOST_GOALS_TRIED]:
            yield tool, {"make.target": goal}


def _back_end_options(folder: Path, tool: str) -> dict[str, Keys]:
    """From a setting that the build compares with the names of back ends."""
    values: dict[str, dict[str, None]] = {}
    pattern, text = _COMPARED_SETTING.get(tool), _build_text(folder, tool)
    for name, value in pattern.findall(text) if pattern else ():
        if back_end_in(value) in OURS and not _SET_BY_THE_MACHINE.search(name):
            values.setdefault(name, {})[value] = None
    if not values:
        return {}
    name = max(values, key=lambda each: len(values[each]))
    lead = "-D" if tool == "cmake" else ""
    return {value: {f"{tool}.options": [f"{lead}{name}={value}"]} for value in values[name]}


def _folders_with_builds(root: Path) -> list[Path]:
    """The outermost ones, unless each implementation has its own. Reference code comes first."""
    below = list(implementations(root))
    if builds_them(root, below) or (root / API_HEADER).is_file():
        return [root] if tools_in(root) else []
    if below and all(map(tools_in, below)):
        found = below
    else:
        names = {name for each in FILES_OF_TOOL.values() for name in each}
        found = list(dict.fromkeys(p.parent for p in files_below(root) if p.name in names))
        found = [f for f in found if set(found).isdisjoint(f.parents) and not is_build_folder(f)]
        # These build the same code again, often with counters or checks added.
        found = [f for f in found if not re.search(r"(?i)bench|test|example", f.name)] or found
    return sorted(found, key=lambda f: (back_end_in(f.relative_to(root)) != PORTABLE, f))


def _builds_above(root: Path, folders: Sequence[Path]) -> list[Path]:
    def nearest(folder: Path) -> Path | None:
        return next((p for p in folder.parents if p.is_relative_to(root) and tools_in(p)), None)

    return list(dict.fromkeys(filter(None, map(nearest, folders))))


def _from_builds(trials: _Trials, folders: Sequence[Path]) -> Draft:
    """A package may have dozens of folders alike, so only the first few are tried."""
    names = (
        _short_names([os.path.relpath(f, trials.root) for f in folders]) if folders[1:] else [""]
    )
    variants: dict[str, Keys] = {}
    notes, tried = trials.notes, 0
    outcome_of_text: dict[tuple[str, ...], _WorkingBuild] = {}
    for folder, name in zip(folders, names, strict=False):
        text = (*(_build_text(folder, t) for t in tools_in(folder)), *_benchmark_folders(folder))
        outcome = outcome_of_text.get(text, _WorkingBuild(tools_in(folder)[0], {"": {}}))
        is_due = text not in outcome_of_text and (tried < _MOST_FOLDERS_TRIED or not variants)
        if is_due and runs_here(name) and back_end_in(name) != FOREIGN:
            tried += 1
            try:
                outcome = outcome_of_text[text] = trials.of_folder(folder)
            except SigscopeError as error:
                where = os.path.relpath(folder, trials.root)
                notes += [f"The build in {where!r} is left out:", str(error).splitlines()[0]]
                continue
        for own, keys in outcome.variants.items():
            label = "-".join(filter(None, (name, own))) or "default"
            variants[label] = trials.place(outcome.tool, folder / outcome.below) | keys
    return Draft.of(variants if outcome_of_text else {}, notes)


def _imports_by_itself(root: Path, options: BuildOptions) -> bool:
    if not (root / API_HEADER).is_file():
        return False
    if is_pqclean(root) or namespace_of(root):
        return True
    try:
        artifact.build(automatic_import(root), options)
    except SigscopeError:
        return False
    return True


def _failed(build: Keys, notes: Sequence[str], listed: Draft | None) -> Draft:
    """Its files alone may be another parameter set, so that is for the user to choose."""
    if not listed:
        return Draft(build, notes=notes)
    advice = "To do without that build, put these in its place, with the `defines` that it sets:"
    tables = (
        line
        for name, keys in listed.variants.items()
        for line in key_lines({f"variants.{name}.{key}": value for key, value in keys.items()})
    )
    return Draft(build, notes=[*notes, advice, *key_lines(listed.keys), *tables, ""])


def draft_for(root: Path, options: BuildOptions) -> Draft:
    trials, folders = _Trials(root, options), [] if is_pqclean(root) else _folders_with_builds(root)
    built = _from_builds(trials, folders)
    if not (built.keys or built.variants) and (above := _builds_above(root, folders)):
        # Those below may be templates that it fills in.
        trials, folders = _Trials(root, options), [*above, *folders]
        built = _from_builds(trials, above)
    if built.keys or built.variants:
        note = "It is built by its own tools: docs/builds.md has `target`, `options` and `product`."
        return Draft(built.keys, built.variants, [note, *built.notes])
    listed = from_sources(root)
    for folder, tool in ((each, tool) for each in folders for tool in tools_in(each)):
        if tool != "cargo" and chooses_settings(folder, tool):
            return _failed(trials.place(tool, folder), built.notes, listed)
    if _imports_by_itself(root, options):
        notes = ["With no `sources`, the folder is imported automatically.", 'sources = ["*.c"]']
        return Draft(notes=notes)
    if listed:
        return Draft(listed.keys, listed.variants, [*built.notes, *listed.notes])
    if libraries := [path.name for path in sorted(root.glob("*.so"))]:
        keys = (size.key for each in interfaces.schemes().values() for size in each.sizes)
        sizes = (f"{key} = 0" for key in dict.fromkeys(keys))
        notes = ["Unless api.h is beside it, those of these that it has:", *sizes]
        return Draft({"prebuilt": [glob.escape(libraries[0])]}, notes=notes)
    if (root / "Cargo.toml").is_file():
        glue = "Write the C functions that call the crate in glue.rs: see docs/builds.md."
        return Draft({"cargo.glue": "glue.rs"}, notes=[glue])
    raise SigscopeError(f"{root} holds no C, C++, assembly or Rust. Name the code's folder.")
