"""Finds the files that a build makes only where they are absent, as in `[ -f x.h ] || ./gen`.

The watcher shows which of the user's files a step of the build asked about. A trial without such a
file then shows whether the build makes it. Most builds ask about none, and so have no trial.
"""

import functools
import itertools
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from sigscope.builders.own.calling import CommandError
from sigscope.builders.own.workspace import Access, Use, Workspace
from sigscope.targets.finding import SOURCE_SUFFIXES, is_code
from sigscope.targets.own_build import OwnBuild
from sigscope.targets.project_files import BUILD_FILE

_MOST_TRIED_SINGLY = 3
_NO_SUCH_COMMAND = 127
_NO_TOOL = re.compile(r"(?m)Error 127$|^ModuleNotFoundError")
_CMAKE_TEST = re.compile(
    r'\b(?:EXISTS|IS_(?:DIRECTORY|SYMLINK|READABLE|NEWER_THAN)|TIMESTAMP)\s+("[^"]*"|[^\s)]+)|'
    r'("[^"\n]*"|[^\s(]+)\s+(?=IS_NEWER_THAN)'
)
_CMAKE_SET = r'(?i:set)\s*\(\s*%s\s+("[^"]+"|[^\s)"]+)\s*\)'
# On the command line, or in any command that may give a variable a value.
_CMAKE_BINDING = r"(?m)(^-D\s*|^\s*(?!(?i:if|elseif|message)\b)\w+\s*\(([^)]*\s)?)%s\b"
_CMAKE_CACHE = re.compile(r"(?!.*/CMakeFiles/).*/CMakeCache\.txt")


def _running(programs: str) -> re.Pattern[str]:
    """For a command line that has one word on each line. A script's starts with its interpreter."""
    return re.compile(rf"(.*python[\d.]*\n)?(.*/)?({programs})\n")


# They look at every source, and make none for being absent unless a rule says so.
_PLANNERS = _running(
    r"([\w.]+-)*(cc|gcc|[gc]\+\+|clang(\+\+)?|as|ld(\.\w+)?|lld|ar|ranlib)(-[\d.]+)?|cc1\w*|"
    r"collect2|lto[\w-]+|[ny]asm|ninja|meson|cargo|rustc|rustup|git|rm|chmod|touch|mkdir\n-p|"
    r"cmake\n(-E\n.*|(.*\n)*--(build|check-build-system))"
)
_MAKE = _running("g?make")
_CMAKE = _running("cmake")
# They open a file for what it holds. Any other program may open it only to see if it is there.
_READERS = _running("cp|install|cat|sed|[gm]?awk|m4|tar|rsync|cmp|diff")


def _by_process(accesses: Iterable[Access]) -> dict[tuple[int, str], list[Access]]:
    found = defaultdict(list)
    for each in accesses:
        found[each.process, each.command].append(each)
    return found


def _paths(accesses: Iterable[Access], *uses: Use) -> set[Path]:
    return set(map(Path, {each.path for each in accesses if each.use in uses}))


def _folders_of(files: Iterable[Path]) -> set[Path]:
    return {top for folder in {path.parent for path in files} for top in (folder, *folder.parents)}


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


def _names_meant(word: str, scripts: str, depth: int = 4) -> Iterator[str]:
    """Globs for the last part of a path in CMake's language."""
    name = word.strip('"').rstrip("/").rpartition("/")[2]
    if not depth or not (variable := re.fullmatch(r"\$\{(\w+)\}", name)):
        yield re.sub(r"\$.*\}", "*", name)
    elif values := re.findall(_CMAKE_SET % variable[1], scripts):
        yield from (glob for each in values for glob in _names_meant(each, scripts, depth - 1))
    elif "ARG" in name or re.search(_CMAKE_BINDING % variable[1], scripts):
        yield "*"


def _asked_by_cmake(command: str, accesses: Sequence[Access]) -> set[Path]:
    """It asks about every file that it uses, so only what its scripts' tests may name counts."""

    def is_in_scripts(access: Access) -> bool:
        return not (access.use is Use.WRITTEN and _CMAKE_CACHE.match(access.path))

    accesses = list(itertools.takewhile(is_in_scripts, accesses))
    scripts = filter(Path.is_file, _paths(accesses, Use.READ))
    text = "\n".join(p.read_text("latin-1") for p in scripts if BUILD_FILE.fullmatch(p.name))
    words = {"".join(found) for found in _CMAKE_TEST.findall(text)}
    globs = {glob for word in words for glob in _names_meant(word, f"{text}\n{command}")}
    return {path for path in _asked(accesses) if any(fnmatchcase(path.name, g) for g in globs)}


def _asked_by(command: str, accesses: Sequence[Access], compiled: set[Path]) -> set[Path]:
    """The real paths that one process may have tested for."""
    if _PLANNERS.match(command):
        return set()
    if _MAKE.match(command):  # It uses stat() for prerequisites, and lstat() for $(wildcard NAME).
        named = _paths(accesses, Use.ASKED_ITSELF)
        return {path for path in named if path.suffix not in SOURCE_SUFFIXES or path in compiled}
    if _CMAKE.match(command):
        return _asked_by_cmake(command, accesses)
    used = _paths(accesses, Use.READ, Use.WRITTEN)
    asked = _asked(accesses) - _folders_of(used)
    if _READERS.match(command):
        return asked - used
    listed_or_imported = {path for path in used if path.is_dir() or path.suffix == ".py"}
    return (asked - listed_or_imported) | set(filter(is_code, _paths(accesses, Use.READ)))


