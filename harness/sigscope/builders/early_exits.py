"""Routines such as memcmp, which show where they stop. That is more than their result shows.

A compiler may put their branches on the very line that calls them, so the source counts too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import PurePath

from sigscope.model.anchors import STRING_LITERAL, bare_text, without_comments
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
_TEST = re.compile(r"&&|\|\||\?|\b(?:if|for|switch|while(?!\s*\(\s*(?:0|false)\s*\)))\b")

Place = tuple[str, int]
"""The name of a file, and a line."""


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


def _lines(code: str) -> Iterator[tuple[Place, str]]:
    name, number = "", 0
    for line in code.split("\n"):
        if marker := _LINE_MARKER.match(line):
            name, number = PurePath(marker[2]).name, int(marker[1])
            continue
        if line.strip():
            yield (name, number), line
        number += 1


def expansions(codes: Iterable[str], wanted: Iterable[Place]) -> dict[Place, list[str]]:
    """What the preprocessor made of these lines. A macro's code is where it is used."""
    found: dict[Place, list[str]] = {place: [] for place in wanted}
    # GCC breaks a line round each macro of a system header.
    for place, pieces in groupby(chain.from_iterable(map(_lines, codes)), key=itemgetter(0)):
        if place in found:
            found[place].append(" ".join(piece for _, piece in pieces))
    return found


def _tests_in(code: str) -> list[str]:
    return _TEST.findall(STRING_LITERAL.sub("", code))


def in_expansion(text: str, code: str) -> str | None:
    """A line shows its own tests, and one if it is a macro such as CHECK(x). It hides any more."""
    shown, tests = _tests_in(without_comments(text)), _tests_in(code)
    is_statement = any(each.isalpha() for each in shown)
    hides_tests = len(tests) > len(shown) + (not is_statement)
    return on_line(code) or (f"a macro that makes {len(tests)} tests" if hides_tests else None)
