"""Finds files by the names that people give them."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sigscope.host import paths
from sigscope.model.anchors import without_comments

CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C")
ASSEMBLY_SUFFIXES = (".s", ".S", ".sx")
SOURCE_SUFFIXES = (".c", *CXX_SUFFIXES, *ASSEMBLY_SUFFIXES)
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".inc", ".macros")
NEVER_CODE_SUFFIXES = (
    *(".json", ".md", ".toml", ".csv", ".svg", ".png", ".pdf", ".html", ".sarif", ".xml"),
    *(".log", "~"),
)
"""What lands beside sources without being one: results, backups and the like."""
MARKS_OF_A_BUILD_FOLDER = ("CMakeCache.txt", "meson-private", "CACHEDIR.TAG")

_MOST_FILES_SEARCHED = 20_000


def normal(path: Path) -> Path:
    """Links stay unresolved: a linked source includes its neighbours beside the link."""
    return Path(os.path.normpath(path))


def is_code(path: Path) -> bool:
    return path.suffix in (*SOURCE_SUFFIXES, *HEADER_SUFFIXES)


def in_any_case(path: Path) -> Path:
    """The path itself if it exists, or else the only one that differs from it in letter case."""
    if os.path.lexists(path) or path == path.parent:
        return path
    parent = in_any_case(path.parent)
    try:
        alike = [each for each in parent.iterdir() if each.name.lower() == path.name.lower()]
    except OSError:
        alike = []
    return alike[0] if len(alike) == 1 else parent / path.name


def matching(base: Path, pattern: str) -> list[Path]:
    """What the glob matches; if nothing, what it would match on a case-blind file system."""
    if os.path.lexists(base / pattern):
        return [normal(base / pattern)]
    names = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207
    if not names and "[" not in pattern:
        blind = re.sub("[A-Za-z]", lambda letter: f"[{letter[0]}{letter[0].swapcase()}]", pattern)
        names = glob.glob(blind, root_dir=base, recursive=True)  # noqa: PTH207
    return [normal(base / name) for name in sorted(names)]


def is_build_folder(folder: Path) -> bool:
    """One that CMake, Meson or cargo has filled, or our own cache."""
    marked = any(os.path.lexists(folder / mark) for mark in MARKS_OF_A_BUILD_FOLDER)
    return marked or folder == paths.cache_dir()


def sources_in(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return [path for path in files if path.suffix in SOURCE_SUFFIXES and path.is_file()]


def files_below(root: Path) -> list[Path]:
    """For hints and drafts: the visible files, the shallowest first, up to a limit."""

    def walk() -> Iterator[Path]:
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))

    return sorted(islice(walk(), _MOST_FILES_SEARCHED), key=lambda path: len(path.parts))


def code_of(path: Path) -> str:
    """A source file's text without its comments, or nothing if it cannot be read."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return ""
    return without_comments(text)


def included_by(code: str) -> list[str]:
    return re.findall(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', code, re.MULTILINE)


def seems_to_define(code: str, function: str) -> bool:
    """Goes by the text. Only the compiler knows what macros and conditions make of it."""
    definition = rf"\b{re.escape(function)}\s*\([^;{{}}()]*\)\s*\{{|^{re.escape(function)}:"
    return function in code and bool(re.search(definition, code, re.MULTILINE))
