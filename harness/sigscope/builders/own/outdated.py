"""Refuses a compile_commands.json that no longer says what the project's build would do."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from sigscope.builders.header import ApiError
from sigscope.builders.own.calling import CommandError
from sigscope.builders.own.choice import material_words
from sigscope.builders.own.database import Database, read_database
from sigscope.builders.own.overrides import Overrides, without_housekeeping
from sigscope.builders.own.running import CONFIGURE_ONLY, FinishedBuild, run_build
from sigscope.builders.own.staleness import how_to_keep, made_by_cmake
from sigscope.builders.own.workspace import Workspace
from sigscope.builders.symbols import HOST_GENERATOR
from sigscope.host.store import file_digest
from sigscope.targets.finding import (
    NEVER_CODE_SUFFIXES,
    code_of,
    is_build_folder,
    is_code,
    seems_to_define,
)
from sigscope.targets.own_build import DATABASE, OwnBuild, tools_in
from sigscope.targets.project_files import BUILD_FILE, ProjectFiles
from sigscope.targets.units import Unit

# Builds have too many names to list, so any other file may be one.
_NO_BUILD = re.compile(r"\..*|[A-Z]{6,}[\w-]*(?<!WORKSPACE)|.*\.(txt|rst|bin|dat|d)")
# Such a step need not say what it writes.
_CMAKE_STEP = re.compile(
    r"(?i)add_custom_target\s*\(\s*\S+\s+ALL\b|add_dependencies|(PRE|POST)_(BUILD|LINK)"
)
_QUOTED_NAME = re.compile(r"([\w.+-]+)\\?[\">]")
# The make program goes with a generator, such as Ninja, which need not be ours.
_CACHE_ENTRY = re.compile(
    r"(?m)^(?!CMAKE_EXPORT_|CMAKE_MAKE_PROGRAM)[\w.+-]+:(?!INTERNAL|STATIC)[A-Z]+=.*"
)


@dataclass(frozen=True)
class _Origin:
    """A build that may have written the database."""

    build: OwnBuild
    out: Path | None = None
    """The user's build folder, if it is CMake's."""


def _is_of_the_scheme(source: Path) -> bool:
    code = code_of(source)
    return not any(seems_to_define(code, name) for name in ("main", HOST_GENERATOR))


def _origins(root: Path, database: Database, kept: tuple[Path, ...]) -> list[_Origin]:
    folders = (each for top in database.folders for each in (top, *top.parents))
    for out in dict.fromkeys((*folders, database.path.resolve().parent)):
        text = (
            cache.read_text(errors="replace") if (cache := out / "CMakeCache.txt").exists() else ""
        )
        home = re.search(r"(?m)^CMAKE_HOME_DIRECTORY:\w+=(.*)", text)
        if home and Path(home[1], "CMakeLists.txt").is_file():
            # With the user's choices, but for those that would lead it to write there.
            options = (f"-D{each}" for each in _CACHE_ENTRY.findall(text) if f"{out}/" not in each)
            build = OwnBuild("cmake", Path(home[1]), options=tuple(options), kept=kept)
            return [_Origin(build, out)]
    tools = (tool for tool in tools_in(root) if tool in ("make", "cmake"))
    return [_Origin(OwnBuild(tool, root, kept=kept)) for tool in tools]


def _read_by_code(workspace: Workspace, files: Iterable[Path]) -> list[Path]:
    """Code, and files of any kind that code names, as for .incbin."""
    named = {name for path in workspace.code for name in _QUOTED_NAME.findall(code_of(path))}
    return sorted(path for path in files if is_code(path) or path.name in named)


def _run(build: OwnBuild, overrides: Overrides) -> tuple[FinishedBuild, list[Unit]]:
    """And what it compiles. CMake need only be configured, unless it generates code."""
    root = build.directory
    if build.tool == "make":
        done = run_build(root, build, overrides)
        return done, list(done.ledger.objects)
    done = run_build(root, replace(build, goals=(CONFIGURE_ONLY,)), overrides)
    scripts = (path for path in done.workspace.copied if BUILD_FILE.fullmatch(path.name))
    has_steps = any(_CMAKE_STEP.search(code_of(path)) for path in scripts)
    if has_steps or _read_by_code(done.workspace, made_by_cmake(done.workspace)):
        done = run_build(root, build, overrides)
    return done, list(read_database(done.top / DATABASE).ledger(overrides).outputs)


def _difference(
    origin: _Origin, done: FinishedBuild, units: Iterable[Unit], listed: Iterable[Unit]
) -> str | None:
    workspace, top = done.workspace, origin.build.directory

    def users(text: object) -> str:
        placed = str(text).replace(str(done.top), str(origin.out)) if origin.out else str(text)
        return workspace.as_the_user_knows_it(placed)

    def ways(of: Iterable[Unit]) -> dict[Path, list[list[str]]]:
        found = defaultdict(list)
        for unit in (each for each in of if each.source.is_file()):
            if _is_of_the_scheme(unit.source):
                settings = without_housekeeping(unit.settings)
                folders = (Path(users(each)).resolve() for each in settings.include_dirs)
                words = [*map(users, material_words(settings)), *(f"-I{f}" for f in folders)]
                found[Path(users(unit.source)).resolve()].append(words)
        return found

    now, then = ways(units), ways(listed)
    for source in sorted(now.keys() | then.keys()):
        name = os.path.relpath(source, top)
        if source not in then:
            return f"it lacks {name}"
        if source not in now:
            return f"it lists {name}, which the build leaves out"
        for old in (words for words in then[source] if words not in now[source]):
            new = min(now[source], key=lambda words: len(set(words) ^ set(old)))
            changes = {"lacks": set(new) - set(old), "has": set(old) - set(new)}
            said = [f"{verb} {' '.join(sorted(w)[:6])}" for verb, w in changes.items() if w]
            return f"for {name} it {' and '.join(said) or 'has the flags in another order'}"

    def differs(made: Path, old: Path) -> bool:
        if is_code(made):
            return users(code_of(made)) != code_of(old)
        return file_digest(made) != file_digest(old)

    for made in _read_by_code(workspace, (*workspace.tree.rglob("*"), *done.top.rglob("*"))):
        theirs = Path(users(made))
        if "CMakeFiles" in made.parts or theirs in origin.build.kept or not theirs.is_file():
            continue
        if (not workspace.has_copied(theirs) or workspace.rewritten([theirs])) and differs(
            made, theirs
        ):
            return f"{theirs} is not what the build now generates"
    return None


def _signs_of_a_build(root: Path, database: Database) -> Iterator[Path]:
    """In the project, and in the folders between it and the database."""
    yield from filter(is_build_folder, (database.path.parent, *database.folders))
    top = Path(os.path.commonpath([root.resolve(), database.path.parent.resolve()]))
    ends = (root.resolve(), database.path.parent.resolve())
    between = (f for end in ends for f in (end, *end.parents) if f.is_relative_to(top))
    beside = (path for folder in dict.fromkeys(between) for path in sorted(folder.iterdir()))
    for path in filter(Path.is_file, (*beside, *ProjectFiles([root]).files)):
        is_plain = is_code(path) or path.name.endswith((*NEVER_CODE_SUFFIXES, ".o", ".a", ".so"))
        if BUILD_FILE.fullmatch(path.name) or not (is_plain or _NO_BUILD.fullmatch(path.name)):
            yield path


def _twins(root: Path, sources: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each source with a file that may be its copy in this folder."""
    for source in sources:
        places = (root / source.relative_to(top) for top in source.parents)
        yield from ((source, place) for place in places if place.is_file())


