"""Finds the globs in a build's scripts, and those whose matches a condition looks at."""

import re
from pathlib import Path
from typing import NamedTuple

_VARIABLE = re.compile(r"\$+(\([\w@<^*]+\)|\{\w+\}|\w+|[*?@<^])")
_GLOB = re.compile(r"[\w./+\0\[\]-]*[*?][\w./+\0*?\[\]-]*|[\w./+\0-]+\[[\w-]+\][\w.\0]*")

_MAKE_RECIPE = re.compile(r"(?m)^\t(?!.*wildcard|\s*\w+\s*[:+?]?=).*")
_MAKE_ASSIGNMENT = re.compile(r"(?m)^\s*(?:(?:override|export)\s+)?([\w.-]+)\s*[:+?]*=(.*)")
_MAKE_CONDITION = re.compile(
    r"(?m)(?:\bifn?(?:eq|def)\b|\$[({](?:if|or|and|shell)\s|\[ |\btest |\bif )(.*)|"
    r"filter-out([^,\n]*)"
)
_CMAKE_COMMAND = re.compile(r"(?m)^\s*(\w+)\s*\(((?:[^()]|\([^()]*\))*)\)")
_CMAKE_KEYWORD = re.compile(r"GLOB\w*|APPEND|LENGTH|FIND|GET|REMOVE_\w+|CONFIGURE_DEPENDS|RELATIVE")


class Globs(NamedTuple):
    """Each matches the end of a path."""

    tested: set[str]
    others: set[str]
    """As far as the text shows, they only gather files."""


def globs_in(text: str, *, with_folders: bool = False) -> set[str]:
    """A variable may stand for several folders, so they count only from the last one on."""
    found = set()
    for word in set(_GLOB.findall(_VARIABLE.sub("\0", text))):
        folders, _, name = word.rstrip("/").rpartition("/")
        known = re.split(r"[^/]*(?:\0|\.\.|\*\*)[^/]*", folders)[-1] if with_folders else ""
        found.add(str(Path(known.lstrip("/"), re.sub(r"[\0*]+", "*", name))))
    return found


def _with_values(conditions: str, assignments: list[tuple[set[str], str]]) -> str:
    """And the values of the variables that they use, and so on."""
    text, added = conditions, conditions
    while added:
        words = set(re.findall(r"[\w.-]+", added))
        added = "\n".join(value for names, value in assignments if names & words)
        assignments = [(names, value) for names, value in assignments if not names & words]
        text += f"\n{added}"
    return text


def globs_of_make(text: str) -> Globs:
    """Those of a recipe are the shell's."""
    if "wildcard" not in text:
        return Globs(set(), set())
    conditions = "\n".join(map("".join, _MAKE_CONDITION.findall(text)))
    assignments = [({name}, value) for name, value in _MAKE_ASSIGNMENT.findall(text)]
    every = globs_in(_MAKE_RECIPE.sub("", text).replace("?=", "="), with_folders=True)
    tested = every & globs_in(_with_values(conditions, assignments), with_folders=True)
    return Globs(tested, every - tested)


def globs_of_cmake(text: str) -> Globs:
    if not re.search(r"\bGLOB(_RECURSE)?\b", text):
        return Globs(set(), set())
    commands = [(name.lower(), words) for name, words in _CMAKE_COMMAND.findall(text)]
    conditions = "\n".join(words for name, words in commands if name in ("if", "elseif"))
    assignments = [
        ({word for word in words.split() if not _CMAKE_KEYWORD.fullmatch(word)}, words)
        for name, words in commands
        if name in ("set", "list", "file", "string")
    ]
    tested = globs_in(_with_values(conditions, assignments))
    return Globs(tested, globs_in(text) - tested)
