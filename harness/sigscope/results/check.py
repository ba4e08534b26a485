"""The rows of `checks`."""

from typing import Literal

from sigscope.errors import Status
from sigscope.results.base import Row

_STATUS_OF_VERDICT = {"pass": Status.OK, "fail": Status.FINDING, "not-run": Status.INCONCLUSIVE}


class Check(Row):
    target: str
    name: str
    verdict: Literal["pass", "fail", "not-run"]
    cases: int | None = None
    planned: int | None = None
    """More than `cases` when the budget or a failure cut the check short."""
    detail: str | None = None
    seed: int | None = None

    @property
    def status(self) -> Status:
        return _STATUS_OF_VERDICT[self.verdict]
