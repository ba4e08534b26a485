"""The public values at which an operation is tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sigscope.model.case import Case, Damage

MOST_PATTERN_WORDS = 8

Pattern = tuple[int | None, ...]
"""Words that repeat throughout the public inputs. None keeps the random word of its place."""


@dataclass(frozen=True)
class PatternedCase(Case):
    pattern: Pattern = ()


@dataclass(frozen=True)
class PublicChoice:
    """harness/runner/modes/power/public_inputs.h is the other end."""

    seed: int
    pattern: Pattern = ()
    message_bytes: int | None = None
    """If it is not the first test's."""
    damage: Damage | None = None

    @property
    def shape(self) -> tuple[int | None, str | None]:
        """One runner takes the choices of one shape."""
        return self.message_bytes, self.damage

    @property
    def is_random(self) -> bool:
        return self == PublicChoice(self.seed)

    @property
    def in_words(self) -> str:
        """What is special about it."""
        if self.damage:
            return "an invalid input" + " with one bit flipped" * (self.damage == "flip")
        if self.message_bytes is not None:
            return f"--message-bytes {self.message_bytes}"
        words = ", ".join("random" if each is None else f"{each:#x}" for each in self.pattern)
        if len(self.pattern) == 1:
            return f"the word {words} throughout its public inputs"
        if self.pattern:
            return f"the words {words} in turn in its public inputs"
        return f"the public values of --seed {self.seed}"

    def case(self, first: Case) -> PatternedCase:
        length = first.message_bytes if self.message_bytes is None else self.message_bytes
        case = PatternedCase(**vars(first), pattern=self.pattern)
        return replace(case, seed=self.seed, message_bytes=length, damage=self.damage)


def pattern_numbers(pattern: Pattern) -> list[int]:
    return [0 if each is None else each + 1 for each in pattern]


def encoded(choices: Sequence[PublicChoice]) -> bytes:
    rows = np.zeros((len(choices), 2 + MOST_PATTERN_WORDS), np.uint64)
    for row, each in zip(rows, choices, strict=True):
        row[: 2 + len(each.pattern)] = each.seed, len(each.pattern), *pattern_numbers(each.pattern)
    return np.uint32(len(rows)).tobytes() + rows.tobytes()
