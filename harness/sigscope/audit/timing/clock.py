"""An operation's budget."""

import time


class Clock:
    def __init__(self, budget: float) -> None:
        self.budget = budget
        self._started = time.monotonic()

    @property
    def spent(self) -> float:
        return time.monotonic() - self._started

    @property
    def left(self) -> float:
        return self.budget - self.spent

    def share(self, share: float) -> float:
        """That share of the budget, or what is left if that is less."""
        return min(share * self.budget, self.left)
