"""Public values that chance never brings: the code's constants, and messages of other lengths."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence

from sigscope.audit.policy import Policy
from sigscope.audit.power.public_choices import MOST_PATTERN_WORDS, Pattern
from sigscope.audit.power.scout import Scouting
from sigscope.audit.power.source import image_listing
from sigscope.builders.artifact import Artifact
from sigscope.model.case import Case
from sigscope.model.interface import MESSAGE
from sigscope.platforms.emulator.tally import first_own_address

_WORD = 0xFFFFFFFF
# Past any hash's block, empty, and then round the sizes of words and blocks.
_LENGTHS = (301, 0, 1, 2, 3, 4, 15, 16, 64, 136, 168)
_LONGEST_MESSAGE = 4100
_RANDOM_ONE_IN = 4
"""Of the words of a mixture."""


def constants_of(artifact: Artifact, scouting: Scouting, addresses: Iterable[int]) -> list[int]:
    """Of the target's own instructions at these addresses: operands, and what they always write."""
    first = first_own_address(artifact.path)
    listing = image_listing(artifact.path, artifact.plan.compiler)
    own = {each for each in addresses if each >= first and each in listing}
    operands = (listing[each].operands for each in sorted(own))
    return [
        *(int(n) for each in operands if "[" not in each for n in re.findall(r"#(-?\d+)\b", each)),
        *(value for address, value in scouting.constants if address in own),
    ]


def _words_like(constant: int) -> Iterator[int]:
    """A compiler may test for a constant by adding its negative."""
    yield from (constant & _WORD, -constant & _WORD)
    if 0xFF < constant <= 0xFFFF:
        yield constant * 0x10001


def special_words(constants: Iterable[int]) -> list[int]:
    words = [0, _WORD, 1, *(word for each in constants for word in _words_like(each))]
    return list(dict.fromkeys(words))


def public_word_count(artifact: Artifact, case: Case) -> int:
    """Of the public inputs that are random bytes of the harness's."""
    names = {name for each in case.operations for name in each.inputs}
    buffers = (artifact.interface.buffers[name] for name in names)
    extents = artifact.extents(case.message_bytes)
    drawn = (each for each in buffers if each.fill == "drawn" and not each.secret)
    return sum(-(-each.capacity(extents) // 4) for each in drawn)


def mixtures(words: Sequence[int], places: int, count: int, seed: int) -> list[Pattern]:
    """At most `count`. Their lengths vary, so that no two places always have the same word."""
    chance = random.Random(seed)

    def mixture() -> Pattern:
        is_short = places <= MOST_PATTERN_WORDS
        length = places if is_short else MOST_PATTERN_WORDS - chance.randrange(4)
        return tuple(
            chance.choice(words) if chance.randrange(_RANDOM_ONE_IN) else None
            for _ in range(length)
        )

    return list(dict.fromkeys(mixture() for _ in range(count if words else 0)))


def has_message(artifact: Artifact, case: Case) -> bool:
    return any(MESSAGE in artifact.interface.buffers[name].size for name in case.operation.inputs)


def other_lengths(policy: Policy, case: Case, constants: Iterable[int]) -> list[int]:
    """Of the message, the most telling first."""
    if not has_message(policy.artifact, case):
        return []
    shortest, longest = policy.rules.message_lengths(_LONGEST_MESSAGE)
    compared = (each + step for each in sorted(constants) for step in (0, 1))
    lengths = (min(max(each, shortest), longest) for each in _LENGTHS)
    return [
        each
        for each in dict.fromkeys([*lengths, *compared])
        if shortest <= each <= longest and each != case.message_bytes
    ]
