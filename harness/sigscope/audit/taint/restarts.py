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


def _as_first(outcome: Outcome, *, loads_keys: bool) -> Trial:
    limit = patience_for(outcome.instructions)
    return replace(outcome.trial.only(0), restarts=True, loads_keys=loads_keys, limit=limit)


def batches(
    outcomes: Sequence[Outcome], events: Sequence[Event], work: float, *, is_scheme: bool
) -> Iterator[list[Trial]]:
    """`events` must grow as each batch is run."""
    for loads_keys in (False, True):
        before = len(named(events, "restarted"))
        yield [replace(_as_first(outcomes[0], loads_keys=loads_keys), explores=True)]
        if not (restarted := named(events, "restarted")[before:]):
            return
        # No length or alignment is forced, so odd inputs are tried as first calls too.
        odd, left = [], work * restarted[0]["is_special"]
        for outcome in outcomes:
            if outcome.trial.family not in ("usual", "sequence") and left > 0:
                odd.append(_as_first(outcome, loads_keys=loads_keys))
                left -= restarted[0]["instructions"] + outcome.instructions + _OVERHEAD
        yield odd
        if not (is_scheme and restarted[0]["leaves_state"]):
            return


def words_for(trial: Trial) -> str | None:
    """For the case of a finding that no forced side led to."""
    if trial.loads_keys:
        return "in a process that has made no key itself"
    return "in the first call of a process" if trial.restarts else None


def have_failed(trials: Sequence[Trial], events: Sequence[Event]) -> bool:
    return sum(each.restarts for each in trials) > len(named(events, "restarted"))
