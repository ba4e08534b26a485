"""Remembers what a command made, for as long as every file that it read stays the same."""

import fcntl
import functools
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sigscope import paths
from sigscope.errors import SigscopeError
from sigscope.files import write_atomically

_ATTEMPTS = 3
_SYSTEM_FOLDERS = ("/usr/", "/lib/", "/lib64/")
# What lands beside sources without being one: results, backups and the like.
_NEVER_INCLUDED = (".json", ".md", ".toml", ".csv", ".svg", ".png", ".pdf", ".html", ".log", "~")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str | None:
    try:
        status = path.stat()
        return _content_digest(path, status.st_ino, status.st_size, status.st_ctime_ns)
    except OSError:
        return None


@functools.cache
def _content_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _listing(folder: Path) -> list[str]:
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []
    return sorted(n for n in names if not n.startswith(".") and not n.endswith(_NEVER_INCLUDED))


def _state(inputs: Sequence[str], search_dirs: Sequence[Path]) -> str:
    """Covers the inputs, and the names in each folder where a new file could take one's place."""
    parents = {Path(name).parent for name in inputs}
    own = {folder for folder in parents if not f"{folder}/".startswith(_SYSTEM_FOLDERS)}
    # <sys/types.h> can be shadowed from the `sys` folder of any search folder.
    subfolders = {Path(*folder.parts[-depth:]) for folder in parents for depth in (1, 2, 3)}
    tops = {folder: _listing(folder) for folder in own.union(search_dirs)}
    below = {
        top / sub for top, names in tops.items() for sub in subfolders if sub.parts[0] in names
    }
    listings = tops | {folder: _listing(folder) for folder in below}
    return digest([file_digest(Path(name)) for name in inputs], sorted(listings.items()))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The kernel releases the lock if its holder is killed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise SigscopeError(
            f"cannot write to the build cache {paths.cache_dir()}: {error.strerror}. "
            "Set SIGSCOPE_CACHE to a writable folder."
        ) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _remembered(slot: Path, search_dirs: Sequence[Path]) -> Path | None:
    try:
        record = json.loads((slot / "record.json").read_text())
        output = slot / str(record["output"])
        fresh = record["state"] == _state(record["inputs"], search_dirs)
        return output if fresh and record["digest"] == file_digest(output) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def cached(
    identity: Sequence[object],
    suffix: str,
    make: Callable[[Path], Iterable[Path]],
    search_dirs: Sequence[Path] = (),
) -> Path:
    """The file that make(output) writes; `make` returns the files that it read.

    `identity` holds all else that the output depends on. The file is named by its content, and
    appears by a rename, so it never changes under a process that is using it.
    """
    slot = paths.cache_dir() / digest(*identity)
    with _locked(slot):
        if found := _remembered(slot, search_dirs):
            return found
        for _ in range(_ATTEMPTS):
            with tempfile.TemporaryDirectory(dir=slot) as scratch:
                started = Path(scratch).stat().st_ctime_ns
                made = Path(scratch, f"output{suffix}")
                inputs = sorted({str(path) for path in make(made) if slot not in path.parents})
                state = _state(inputs, search_dirs)
                if any(_changed_since(Path(name), started) for name in inputs):
                    continue
                content = str(file_digest(made))
                output = made.replace(slot / f"{content[:32]}{suffix}")
            record = {"inputs": inputs, "state": state, "output": output.name, "digest": content}
            write_atomically(slot / "record.json", json.dumps(record))
            return output
    raise SigscopeError("source files kept changing during the build. Run it again.")


def _changed_since(path: Path, started_ns: int) -> bool:
    try:
        return path.stat().st_ctime_ns > started_ns
    except OSError:
        return False
