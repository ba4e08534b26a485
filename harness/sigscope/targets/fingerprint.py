"""A digest of targets' code that needs no build, and is alike in every checkout of it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from sigscope.host import cpu, paths
from sigscope.host.store import digest, file_digest
from sigscope.targets import pqm4
from sigscope.targets.finding import (
    HEADER_SUFFIXES,
    NEVER_CODE_SUFFIXES,
    SOURCE_SUFFIXES,
    included_by,
    is_build_folder,
    matching,
    normal,
)
from sigscope.targets.layout import layout_of
from sigscope.targets.manifest.base import PLACEHOLDER
from sigscope.targets.own_build import own_build_of
from sigscope.targets.project_files import BUILD_FILE, ProjectFiles
from sigscope.targets.recipe import is_automatic
from sigscope.targets.target import Target

_CODE_SUFFIXES = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".asm", ".rs", ".lock", ".in")
_PRODUCTS = (".o", ".a", ".so", ".d", ".out")
_SCRIPT = re.compile(r"sigscope\.toml|build\.rs|.*\.(sh|py|pl|sage|m4|ac|am)")
_DATA_SUFFIXES = (".json", ".toml", ".csv", ".xml")
_LISTS_FILES = re.compile(r"(?i)wildcard|glob|\bfor\b")
_HEAD_BYTES = 4096


def _files_below(folder: Path) -> Iterator[Path]:
    for top, folders, names in os.walk(folder):
        inner = (name for name in folders if not name.startswith("."))
        folders[:] = [name for name in inner if not is_build_folder(Path(top, name))]
        yield from (Path(top, name) for name in names)


def _places(target: Target) -> Iterator[Path]:
    """Its folder, its manifests, and all that they name."""
    yield paths.IMPL if target.builtin else target.root
    build = own_build_of(target, None)
    if build and build.tool != "build" and build.text:
        yield Path(build.text)
    if build:
        reached = ProjectFiles([target.root, build.directory]).files
        yield from (p for p in reached if p.parent not in reached)
    yield from (document.path for document in target.documents)
    for placed in target.layers(None, target.option_names) + [
        each for isa in (*cpu.ISAS, *target.isas) for each in target.layers(isa)
    ]:
        tables = (placed.layer, *placed.layer.groups)
        named = [name for table in tables for name in (*table.sources, *table.include_dirs)]
        for name in (*named, *([] if build else placed.layer.prebuilt)):
            if not name.startswith("{"):
                yield from matching(placed.root, PLACEHOLDER.sub("*", name))
    if tree := pqm4.tree_of(target.root):
        yield from (tree / "common", tree / "mupq/common", tree / "mupq/pqclean/common")
    elif is_automatic(target.layers()):
        yield from (unit.source.parent for unit in layout_of(target.root).spares)


def _head(path: Path) -> bytes:
    if not path.is_file() or not file_digest(path):
        return b""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _is_build_file(path: Path) -> bool:
    return bool(BUILD_FILE.fullmatch(path.name)) or path.name == "meson.build"


def _is_script(path: Path) -> bool:
    is_known = _is_build_file(path) or _SCRIPT.fullmatch(path.name)
    return bool(is_known) or _head(path).startswith(b"#!")


def _may_be_input(path: Path) -> bool:
    """As against a product, a log or one of our own reports."""
    if path.suffix in _DATA_SUFFIXES:
        return not re.search(rb'sigscope|\A\{\s*"format"', _head(path))
    is_output = path.name.endswith((*NEVER_CODE_SUFFIXES, *_PRODUCTS))
    return not is_output and not _head(path).startswith(b"\x7fELF")


def _named_by(path: Path, text: str, files: Mapping[str, list[Path]]) -> Iterator[Path]:
    """Only in a script may any word or glob mean a file."""
    words = set(re.findall(r"[\w+-]+(?:\.\w+)+", text))
    if _is_script(path):
        plain = set(re.findall(r"[\w.+-]+", text))
        words |= {*plain, *(f"{word}.py" for word in plain)}
        listings = "\n".join(filter(_LISTS_FILES.search, text.splitlines()))
        for glob in set(re.findall(r"[\w+-]*\*[\w*+-]*\.\w+", listings)):
            words.update(name for name in files if fnmatchcase(name, glob))
    return (file for word in words for file in files.get(word, ()))


def code_fingerprint(targets: Iterable[Target]) -> str:
    """Logs and results may differ between machines, so other files count if the code names them."""
    places = {place for target in targets for place in _places(target)}
    files = {file for place in places if place.is_dir() for file in _files_below(place)}
    visible = (file for file in files if not file.name.startswith("."))
    counted = {place for place in places if place.is_file()}
    counted |= {f for f in visible if f.suffix in _CODE_SUFFIXES or _is_build_file(f)}
    others = defaultdict(list)
    for file in files - counted:
        others[file.name].append(file)
    waiting = list(counted)
    while waiting:
        path = waiting.pop()
        text = path.read_text(errors="replace") if file_digest(path) else ""
        included = {normal(path.parent / name) for name in included_by(text)} - counted
        named = set(filter(_may_be_input, set(_named_by(path, text, others)) - counted))
        waiting += (*filter(os.path.isfile, included), *filter(_is_script, named))
        counted.update(filter(os.path.isfile, included), named)
    return digest(sorted((path.name, str(file_digest(path))) for path in counted))
