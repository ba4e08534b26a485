"""Tells from a build's system calls which files its steps may have tested for."""

import functools
import itertools
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from sigscope.builders.own.attempt import Access, Attempt, Use, paths_of
from sigscope.builders.own.globs import Globs, globs_in, globs_of_cmake, globs_of_make
from sigscope.targets.finding import is_code
from sigscope.targets.project_files import BUILD_FILE

PROBING = re.compile(r"/(CMakeScratch|CMakeTmp|CompilerId\w+|_CMakeLTOTest\S*|meson-private)(/|$)")
"""Where CMake and Meson find out what the compiler can do."""

_LARGEST_SCRIPT_BYTES = 1 << 20
_CMAKE_TEST = re.compile(
    r'\b(?:EXISTS|IS_(?:DIRECTORY|SYMLINK|READABLE|NEWER_THAN)|TIMESTAMP)\s+("[^"]*"|[^\s)]+)|'
    r'("[^"\n]*"|[^\s(]+)\s+(?=IS_NEWER_THAN|OPTIONAL)'
)
_CMAKE_SEARCH = re.compile(r"(?i)\bfind_(?:file|path)\s*\(\s*\S+([^)]*)")
_CMAKE_SET = r'(?i:set)\s*\(\s*%s\s+("[^"]+"|[^\s)"]+)\s*\)'
# On the command line, or in any command that may give a variable a value.
_CMAKE_BINDING = r"(?m)(^-D\s*|^\s*(?!(?i:if|elseif|message)\b)\w+\s*\(([^)]*\s)?)%s\b"
_CMAKE_CACHE = re.compile(r"(?!.*/CMakeFiles/).*/CMakeCache\.txt")
_MESON_TEST = re.compile(r"\.(?:exists|is_(?:file|dir|symlink))\s*\((?:[^()]*'([^'@]*)'\s*\))?")
_MAKE_OPENS_IF_THERE = re.compile(r"(?m)^\s*[-s]include\b|\$[({]file\s*<")
_MAKE_REQUIRES = re.compile(r"(?m)^\s*include\s(?!.*wildcard)(.*)")


def _running(programs: str) -> re.Pattern[str]:
    """For a command line that has one word on each line. A script's starts with its interpreter."""
    return re.compile(rf"(.*python[\d.]*\n)?(.*/)?({programs})\n")


# They look at every source, and make none for being absent unless a rule says so.
_COMPILERS = _running(
    r"([\w.]+-)*(cc|gcc|[gc]\+\+|clang(\+\+)?|as|ld(\.\w+)?|lld|ar|ranlib)(-[\d.]+)?|cc1\w*|"
    r"collect2|lto[\w-]+|[ny]asm|ninja|rustc"
)
# What they read is no input of the code.
_HOUSEKEEPERS = _running(
    r"cargo|rustup|git|rm|chmod|touch|mkdir\n-p|cmake\n(.*\n)*--(build|check-build-system)"
)
# They change a file's time, mode or names, but not what it holds.
_TOUCHERS = _running(r"touch|chmod|chown|chgrp|ln|rm|g?make|cmake\n-E\ntouch\w*")
_MAKE = _running("g?make")
_CMAKE = _running("cmake")
_MESON = _running(r"meson(\.py)?|-m\nmesonbuild\S*")
_SHELL = _running("(ba|da|z|k)?sh")
_PYTHON = _running(r"python[\d.]*")
# They open a file for what it holds. Any other program may open it only to see if it is there.
_READERS = _running(r"cp|install|cat|sed|[gm]?awk|m4|tar|rsync|cmp|diff|cmake\n-E")
_TOOLS = (_COMPILERS, _HOUSEKEEPERS, _READERS, _MAKE)


class FolderListing(NamedTuple):
    program: str
    folders: dict[Path, int]
    """Each with the index of the access that first listed it."""
    globs: Globs


@dataclass
class Questions:
    """Of one process, in real paths."""

    named: set[Path] = field(default_factory=set)
    opened: set[Path] = field(default_factory=set)
    """Files that it may do without."""
    listing: FolderListing | None = None
    is_of_make: bool = False


def folders_of(files: Iterable[Path]) -> set[Path]:
    return {top for folder in {path.parent for path in files} for top in (folder, *folder.parents)}


def _is(command: str, *programs: re.Pattern[str]) -> bool:
    return any(program.match(command) for program in programs)


def program_of(command: str) -> str:
    return Path(command.partition("\n")[0]).name


