"""Errors that the user can act on, and the exit statuses of every command."""

import difflib
from collections.abc import Iterable
from enum import IntEnum


class SigscopeError(Exception):
    """Shown without a traceback, with status 2. The message names the cause and the fix."""


class Status(IntEnum):
    OK = 0
    FINDING = 1
    ERROR = 2
    INCONCLUSIVE = 3


def worst(statuses: Iterable[Status]) -> Status:
    """A finding outranks an error, and an error outranks an inconclusive result."""
    return min((status for status in statuses if status), default=Status.OK)


def suggestion(word: str, candidates: Iterable[str]) -> str:
    """' Did you mean X?' for the nearest candidate, or nothing if none is near."""
    by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.55)
    return f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""