def _questions(workspace: Workspace, start: int = 0) -> Iterator[set[Path]]:
    """Of each process, from that access on."""
    compiled = {path.resolve() for path in workspace.compiled if path.suffix in SOURCE_SUFFIXES}
    for (_, command), own in _by_process(workspace.accesses[start:]).items():
        yield _asked_by(command, own, compiled)


def asked_in_the_users_folder(workspace: Workspace) -> Iterator[Path]:
    """No trial can hide these."""
    asked = (path for each in _questions(workspace) for path in each)
    return filter(None, map(workspace.in_the_users_folder, filter(Path.is_file, asked)))


@dataclass
class Guards:
    workspace: Workspace
    attempt: Callable[[], object]
    """Fills the workspace and runs the build. Raises CommandError."""
    build: OwnBuild
    withheld: set[Path] = field(default_factory=set)
    """The files and folders without which the build takes every step. They become `generated`."""
    remade: dict[Path, bytes] = field(default_factory=dict)
    """The user's files that those steps write, with what they write."""
    _tried: set[Path] = field(default_factory=set)

    def try_suspects(self) -> bool:
        """Whether there were any. The workspace then no longer holds the last attempt."""
        workspace = self.workspace
        always_written, waiting = workspace.rewritten(), self._suspects()
        has_any, copied = bool(waiting), workspace.copied
        while waiting:
            if not (group := waiting.pop(0) - self._tried - workspace.generated):
                continue
            hidden = {p for p in copied if p in group or not group.isdisjoint(p.parents)}
            asked = self._try_without(hidden, always_written)
            # The build may have failed before it came to the others.
            self._tried |= group & asked or group
            waiting.insert(0, group)
        return has_any

    def _originals(self, start: int = 0) -> Iterator[list[Path]]:
        tree = self.workspace.tree.resolve()
        for asked in _questions(self.workspace, start):
            yield [Path("/", p.relative_to(tree)) for p in asked if p.is_relative_to(tree)]

    def _suspects(self) -> list[set[Path]]:
        """Each alone, as one may be needed to make another. But a loop's files go together."""
        workspace, home, groups = self.workspace, self.build.directory, []
        settled = {*self._tried, *self.build.kept, *workspace.rewritten(), *workspace.restored}
        with_code = _folders_of(workspace.code) - {home, *home.parents}
        for asked in self._originals():
            alike = defaultdict(set)
            for path in filter(workspace.has_copied, set(asked) - settled):
                if path.is_file() or path in with_code:
                    alike[path.is_dir(), path.suffix].add(path)
            for group in alike.values():
                groups += [group] if len(group) > _MOST_TRIED_SINGLY else [{p} for p in group]
        return sorted(groups, key=lambda group: (min(group).is_dir(), min(group)))

    def _try_without(self, hidden: set[Path], always_written: set[Path]) -> set[Path]:
        """What the build then asked about."""
        workspace = self.workspace
        generated, start = workspace.generated, len(workspace.accesses)
        hidden -= generated
        workspace.generated = generated | hidden
        is_thwarted = False
        try:
            self.attempt()
        except CommandError as error:
            is_thwarted = self._has_failed_to_generate(error, start)
        workspace.generated = generated
        back = {path for path in hidden - always_written if workspace.copy_of(path).is_file()}
        # The file may be only a stamp, for a step that writes others.
        written = (back | workspace.rewritten()) - always_written
        if back and written.isdisjoint(self.build.kept):
            folders = hidden & _folders_of(back)
            self.withheld |= written | {p for p in hidden if folders & {p, *p.parents}}
            self.remade |= {path: workspace.copy_of(path).read_bytes() for path in written}
        asked = {path for each in self._originals(start) for path in each}
        if (
            is_thwarted and not back and hidden.isdisjoint(self.build.kept)
        ):  # The build then fails, and says how to keep them.
            self.withheld |= {p for p in hidden if not asked.isdisjoint((p, *p.parents))}
        workspace.generated |= self.withheld
        del workspace.accesses[start:]
        return asked

    def _has_failed_to_generate(self, error: CommandError, start: int) -> bool:
        """As against having only missed a source: it wanted a tool, or ran one more script."""

        def scripts(accesses: Iterable[Access]) -> set[Path]:
            run = (a for a in accesses if Path(a.path).name in a.command and a.use is Use.READ)
            tools = (_PLANNERS, _READERS, _MAKE)
            return {Path(a.path) for a in run if not any(t.match(a.command) for t in tools)}

        accesses = self.workspace.accesses
        is_new = any(map(Path.is_file, scripts(accesses[start:]) - scripts(accesses[:start])))
        return is_new or error.status == _NO_SUCH_COMMAND or bool(_NO_TOOL.search(error.log))
