"""Paths inside compiler flags."""

import re
from collections.abc import Sequence
from pathlib import Path

_FOLDER_FLAGS = ("-I", "-L", "-isystem", "-iquote", "-idirafter")
_FILE_FLAGS = ("-include", "-imacros")
# What comes before the path in @file, -Wa,-Idir, -fprofile-use=file or -Wl,-T,file.
_BEFORE_PATH = re.compile(r"@|-W[apl],-[IL],?|-[^DU].*[=,]")


def _joined(flags: Sequence[str]) -> list[str]:
    joined: list[str] = []
    for flag in flags:
        if joined and joined[-1] in _FOLDER_FLAGS:
            joined[-1] += flag
        else:
            joined.append(flag)
    return joined


def _split(flag: str) -> tuple[str, str]:
    """The flag's start, and what may be a path."""
    start = next(filter(flag.startswith, _FOLDER_FLAGS + _FILE_FLAGS), None)
    if start is None:
        match = _BEFORE_PATH.match(flag)
        start = match[0] if match else flag if flag.startswith("-") else ""
    return start, flag[len(start) :]


def anchored(flags: Sequence[str], base: Path) -> tuple[str, ...]:
    """The flags, with each relative path made to start from `base`."""
    result: list[str] = []
    for flag in _joined(flags):
        start, rest = _split(flag)
        looks_like_path = "." in rest or "/" in rest or start == "@" or start.endswith(("I", "L"))
        is_path = start in _FOLDER_FLAGS or (looks_like_path and _exists(base / rest))
        result.append(f"{start}{base / rest}" if rest and is_path else flag)
    return tuple(result)


def paths_in(flags: Sequence[str]) -> list[Path]:
    """The files and folders that anchored flags name."""
    return [Path(rest) for _, rest in map(_split, flags) if rest.startswith("/")]


def for_language(flags: Sequence[str], *, cxx: bool) -> list[str]:
    """One list of flags serves both C and C++, so each drops the other's standard."""
    return [flag for flag in flags if not flag.startswith("-std=") or ("++" in flag) == cxx]


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False
