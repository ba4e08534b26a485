"""The time that all the tests of one operation share."""

import time

from sigscope.model.options import RunOptions

_DEFAULT_SECONDS = 180


class Budget:
    def __init__(self, run: RunOptions) -> None:
        self._seconds = run.budget or (None if run.runs else _DEFAULT_SECONDS)
        self._started: float | None = None

    def has_spent(self, part: float = 1) -> bool:
        """The clock starts when it is first asked, so building costs none of the budget."""
        self._started = self._started or time.monotonic()
        return self._seconds is not None and time.monotonic() - self._started > part * self._seconds

    def shortage(self, what: str) -> str:
        return (
            f"in a budget of {self._seconds:g} s {what}. Allow more with --budget, or ask for "
            "a number of traces with --runs alone."
        )
