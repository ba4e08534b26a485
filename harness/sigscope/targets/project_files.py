"""The files that a project's own build may read: its folder, and all that it reaches with `..`."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from sigscope.model.errors import SigscopeError
from sigscope.targets.finding import (
    MARKS_OF_A_BUILD_FOLDER,
    is_build_folder,
    is_code,
    normal,
)

MAX_FILES = 200_000
MAX_GIB = 4

_LEFT_OUT = (
    *(".git", ".hg", ".svn", "CMakeFiles", ".ninja_log", "__pycache__"),
    *MARKS_OF_A_BUILD_FOLDER,
)
BUILD_FILE = re.compile(r"(GNU)?makefile.*|CMakeLists\.txt|Cargo\.toml|.*\.(mk|mak|cmake)", re.I)
_CLIMB = re.compile(r"(?:(?<![\w.])|(?<=-[ILC]))\.\.(?:/\.\.)*(?![\w.])")
_CLIMBING_INCLUDE = re.compile(rb'include\s*"(\.\./[^"\n]+)"')
# NIST's known answers are made by its test program, and may take gigabytes.
_PRODUCTS = (".o", ".lo", ".d", ".gch", ".rsp", ".req")
_BINARY_MAGICS = (b"\x7fELF", b"!<ar", b"!<th")


def _files_below(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Folders too. It follows links, so that none in the copy leads back into the user's tree."""
    real = folder.resolve()
    if real in above or (above and is_build_folder(real)):
        return
    yield folder
    for entry in sorted(os.scandir(folder), key=lambda each: each.name):
        if entry.name in _LEFT_OUT:
            continue
        if entry.is_dir():
            yield from _files_below(Path(entry), above | {real})
        elif entry.is_file():
            yield Path(entry)


class ProjectFiles:
    def __init__(self, places: Iterable[Path], needed: Collection[Path] = ()) -> None:
        """The first place is the project. `needed` are binaries that are inputs, not products."""
        self.files: dict[Path, None] = {}
        """And folders, each before what it holds."""
        self.withheld: set[Path] = set()
        """The binaries, which an earlier build may have left there."""
        self._needed = needed
        self._tops: set[Path] = set()
        self._names_after_slash: set[str] = set()
        self._survey(list(places))

    def _survey(self, waiting: list[Path]) -> None:
        total_bytes, first = 0, waiting[0]
        waiting.reverse()
        while waiting:
            if (place := waiting.pop()) in self.files or not place.exists():
                continue
            for path in _files_below(place) if place.is_dir() else [place]:
                if path in self.files:
                    continue
                if path.is_file():
                    if self._is_withheld(path):
                        continue
                    total_bytes += path.stat().st_size
                    reached = self._reached_from(path)
                    # A folder that holds the project is taken only in the parts that are named.
                    waiting += (each for each in reached if each not in first.parents)
                self.files[path] = None
                if len(self.files) > MAX_FILES or total_bytes > MAX_GIB << 30:
                    raise SigscopeError(
                        f"{place} holds over {MAX_FILES} files or {MAX_GIB} GiB, too much to copy "
                        "for its build. Set `root` to a smaller folder."
                    )

    def _is_withheld(self, path: Path) -> bool:
        with path.open("rb") as file:
            is_product = file.read(4) in _BINARY_MAGICS or path.suffix in _PRODUCTS
        if is_product and path not in self._needed:
            self.withheld.add(path)
            return True
        return False

    def _reached_from(self, path: Path) -> Iterator[Path]:
        if is_code(path):
            names = map(os.fsdecode, _CLIMBING_INCLUDE.findall(path.read_bytes()))
            files = (normal(path.parent / name) for name in names)
            yield from (each for each in files if each not in self.files and each.is_file())
        elif BUILD_FILE.fullmatch(path.name):
            text = path.read_text(errors="replace")
            # Both ../common and $(TOP)/common, where any build file has set TOP to ..
            self._names_after_slash.update(re.findall(r"[.)}]/([\w+-][\w.+-]*)", text))
            self._tops.update(normal(path.parent / climb) for climb in _CLIMB.findall(text))
            for top in (t for t in self._tops if t != t.parent and t not in self.files):
                named = self._names_after_slash.intersection(os.listdir(top))  # noqa: PTH208
                yield from (top / name for name in named if top / name not in path.parents)
