"""A copy of a project in the cache, where its own build may write what it likes."""

import contextlib
import fcntl
import itertools
import json
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from sigscope.builders.own.attempt import Attempt
from sigscope.builders.own.redirection import Redirection
from sigscope.builders.own.repositories import Repositories
from sigscope.host import paths
from sigscope.host.store import digest, locked
from sigscope.model.errors import SigscopeError
from sigscope.targets.finding import is_code
from sigscope.targets.project_files import BUILD_FILE, ProjectFiles

MAKEFILE = re.compile(r"(GNU)?makefile(?!.*\.(am|in|pl)$).*|.*\.(mk|mak)", re.I)
_COMPILER_NAME = r"(?:gcc|cc|clang|g\+\+|c\+\+|clang\+\+)(?:-\d+)?"

_COMPILER_BY_PATH = re.compile(
    rf"(?<![\w/.])/(?:usr/(?:local/)?)?bin/({_COMPILER_NAME})(?![\w./-])"
)
_COMPILER_BY_VERSION = re.compile(r"(?<![\w/.-])(?:gcc|clang|g\+\+|clang\+\+)-\d+\b")
_LARGEST_SCRIPT_BYTES = 4 << 20


def _stamp(path: Path) -> list[int]:
    """Empty if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns]


class Workspace:
    """It mirrors absolute paths, so that ../common is found where the project expects it.

    Its place is the same from one command to the next, which lets compiled files be reused. It is
    ours for as long as this process, or any build that it started, lives.
    """

    def __init__(self, *identity: object) -> None:
        slot = paths.cache_dir() / digest("project copy", *identity)
        with locked(slot):
            for number in itertools.count():
                self.folder = slot / str(number)
                self.folder.mkdir(exist_ok=True)
                self.lock = os.open(self.folder, os.O_RDONLY)
                try:
                    fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    os.close(self.lock)
        self.tree = self.folder / "tree"
        self._real_tree = self.folder.resolve() / "tree"
        self.withheld: set[Path] = set()
        """The binaries of the user's tree, which an earlier build may have left there."""
        self.restored: set[Path] = set()
        self.generated: set[Path] = set()
        """The user's files that the build can make. They are withheld too."""
        self.code: list[Path] = []
        """The user's sources and headers in the copy."""
        self.users_places: list[Path] = []
        """The project, what it reaches, and the links in it."""
        self.attempts: list[Attempt] = []
        """One for each fill()."""
        self.is_fenced = False
        """Whether the build may write only to the cache, and where it usually does."""
        self.repositories = Repositories([], self.folder / "git")
        self.strayed: list[Path] = []
        """What the build was kept from writing in the user's places."""
        self.compiler_names: set[str] = set()
        self.redirection = Redirection([], self.copy_of)
        self._reverted: Set[Path] = frozenset()
        self._surveyed: tuple[list[Path], set[Path]] | None = None
        self._project: ProjectFiles
        self._places: dict[Path, Path] = {}
        self._copied: dict[Path, None] = {}
        self._stamps_of_copies: dict[Path, list[int]] = {}

    def copy_of(self, original: Path) -> Path:
        return self.tree / original.relative_to("/")

    def original_of(self, path: Path) -> Path:
        return Path("/", path.relative_to(self.tree)) if path.is_relative_to(self.tree) else path

    def as_the_users(self, real: Path) -> Path:
        """For a path that has no links, though the cache may be reached by one."""
        tree = self._real_tree
        return Path("/", real.relative_to(tree)) if real.is_relative_to(tree) else real

    @property
    def attempt(self) -> Attempt:
        return self.attempts[-1]

    @contextlib.contextmanager
    def lacking(self, files: Set[Path], edits: Set[Path] = frozenset()) -> Iterator[None]:
        """For a trial. A script may then have empty variables, as in `rm -r $OUT/*`.

        The files in `edits` lack only their changes: they are as git has them.
        """
        generated, self.is_fenced, self._reverted = self.generated, bool(files or edits), edits
        given_back = self.restored & generated & files
        links = {path for path in files if path.is_dir() and path.is_symlink()}
        behind = (p for p in self._project.files if links and not links.isdisjoint(p.parents))
        self.generated = generated.union(files, behind)
        self.restored -= given_back
        try:
            yield
        finally:
            self.generated, self.is_fenced, self._reverted = generated, False, frozenset()
            self.restored |= given_back

    @property
    def has_makefile(self) -> bool:
        return any(MAKEFILE.fullmatch(path.name) for path in self._copied)

    def is_the_users(self, path: Path) -> bool:
        """As against a file that the build wrote."""
        return not path.is_relative_to(self.folder) or self.original_of(path) in self._copied

    def as_the_user_knows_it(self, text: str) -> str:
        return text.replace(str(self.tree), "")

    @property
    def copied(self) -> list[Path]:
        return list(self._copied)

    def has_copied(self, original: Path) -> bool:
        return original in self._copied

    def in_the_users_folder(self, path: Path) -> Path | None:
        """Its name there, if the path leads into the project and not into the copy."""
        real, elsewhere = path.resolve(), (paths.cache_dir(), Path(tempfile.gettempdir()))
        for top, place in self._places.items():
            if real.is_relative_to(top):
                inner = (each for each in map(Path.resolve, elsewhere) if top in each.parents)
                if not any(map(real.is_relative_to, inner)):
                    return place / real.relative_to(top)
        return None

    def rewritten(self, among: Iterable[Path] | None = None) -> set[Path]:
        """The user's files whose copies the build has written to."""
        stamps = self._stamps_of_copies
        return {
            path
            for path in (stamps if among is None else among)
            if (now := _stamp(self.copy_of(path))) and now != stamps[path]
        }

    def fill(self, places: Iterable[Path]) -> None:
        """Leaves the tree with these places and all that they reach with .., and nothing else."""
        if (wanted := (list(places), set(self.restored))) != self._surveyed:
            self._survey(wanted[0])
            self._surveyed = wanted
        self.withheld = self._project.withheld | (self.generated - self.restored)
        self._copied = {path: None for path in self._project.files if path not in self.withheld}
        self.code = [path for path in self._copied if is_code(path) and path.is_file()]
        self._copy_all()
        self.repositories.copy(self.copy_of)
        self.attempts.append(Attempt())

    def _survey(self, given: list[Path]) -> None:
        self._project = ProjectFiles(given, self.restored)
        files = self._project.files
        places = [*given, *(path for path in files if path.parent not in files)]
        self._places = {place.resolve(): place for place in places}
        self.redirection = Redirection(self._places.values(), self.copy_of)
        self.users_places = [*places, *filter(Path.is_symlink, files)]
        for path in (p for p in files if BUILD_FILE.fullmatch(p.name) and p.is_file()):
            self.compiler_names.update(_COMPILER_BY_VERSION.findall(path.read_text("latin-1")))
        folders = {*(path.parent for path in files), *(top for p in places for top in p.parents)}
        self.repositories = Repositories(folders, self.folder / "git")

    def _copy_all(self) -> None:
        redirects = digest(self.redirection.copies)
        record = self.folder / "copied.json"
        try:
            earlier = dict(json.loads(record.read_text())[redirects])
        except (OSError, ValueError, TypeError, KeyError):
            earlier = {}
        self._clear()
        stamps, self._stamps_of_copies = {}, {}
        for original in self._copied:
            copy = self.copy_of(original)
            if original.is_dir():
                copy.mkdir(parents=True, exist_ok=True)
                continue
            stamp, is_reverted = _stamp(original), original in self._reverted
            if is_reverted or earlier.get(str(original)) != stamp + _stamp(copy):
                self._copy(original)
            if _stamp(original) != stamp:
                raise SigscopeError(f"{original} changed during the build. Run it again.")
            self._stamps_of_copies[original] = _stamp(copy)
            stamps[str(original)] = [] if is_reverted else stamp + _stamp(copy)
        record.write_text(json.dumps({redirects: stamps}))

    def append_to_makefiles(self, line: str) -> None:
        """Until the next fill()."""
        for original in (p for p in self._stamps_of_copies if MAKEFILE.fullmatch(p.name)):
            copy = self.copy_of(original)
            before = copy.stat()
            copy.write_bytes(copy.read_bytes() + f"\n\n{line}\n".encode())
            os.utime(copy, ns=(before.st_atime_ns, before.st_mtime_ns))
            self._stamps_of_copies[original] = _stamp(copy)

    def restore(self, original: Path) -> None:
        """A withheld binary that the build turns out to need, such as a vendored library."""
        self.restored.add(original)
        self._copy(original)

    def _clear(self) -> None:
        wanted = {self.copy_of(path): path for path in self._copied}
        needed = {parent for path in wanted for parent in path.parents}
        for top, folders, names in os.walk(self.tree):
            for name in (*folders, *names):
                path = Path(top, name)
                is_folder = name in folders and not path.is_symlink()
                is_wanted = path in wanted and wanted[path].is_dir() == is_folder
                if path.is_symlink() or not (is_wanted or (is_folder and path in needed)):
                    shutil.rmtree(path) if is_folder else path.unlink()

    def _copy(self, original: Path) -> None:
        copy = self.copy_of(original)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)
        if original in self._reverted:
            copy.write_bytes(self.repositories.indexed_content(original))
        else:
            shutil.copyfile(original, copy)
        shutil.copystat(original, copy)
        copy.chmod(copy.stat().st_mode | stat.S_IRUSR | stat.S_IWUSR)
        if (
            copy.stat().st_size > _LARGEST_SCRIPT_BYTES
            or original in self.restored - self.generated
        ):
            return
        old = text = os.fsdecode(copy.read_bytes())
        if BUILD_FILE.fullmatch(original.name):
            # CC = /usr/bin/gcc would pass by the compiler that we put first on the PATH.
            text = _COMPILER_BY_PATH.sub(r"\1", text)
        is_compiled = is_code(Path(original.name.removesuffix(".in"))) or original.suffix == ".rs"
        text = (self.redirection.of_code if is_compiled else self.redirection.of_text)(text)
        if text != old and "\0" not in text:
            copy.write_bytes(os.fsencode(text))
            shutil.copystat(original, copy)