def scripts_run(attempt: Attempt) -> set[Path]:
    """And files that a command line names, unless it is that of a known tool."""
    steps = (own for own in attempt.processes if not _is(own[0].command, *_TOOLS))
    named = (a for own in steps for a in own if Path(a.path).name in a.command)
    return set(filter(Path.is_file, paths_of(named, Use.READ)))


def has_run(attempt: Attempt, program: str) -> bool:
    return any(program_of(own[0].command) == program for own in attempt.processes)


def read_as_commands(attempt: Attempt) -> set[Path]:
    steps = (own for own in attempt.processes if _is(own[0].command, _SHELL, _MAKE, _CMAKE))
    return paths_of(itertools.chain(*steps), Use.READ)


def inputs_of_steps(attempt: Attempt) -> set[Path]:
    steps = (own for own in attempt.processes if not _HOUSEKEEPERS.match(own[0].command))
    return paths_of(itertools.chain(*steps), Use.READ) | attempt.compiled


def outputs_of_steps(attempt: Attempt) -> set[Path]:
    steps = (own for own in attempt.processes if not _TOUCHERS.match(own[0].command))
    return paths_of(itertools.chain(*steps), Use.WRITTEN)


def text_of(files: Iterable[Path]) -> str:
    """Without the lines that are comments."""
    small = (p for p in files if p.is_file() and p.stat().st_size <= _LARGEST_SCRIPT_BYTES)
    text = "\n".join(path.read_text("latin-1") for path in small)
    return re.sub(r"(?m)^\s*#.*", "", text.replace("\\\n", " "))


@functools.cache
def _is_dash(program: str) -> bool:
    return Path(shutil.which(program) or program).resolve().name == "dash"


def _asked(accesses: Sequence[Access]) -> set[Path]:
    """But for the one look that cd takes at each folder on its way, except in dash."""
    looks = Counter(Path(a.path) for a in accesses if a.use in (Use.ASKED, Use.ASKED_ITSELF))
    for each in accesses:
        if each.use is Use.ENTERED and not _is_dash(each.command.partition("\n")[0]):
            looks.subtract((Path(each.path), *Path(each.path).parents))
    return set(+looks)


def _with_names(paths: Iterable[Path], globs: set[str]) -> set[Path]:
    return {path for path in paths if any(fnmatchcase(path.name, glob) for glob in globs)}


def _names_meant(word: str, scripts: str, depth: int = 4) -> Iterator[str]:
    """Globs for the last part of a path in CMake's language."""
    name = word.strip('"').rstrip("/").rpartition("/")[2]
    if not depth or not (variable := re.fullmatch(r"\$\{(\w+)\}", name)):
        yield re.sub(r"\$.*\}", "*", name)
    elif values := re.findall(_CMAKE_SET % variable[1], scripts):
        yield from (glob for each in values for glob in _names_meant(each, scripts, depth - 1))
    elif "ARG" in name or re.search(_CMAKE_BINDING % variable[1], scripts):
        yield "*"


