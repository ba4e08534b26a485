"""Routines such as memcmp, which show where they stop. That is more than their result shows.

A compiler may put their branches on the very line that calls them, so the source counts too.
"""

import re
from collections.abc import Iterable, Mapping

from sigscope.model.anchors import bare_text

_ROUTINES = (
    r"memcmp|bcmp|memchr|str(?:n?(?:case)?cmp|n?len|r?chr|n?cpy|cat)|std::(?:equal|mismatch)"
)
_IN_SYMBOL = re.compile(rf"(?<![a-z])(?:{_ROUTINES})")
_ROUTINE = re.compile(rf"(?:__builtin_)?({_ROUTINES})")
_NAME = re.compile(r"(?:std::)?\w+")
_DEFINITION = re.compile(r"^#define (\w+)(?:\([^)]*\))?(.*)", re.MULTILINE)


def among(symbols: Iterable[str | None]) -> str | None:
    return next(iter(_IN_SYMBOL.findall(" ".join(filter(None, symbols)))), None)


def on_line(text: str | None, macros: Mapping[str, str] = {}) -> str | None:
    """`macros` are those of macros_in()."""
    for name in _NAME.findall(text or ""):
        routine = match[1] if (match := _ROUTINE.fullmatch(name)) else macros.get(name)
        if routine and name in bare_text(text or ""):
            return routine
    return None


def macros_in(definitions: str) -> dict[str, str]:
    """Those that call such a routine, each with its name."""
    bodies, found = _DEFINITION.findall(definitions), dict[str, str]()
    while new := {
        name: routine
        for name, body in bodies
        if name not in found and (routine := on_line(body, found))
    }:
        found |= new
    return found
