"""What a target keeps from call to call, as harness/runner/trials/kept_state.h sees it."""

from collections.abc import Sequence
from itertools import pairwise

from sigscope.platforms.platform import Event, named

_STRETCHES = 4


def has_none(events: Sequence[Event]) -> bool:
    """Then no call bears on a later one. It takes a scout to say so."""
    scouted = named(events, "scouted")
    return bool(scouted) and not any(each["holds_secret"] or each["changes"] for each in scouted)


def has_secret(events: Sequence[Event]) -> bool:
    """After some call, or on some forced side."""
    return bool(named(events, "keeps_secret"))


def changes(events: Sequence[Event]) -> bool:
    return any(each["changes"] for each in named(events, "scouted"))


def checkpoints(calls: int) -> list[int]:
    """The calls of a sequence after which its kept secrets are counted."""
    return [1 + (calls - 1) * each // _STRETCHES for each in range(_STRETCHES + 1)]


def secret_bytes(events: Sequence[Event]) -> list[int]:
    """At each checkpoint."""
    return [each["secret_bytes"] for each in named(events, "kept")]


def piles_up(counts: Sequence[int]) -> bool:
    """As in a queue that is not yet full, so that nothing has come out at its other end."""
    return len(counts) > _STRETCHES and all(early < late for early, late in pairwise(counts))
