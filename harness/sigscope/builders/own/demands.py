"""Finds the rules that only ask for a file, as in `deps/x.h: ; $(error get the submodules)`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sigscope.builders.own.questions import text_of
from sigscope.builders.own.script_variables import with_plain_variables
from sigscope.builders.own.workspace import MAKEFILE
from sigscope.targets.finding import normal

_RULE = re.compile(r"(?m)^([^\s:=][^:=\n]*):(?!:?=)([^\n;]*)(;.*)?((?:\n+\t.*)*)")
_OPENS_CONDITION = re.compile(r"(?m)^ *ifn?(?:eq|def)\b")
_CLOSES_CONDITION = re.compile(r"(?m)^ *endif\b")
_CONDITION_NEXT = re.compile(r"\s*(?:ifn?(?:eq|def)|else)\b")
_MESSAGE = (
    r"\$[({](?:info|warning)\s.*[)}]|"
    r"""(?:>&2\s*)?(?:echo|printf)\b(?:"[^"\n]*"|'[^'\n]*'|1?>&2|[^"';&|>\n])*+"""
)
_FAILURE = r"\$[({]error\s.*[)}]|false|exit\s+[1-9]\d*"
_ONLY_FAILS = re.compile(rf"[\s;@]*(?:(?:{_MESSAGE})(?:&&|[\s;@])++)*(?:{_FAILURE})[\s;]*")
_RUNS_A_COMMAND = re.compile(r"`|\$\$\(|\$[({](?:shell|file|call|eval)\s")


def _rules(makefile: Path) -> Iterator[tuple[list[str], bool]]:
    """The targets of each, and whether it only fails."""
    text = with_plain_variables(text_of([makefile]))
    for rule in _RULE.finditer(text):
        targets, prerequisites, *lines = rule.groups("")
        recipe, before = "".join(lines), text[: rule.start()]
        fails = _ONLY_FAILS.fullmatch(recipe) and not _RUNS_A_COMMAND.search(recipe)
        # Another branch may run a generator, and prerequisites are what a file is made from.
        is_plain = fails and not (
            prerequisites.strip()
            or len(_OPENS_CONDITION.findall(before)) > len(_CLOSES_CONDITION.findall(before))
            or _CONDITION_NEXT.match(text, rule.end())
        )
        yield targets.split(), bool(is_plain)


def only_demanded(files: Iterable[Path], home: Path) -> set[Path]:
    """The files that have such a rule in the makefiles among `files`, and no other rule."""
    demanded: set[Path] = set()
    ruled: set[str] = set()
    for makefile in (path for path in files if MAKEFILE.fullmatch(path.name)):
        for targets, only_fails in _rules(makefile):
            if only_fails:
                demanded.update(normal(top / n) for n in targets for top in (makefile.parent, home))
            else:
                ruled.update(Path(name).name for name in targets)
    return {path for path in demanded if path.name not in ruled}
