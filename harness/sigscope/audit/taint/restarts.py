"""Trials whose call is the first after a new set-up. harness/runner/trials/restart.h says why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sigscope.audit.taint.search import patience_for
from sigscope.audit.taint.tracker import Outcome
from sigscope.audit.trials import Trial
from sigscope.platforms.platform import Event, named

FAILED = "the rare paths of its set-up and its first call, as it could not be started again"
# To copy the process and put its memory back, in instructions that could have been tracked.
_OVERHEAD = 200_000


def _as_first(outcome: Outcome) -> Trial:
    return replace(outcome.trial.only(0), restarts=True, limit=patience_for(outcome.instructions))


def exploring(first: Outcome) -> Trial:
    return replace(_as_first(first), explores=True)


def others(
    outcomes: Sequence[Outcome], events: Sequence[Event], work: float
) -> Iterator[tuple[int, Trial]]:
    """No length or alignment is forced, so odd inputs are tried as first calls too.

    Each comes with the place of its outcome.
    """
    for restart in (each for each in named(events, "restarted")[:1] if each["changes"]):
        for place, outcome in enumerate(outcomes):
            cost = restart["instructions"] + outcome.instructions + _OVERHEAD
            if outcome.trial.family not in ("usual", "sequence") and work > 0:
                yield place, _as_first(outcome)
                work -= cost


def have_failed(trials: Sequence[Trial], events: Sequence[Event]) -> bool:
    return sum(each.restarts for each in trials) > len(named(events, "restarted"))