class _Reader:
    """Of the processes of one attempt."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt

    @functools.cached_property
    def _indices(self) -> dict[Access, int]:
        return {each: i for i, each in reversed(list(enumerate(self._attempt.accesses)))}

    @functools.cached_property
    def _commands(self) -> str:
        lines = {own[0].command for own in self._attempt.processes if _SHELL.match(own[0].command)}
        return "\n".join([text_of(read_as_commands(self._attempt)), *lines])

    def _listing(self, own: Sequence[Access], globs: Globs) -> FolderListing | None:
        listed = [a for a in own if any(globs) and a.use is Use.READ and Path(a.path).is_dir()]
        folders = {Path(each.path): self._indices[each] for each in reversed(listed)}
        return FolderListing(program_of(own[0].command), folders, globs) if folders else None

    def _of_make(self, own: Sequence[Access]) -> Questions:
        """It uses stat() for prerequisites, and lstat() for $(wildcard NAME)."""
        read = paths_of(own, Use.READ)
        text = text_of(read)
        required = {
            Path(word).name for line in _MAKE_REQUIRES.findall(text) for word in line.split()
        }
        required |= {"Makefile", "makefile", "GNUmakefile"}
        included = {path for path in read if path.name not in required}
        return Questions(
            paths_of(own, Use.ASKED_ITSELF),
            set(filter(Path.is_file, included)) if _MAKE_OPENS_IF_THERE.search(text) else set(),
            self._listing(own, globs_of_make(text)),
            is_of_make=True,
        )

    def _of_cmake(self, own: Sequence[Access]) -> Questions:
        """It asks about every file that it uses, so only what its scripts may name counts."""

        def is_in_scripts(access: Access) -> bool:
            return not (access.use is Use.WRITTEN and _CMAKE_CACHE.match(access.path))

        command, own = own[0].command, list(itertools.takewhile(is_in_scripts, own))
        text = text_of(p for p in paths_of(own, Use.READ) if BUILD_FILE.fullmatch(p.name))
        words = {"".join(found) for found in _CMAKE_TEST.findall(text)}
        words.update(word for found in _CMAKE_SEARCH.findall(text) for word in found.split())
        names = {glob for word in words for glob in _names_meant(word, f"{text}\n{command}")}
        listing = self._listing(own, globs_of_cmake(text))
        return Questions(_with_names(_asked(own), names), listing=listing)

    def _of_meson(self, own: Sequence[Access]) -> Questions:
        """It too asks about every file."""
        text = text_of(path for path in paths_of(own, Use.READ) if path.name == "meson.build")
        names = {Path(name).name or "*" for name in _MESON_TEST.findall(text)}
        return Questions(_with_names(_asked(own), names))

    def _of_reader(self, own: Sequence[Access]) -> Questions:
        """Its failure to open a file matters only where a script tests it, or takes its output."""
        name, read = re.escape(program_of(own[0].command)), paths_of(own, Use.READ)
        written = paths_of(own, Use.WRITTEN)
        used = read | written
        tested = (
            rf"(?i)\b{name}\b[^;\n]*(\|\||\n?.*\$\?)|"
            rf"(\b(if|while|until|shell)\b|[!`]|\$\()[ \t]*(\$[({{])?\b{name}\b(?!\))"
        )
        is_tested = _is_found(tested, self._commands)
        opened = set(filter(Path.is_file, read)) if is_tested else set()
        # `cp -r a b` makes b/a if b is there.
        nests = {folder.parent for folder in written & folders_of(written)}
        return Questions(_asked(own) - (folders_of(used) - nests) - used, opened)

    def _of_any_other(self, own: Sequence[Access]) -> Questions:
        command, read = own[0].command, paths_of(own, Use.READ)
        used = read | paths_of(own, Use.WRITTEN)
        folders, files = set(filter(Path.is_dir, used)), set(filter(Path.is_file, read))
        modules = {path for path in used if path.suffix == ".py"}
        named = _asked(own) - folders_of(used) - folders - modules
        # An interpreter has its script first.
        scripts = {p for p in files if _is(command, _SHELL, _PYTHON) and f"{p.name}\n" in command}
        opened = files - modules - {p for p in scripts if p.suffix in ("", ".sh")}
        globs = self._globs_of(command, files if _SHELL.match(command) else modules, folders)
        listing = self._listing(own, Globs(globs, set()))
        return Questions(named | set(filter(is_code, read)), opened, listing)

    def _globs_of(self, command: str, scripts: set[Path], folders: set[Path]) -> set[str]:
        if not folders:
            return set()
        text = f"{command}\n{text_of(scripts)}"
        globs = globs_in(text)
        if _SHELL.match(command) or (globs and program_of(command) == "find"):
            return globs
        if _PYTHON.match(command) and not re.search("glob|listdir|scandir|iterdir|walk", text):
            return set()  # It lists folders to find its modules.
        suffixes = {path.suffix for path in self._attempt.first_reads if path.parent in folders}
        return globs | {"*", *(f"*{suffix}" for suffix in suffixes)}

    def questions(self, own: Sequence[Access]) -> Questions:
        command = own[0].command
        if _COMPILERS.match(command):
            is_probe = PROBING.search(command) or any(PROBING.search(a.path) for a in own)
            return Questions(set(filter(is_code, paths_of(own, Use.READ))) if is_probe else set())
        if _HOUSEKEEPERS.match(command):
            return Questions()
        kinds = {
            _READERS: self._of_reader,
            _MAKE: self._of_make,
            _CMAKE: self._of_cmake,
            _MESON: self._of_meson,
        }
        special = (of for kind, of in kinds.items() if kind.match(command))
        return next(special, self._of_any_other)(own)


@functools.cache
def _is_found(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text))


@functools.cache
def questions_of(attempt: Attempt) -> list[Questions]:
    """Of each process. It reads the build's scripts, so the copy must still hold them."""
    return list(map(_Reader(attempt).questions, attempt.processes))
