"""The git repositories that hold a project's files, or lie among them."""

import functools
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from sigscope.host import git


def _real(path: Path) -> Path:
    """Git tracks a link, and not what it leads to."""
    return path.parent.resolve() / path.name


class Repositories:
    def __init__(self, folders: Iterable[Path], store: Path) -> None:
        """They are at the top of those folders that have one. `store` is ours to fill."""
        self._tops = [folder for folder in folders if os.path.lexists(folder / ".git")]
        self._store = store

    @functools.cached_property
    def _mirrors(self) -> dict[Path, Path]:
        shutil.rmtree(self._store, ignore_errors=True)
        mirrors = {top: self._store / str(number) for number, top in enumerate(self._tops)}
        for top, mirror in mirrors.items():
            git.mirror_repository(top, mirror)
        return mirrors

    def copy(self, copy_of: Callable[[Path], Path]) -> None:
        """Builds take their version from git, and some their flags from whether there is a .git."""
        for top, mirror in self._mirrors.items():
            shutil.copytree(mirror, copy_of(top) / ".git")

    @functools.cached_property
    def _tracked(self) -> dict[Path, set[str]]:
        """By real top, the innermost first."""
        tops = sorted(set(map(Path.resolve, self._tops)), reverse=True)
        return {top: {f"{top}/{name}" for name in git.tracked_files(top)} for top in tops}

    @functools.cached_property
    def tracked(self) -> list[Path]:
        return [Path(name) for names in self._tracked.values() for name in sorted(names)]

    def untracked(self, files: Iterable[Path]) -> set[Path]:
        def is_tracked(path: Path) -> bool:
            names = self._tracked.values()
            return any(str(path) in each or str(_real(path)) in each for each in names)

        return {path for path in files if not is_tracked(path)}

    def uncommitted(self, files: set[Path]) -> set[Path]:
        """Untracked or changed. With no repository, that is all of them."""
        tracked = files - self.untracked(files)
        return files - {path for path in tracked if _real(path) not in self._changed}

    @functools.cached_property
    def _changed(self) -> dict[Path, Path]:
        """Each real path with its top."""
        return {path: top for top in self._tracked for path in git.changed_files(top)}

    def changed(self, files: Iterable[Path]) -> set[Path]:
        """Those that hold other content than git's index has for them."""
        return {path for path in files if path.resolve() in self._changed}

    def indexed_content(self, changed: Path) -> bytes:
        return git.indexed_content(self._changed[changed.resolve()], changed.resolve())

    def _untracked_by_top(self, files: Iterable[Path], home: Path) -> dict[Path, dict[Path, Path]]:
        """A repository that only surrounds the build's folder, as with a download, has no say."""
        by_top: dict[Path, dict[Path, Path]] = defaultdict(dict)
        home = home.resolve()
        for path in self.untracked(files):
            if top := next(filter(_real(path).is_relative_to, self._tracked), None):
                by_top[top][_real(path)] = path
        return {
            top: paths
            for top, paths in by_top.items()
            if not home.is_relative_to(top)
            or any(name.startswith(f"{home}/") for name in self._tracked[top])
        }

    def not_added(self, files: Iterable[Path], home: Path) -> set[Path]:
        by_top = self._untracked_by_top(files, home)
        return {path for paths in by_top.values() for path in paths.values()}

    def how_to_add(self, files: Collection[Path], home: Path) -> str:
        """The command that has git track them. Empty if there is no repository for one."""
        if self.not_added(files, home) != set(files):
            return ""
        return "git add -f" if self.ignored(files, home) else "git add"

    def ignored(self, files: Iterable[Path], home: Path) -> set[Path]:
        by_top = self._untracked_by_top(files, home)
        return {by_top[top][real] for top in by_top for real in git.ignored_among(top, by_top[top])}
