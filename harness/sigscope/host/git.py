"""What git says of a folder, and the files of its other revisions."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sigscope.host import paths
from sigscope.host.store import digest, locked
from sigscope.host.tools import require_tool, run_tool
from sigscope.model.errors import SigscopeError

MAX_COMMITS = 200
FETCH_ADVICE = (
    "Check the name, or fetch it: a CI job's clone is often shallow, and has a branch only as "
    "origin/NAME."
)

_SUBMODULE_MODE = "160000"
# A hook sets these for its own repository, which need not be the target's.
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@dataclass(frozen=True)
class Revision:
    commit: str
    """Ends in -dirty if tracked files differ from it."""
    committed: str
    """When, in UTC."""


def _git(folder: Path, *arguments: str, index: Path | None = None) -> str | None:
    """None if it fails."""
    command = ["env", *(f"--unset={name}" for name in _OF_ANOTHER_REPOSITORY)]
    command += [f"GIT_INDEX_FILE={index}"] if index else []
    # Without optional locks, git leaves the user's index alone.
    command += [require_tool("git", "git"), "--no-optional-locks", "-C", str(folder)]
    # In a container the checkout is often another user's. We run its code all the same.
    settings = ("safe.directory=*", "core.fsmonitor=false", "core.sparseCheckout=false")
    finished = run_tool(
        [*command, *(word for each in settings for word in ("-c", each)), *arguments]
    )
    return None if finished.returncode else finished.stdout.removesuffix("\n")


def _listed(folder: Path, *arguments: str) -> list[Revision]:
    lines = (_git(folder, "rev-list", "--timestamp", *arguments, "--") or "").splitlines()
    return [
        Revision(commit, datetime.fromtimestamp(int(seconds), UTC).isoformat())
        for seconds, commit in map(str.split, lines)
    ]


def find_revision(folder: Path, name: str) -> Revision | None:
    commit = _git(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
    return next(iter(_listed(folder, "-1", commit)), None) if commit else None


def working_revision(folder: Path) -> Revision | None:
    """That of the folder's files, if git tracks any."""
    if not (shutil.which("git") and _git(folder, "ls-files", ".")):
        return None
    head = find_revision(folder, "HEAD")
    if head and _git(folder, "status", "--porcelain", "--untracked-files=no"):
        return Revision(f"{head.commit}-dirty", head.committed)
    return head


def top_of(folder: Path) -> Path:
    if not (top := _git(folder, "rev-parse", "--show-toplevel")):
        raise SigscopeError(f"{folder} is in no git repository, so it has no revisions.")
    return Path(top)


def _files(top: Path, *arguments: str) -> list[str]:
    said = shutil.which("git") and _git(top, "--literal-pathspecs", "ls-files", "-z", *arguments)
    return (said or "").split("\0")[:-1]


def tracked_files(top: Path) -> list[str]:
    return _files(top)


def changed_files(top: Path) -> list[Path]:
    return [top / name for name in _files(top, "--modified")]


def indexed_content(top: Path, file: Path) -> bytes:
    """What `git restore` would write. Empty where that is no plain file, as in a conflict."""
    name = file.relative_to(top)
    with tempfile.TemporaryDirectory() as folder:
        _git(top, "checkout-index", f"--prefix={folder}{os.sep}", "--", str(name))
        copy = folder / name
        return copy.read_bytes() if copy.is_file() else b""


def ignored_among(top: Path, files: Collection[Path]) -> set[Path]:
    names = _files(top, "--others", "--ignored", "--exclude-standard", "--", *map(str, files))
    return {top / name for name in names}.intersection(files)


def mirror_repository(top: Path, own: Path) -> None:
    """Makes a .git for a partial copy of `top`, of which git says what it says of `top`."""
    own.mkdir(parents=True)  # With no git, a build may still ask whether it is there.
    clone = ("clone", "--bare", "--shared", "--template=", ".", str(own))
    if not shutil.which("git") or _git(top, *clone) is None:
        return
    _git(top, f"--git-dir={own}", "config", "core.bare", "false")
    if (index := top / (_git(top, "rev-parse", "--git-path", "index") or "")).is_file():
        shutil.copy2(index, own / "index")
    # This marks what is unchanged in `top` as such for good, so the copy may lack it.
    unchanged = ("-c", "core.ignoreStat=true", "update-index", "-q", "--really-refresh")
    _git(top, f"--git-dir={own}", "--work-tree=.", *unchanged)


def revisions_named(top: Path, text: str) -> dict[str, Revision]:
    """By what to call each. OLD..NEW is OLD and the first-parent commits from there to NEW."""

    def one(name: str) -> Revision:
        if revision := find_revision(top, name or "HEAD"):
            return revision
        raise SigscopeError(f"{top} has no revision {name!r}. {FETCH_ADVICE}")

    old, dots, new = text.partition("..")
    if not dots:
        return {text: one(text)}
    first, last = one(old), one(new)
    later = _listed(top, "--reverse", "--first-parent", f"{first.commit}..{last.commit}")
    if not later and first != last:
        raise SigscopeError(f"{text} runs backwards. Put the older revision first: {new}..{old}.")
    if len(later) >= MAX_COMMITS:
        raise SigscopeError(f"{text} is over {MAX_COMMITS} commits. Measure it in parts.")
    return {each.commit[:7]: each for each in (first, *later)}


def _trees(top: Path, commit: str) -> Iterator[tuple[Path, str]]:
    """The repository, and each submodule that has its commit here, with that commit."""
    yield top, commit
    for entry in (_git(top, "ls-tree", "-r", "-z", commit) or "").split("\0"):
        if entry.startswith(_SUBMODULE_MODE):
            about, _, name = entry.partition("\t")
            inner, pinned = top / name, about.split()[2]
            if (inner / ".git").exists() and find_revision(inner, pinned):
                yield from _trees(inner, pinned)


def files_at(top: Path, revision: Revision) -> Path:
    """A folder in the cache that is as `top` was. The repository itself is only read."""
    trees = [(place.relative_to(top), commit) for place, commit in _trees(top, revision.commit)]
    home = paths.cache_dir() / digest("revision", top.name, trees)
    copy, done = home / "files" / top.name, home / "complete"
    with locked(home):
        if not done.exists():
            shutil.rmtree(copy, ignore_errors=True)
            copy.mkdir(parents=True)
            for place, commit in trees:
                prefix, index = f"--prefix={copy / place}{os.sep}", home / "index"
                index.unlink(missing_ok=True)
                for step in (("read-tree", commit), ("checkout-index", "--all", prefix)):
                    if _git(top / place, *step, index=index) is None:
                        raise SigscopeError(
                            f"git cannot write the files of {commit[:12]} to {copy}. Fetch the "
                            "whole revision, and check that the disk has room."
                        )
            done.touch()
    return copy