def refuse_if_outdated(
    home: Path, database: Database, overrides: Overrides, kept: tuple[Path, ...]
) -> None:
    """Time stamps can mislead, so where we cannot run the project's build, the user must decide."""

    def refuse(cause: str, other_fix: str = "") -> NoReturn:
        fix = f"Write it again from a clean build. {other_fix}".rstrip()
        raise ApiError(f"{database.path} may be outdated: {cause}. {fix}")

    root, sources = home, [entry.source.resolve() for entry in database.entries]
    if sources and not any(source.is_relative_to(root.resolve()) for source in sources):
        for source, twin in _twins(root, sources):
            refuse(f"it lists {source}, and not this folder's {twin}")
        root = Path(os.path.commonpath([source.parent for source in sources]))
    if database.path in kept:
        return
    differences, failure = [], ""
    for origin in _origins(root, database, kept):
        try:
            done, units = _run(origin.build, overrides)
        except CommandError as error:
            failure = f"The project's {origin.build.tool} build fails: {error}"
            continue
        if not units:
            continue
        if not (found := _difference(origin, done, units, database.ledger(overrides).outputs)):
            return
        differences.append((found, origin.build.tool))
    for found, tool in differences:
        refuse(
            f"compared with the project's {tool} build, {found}",
            f"If it is of other settings, write [{tool}] with those `options` in a sigscope.toml, "
            "in place of the database.",
        )
    sign = failure or next(_signs_of_a_build(root, database), None)
    if sign:
        cause = failure or f"It may come from {sign}, a build that sigscope cannot compare it with"
        raise ApiError(
            f"cannot tell if {database.path} is current. {cause.rstrip('.')}. Give a working build "
            "as `build`, in place of the database. Or, to take the database and the files "
            f"generated with it as they are, {how_to_keep(home, [database.path, *kept])}"
        )
