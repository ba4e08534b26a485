"""Calls a project's build tool in its copy."""

import functools
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from sigscope.builders.compile import BuildError
from sigscope.builders.header import ApiError
from sigscope.builders.own.watching import run_watched
from sigscope.builders.own.workspace import Workspace
from sigscope.model.errors import SigscopeError

Outcome = TypeVar("Outcome")

MAKE_IT_RELATIVE = (
    "The build runs in a copy, and sigscope cannot redirect this path. Make it relative, or write "
    "it out whole, in the build's own files."
)

# Those of a make that started sigscope, such as its -n or its variables, are not for this one.
_FROM_AN_OUTER_MAKE = dict.fromkeys(("MAKEFLAGS", "MFLAGS", "MAKELEVEL"), "")


class CommandError(BuildError):
    """The project's build failed."""

    def __init__(self, log: str, status: int, tool: str) -> None:
        lines = [line for line in log.splitlines() if line.strip()]
        causes = (line for line in lines if re.search(r"\*\*\*|not found|No such file", line))
        super().__init__(log, otherwise=next(causes, lines[-1] if lines else "it said nothing"))
        self.status, self.tool = status, tool
        self.advice = ""
        """What to do, where the log does not show it."""
        self.asked_for: set[str] = set()
        """The names by which it had called its C compiler."""


def once(function: Callable[..., Outcome]) -> Callable[..., Outcome]:
    """Each engine, function and thread that needs a build shares its outcome, or its error."""
    outcomes: dict[object, Outcome | SigscopeError] = {}
    locks: dict[object, threading.Lock] = defaultdict(threading.Lock)

    @functools.wraps(function)
    def shared(*arguments: object) -> Outcome:
        with locks[arguments]:
            if arguments not in outcomes:
                try:
                    outcomes[arguments] = function(*arguments)
                except SigscopeError as error:
                    outcomes[arguments] = error
        if isinstance(outcome := outcomes[arguments], SigscopeError):
            raise outcome
        return outcome

    return shared


def run_in(
    workspace: Workspace,
    folder: Path,
    command: Sequence[str | Path],
    environment: Mapping[str, str],
    tool: str,
) -> str:
    """Its standard output. Raises CommandError."""
    variables = workspace.redirection.of_environment() | _FROM_AN_OUTER_MAKE
    variables |= {**environment, "PWD": str(folder)}
    finished = run_watched(workspace, command, folder, variables)
    for path in workspace.strayed:
        raise ApiError(f"its build was stopped before it wrote {path}. {MAKE_IT_RELATIVE}")
    if finished.returncode:
        said = workspace.as_the_user_knows_it(finished.stdout + finished.stderr)
        raise CommandError(said, finished.returncode, tool)
    return finished.stdout
