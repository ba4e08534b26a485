"""Trials whose call is the first after a new set-up. harness/runner/trials/restart.h says why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from sigscope.audit.taint.search import patience_for
from sigscope.audit.taint.tracker import Outcome
from sigscope.audit.trials import Trial
from sigscope.builders.artifact import Artifact
from sigscope.platforms.platform import Event, named

FAILED = (
    "it cannot be started again, so taint cannot force the rare paths of its set-up and its first "
    "call. If it calls dlopen, load that library in a constructor too. If a constructor starts a "
    "thread, do that in `setup`."
)
FAILED_WITHOUT_KEY = "a process that has made no key itself, since that crashes"
# To copy the process and put its memory back, in instructions that could have been tracked.
_OVERHEAD = 200_000
_FEWEST_CALLS, _MOST_CALLS = 3, 256


def _as_first(outcome: Outcome, *, loads_keys: bool) -> Trial:
    trial = replace(outcome.trial.only(0), limit=patience_for(outcome.instructions))
    return replace(trial, restarts=True, loads_keys=loads_keys, wants_comparisons=False)


def _in_turns(odd: Sequence[Outcome]) -> list[Outcome]:
    """So that no family uses up the work."""
    counts: defaultdict[str, Iterator[int]] = defaultdict(count)
    return sorted(odd, key=lambda each: next(counts[each.trial.family]))


def batches(
    artifact: Artifact,
    first_outcome: Outcome,
    odd: Sequence[Outcome],
    events: Sequence[Event],
    work: float,
) -> Iterator[list[Trial]]:
    """`events` must grow as each batch is run."""
    is_led_up_to = artifact.interface.namespace and first_outcome.leading_up
    for loads_keys in (False, True):
        before, first = (
            len(named(events, "restarted")),
            _as_first(first_outcome, loads_keys=loads_keys),
        )
        yield [replace(first, explores=True, calls=1 + loads_keys)]
        if not (restarted := named(events, "restarted")[before:]):
            return
        calls = min(max(int(work / (first_outcome.instructions + 1)), _FEWEST_CALLS), _MOST_CALLS)
        more = [replace(first, calls=calls)] * loads_keys
        # No length or alignment is forced, so odd inputs are tried as first calls too.
        left = work * restarted[0]["is_special"]
        for outcome in _in_turns(odd):
            if left > 0:
                more.append(_as_first(outcome, loads_keys=loads_keys))
                left -= restarted[0]["instructions"] + outcome.instructions + _OVERHEAD
        yield more
        if not (is_led_up_to and (restarted[0]["leaves_state"] or artifact.may_hide_state)):
            return


def words_for(trial: Trial) -> str | None:
    """For the case of a finding that no forced side led to."""
    if trial.loads_keys:
        return "in a process that has made no key itself"
    return "in the first call of a process" if trial.restarts else None


def failed(trials: Sequence[Trial], events: Sequence[Event]) -> list[Trial]:
    """`trials` are all those of the process."""
    restarted = {each["trial"] for each in named(events, "restarted")}
    return [each for number, each in enumerate(trials) if each.restarts and number not in restarted]
