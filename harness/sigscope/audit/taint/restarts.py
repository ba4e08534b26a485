"""Trials whose call is the first after a new set-up. harness/runner/trials/restart.h says why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sigscope.audit.taint.search import patience_for
from sigscope.audit.taint.tracker import Outcome
from sigscope.audit.trials import Trial
from sigscope.builders.artifact import Artifact
from sigscope.platforms.platform import Event, named

_FAILED = "the rare paths of its set-up and its first call, as it could not be started again"
_FAILED_WITHOUT_KEY = "a process that has made no key itself, since that crashes"
# To copy the process and put its memory back, in instructions that could have been tracked.
_OVERHEAD = 200_000
_FEWEST_CALLS, _MOST_CALLS = 3, 256
# The C library keeps these values, where no snapshot sees them change.
_HIDES_STATE = frozenset({"pthread_setspecific", "tss_set"})


def _as_first(outcome: Outcome, *, loads_keys: bool) -> Trial:
    limit = patience_for(outcome.instructions)
    return replace(outcome.trial.only(0), restarts=True, loads_keys=loads_keys, limit=limit)


def batches(
    artifact: Artifact, outcomes: Sequence[Outcome], events: Sequence[Event], work: float
) -> Iterator[list[Trial]]:
    """`events` must grow as each batch is run."""
    is_led_up_to = artifact.interface.namespace and outcomes[0].leading_up
    hides_state = not _HIDES_STATE.isdisjoint(artifact.plan.symbols.needed)
    for loads_keys in (False, True):
        before, first = (
            len(named(events, "restarted")),
            _as_first(outcomes[0], loads_keys=loads_keys),
        )
        yield [replace(first, explores=True, calls=1 + loads_keys)]
        if not (restarted := named(events, "restarted")[before:]):
            return
        calls = min(max(int(work / (outcomes[0].instructions + 1)), _FEWEST_CALLS), _MOST_CALLS)
        more = [replace(first, calls=calls)] * loads_keys
        # No length or alignment is forced, so odd inputs are tried as first calls too.
        left = work * restarted[0]["is_special"]
        for outcome in outcomes:
            if outcome.trial.family not in ("usual", "sequence") and left > 0:
                more.append(_as_first(outcome, loads_keys=loads_keys))
                left -= restarted[0]["instructions"] + outcome.instructions + _OVERHEAD
        yield more
        if not (is_led_up_to and (restarted[0]["leaves_state"] or hides_state)):
            return


def words_for(trial: Trial) -> str | None:
    """For the case of a finding that no forced side led to."""
    if trial.loads_keys:
        return "in a process that has made no key itself"
    return "in the first call of a process" if trial.restarts else None


def gaps(trials: Sequence[Trial], events: Sequence[Event]) -> Iterator[str]:
    """`trials` are all those of the process."""
    restarted = {each["trial"] for each in named(events, "restarted")}
    for number, trial in enumerate(trials):
        if trial.restarts and number not in restarted:
            yield _FAILED_WITHOUT_KEY if trial.loads_keys else _FAILED
