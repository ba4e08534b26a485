"""The public values at which an operation is tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sigscope.model.case import Case


@dataclass(frozen=True)
class PatternedCase(Case):
    public_pattern: int = 0


@dataclass(frozen=True)
class PublicChoice:
    """harness/runner/modes/power/public_inputs.h is the other end."""

    seed: int
    word: int | None = None
    """That fills the public inputs, in place of the seed's random bytes."""

    @classmethod
    def after(cls, first: Case, number: int, word: int | None = None) -> Self:
        """Public values are numbered from the first test's."""
        return cls((first.seed + number) % 2**63, word)

    @property
    def pattern(self) -> int:
        return 0 if self.word is None else self.word + 1

    @property
    def in_words(self) -> str:
        if self.word is None:
            return f"with the public values of --seed {self.seed}"
        return f"with the word {self.word:#x} throughout its public inputs"

    def case(self, first: Case) -> PatternedCase:
        return replace(PatternedCase(**vars(first)), seed=self.seed, public_pattern=self.pattern)


def encoded(choices: Sequence[PublicChoice]) -> bytes:
    rows = np.array([(each.seed, each.pattern) for each in choices], np.uint64)
    return np.uint32(len(rows)).tobytes() + rows.tobytes()
