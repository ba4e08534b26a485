"""Routines such as memcmp, which show where they stop. That is more than their result shows.

A compiler may put their branches on the very line that calls them, so the source counts too.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import PurePath

from sigscope.model.anchors import STRING_LITERAL, bare_text
from sigscope.model.results.audit import Frame

_ROUTINES = (
    r"memcmp|bcmp|memchr|str(?:n?(?:case)?cmp|n?len|r?chr|n?cpy|cat)"
    r"|std::(?:ranges::)?(?:equal|mismatch|(?:all|any|none)_of|lexicographical_compare\w*"
    r"|(?:adjacent_)?find\w*|search\w*|is_(?:sorted|partitioned|permutation)\w*|includes"
    r"|contains\w*|(?:starts|ends)_with)"
)
# The loops of the C++ and Rust libraries, whatever their names.
_ALGORITHM_FILE = re.compile(
    r"/bits/(?:stl_algo|ranges_algo|ranges_util|predefined_ops|char_traits)|/__algorithm/"
    r"|/core/src/(?:slice/(?:cmp|iter|memchr)|iter/traits/iterator)"
)
_ONE_CHOICE = re.compile(r"\b(?:min|max|clamp)\b")
_IN_SYMBOL = re.compile(rf"(?<![a-z])(?:{_ROUTINES})")
_IN_CODE = re.compile(rf"(?<![\w.>])(?:__builtin_)?({_ROUTINES})\b")
_LINE_MARKER = re.compile(r'# (\d+) "(.*)"')


def among(frames: Sequence[Frame]) -> str | None:
    """Of the libraries' frames beneath a user's line."""
    named = _IN_SYMBOL.findall(" ".join(each.function or "" for each in frames))
    loops = (
        "a loop of the standard library"
        for each in frames
        if _ALGORITHM_FILE.search(each.file or "") and not _ONE_CHOICE.search(each.function or "")
    )
    return next(chain(named, loops), None)


def on_line(text: str | None) -> str | None:
    named = _IN_CODE.findall(STRING_LITERAL.sub("", text or ""))
    return next((each for each in named if each in bare_text(text or "")), None)


def in_preprocessed(codes: Iterable[str]) -> dict[str, dict[int, str]]:
    """By the name of each file that went in, and by line. A macro's code is where it is used."""
    found: dict[str, dict[int, str]] = {}
    routines, number = dict[int, str](), 0
    for line in (line for code in codes for line in code.split("\n")):
        if marker := _LINE_MARKER.match(line):
            routines, number = found.setdefault(PurePath(marker[2]).name, {}), int(marker[1])
            continue
        if routine := on_line(line):
            routines[number] = routine
        number += 1
    return found
