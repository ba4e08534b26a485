"""Lets several targets take turns, each in its own process, and carries on past one that fails.

The runs are split into passes, and each pass starts new processes. An interruption between two
passes falls alike for every target, and the intervals across them cover drift and memory layout.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from sigscope.host import cpu, notices
from sigscope.measure.player import Contestant, Player, Readings
from sigscope.measure.siblings import SiblingWatch
from sigscope.measure.worker import Worker
from sigscope.model.errors import SigscopeError
from sigscope.model.gate import LEAST_RUNS, RAREST_PATH
from sigscope.platforms.counters import Counter
from sigscope.platforms.platform import Probe, named

# Each takes four descriptors, and a process is often allowed 1,024.
_MOST_WORKERS = 128
# Other processes leave caches and predictors cold. That shows in a call this short...
_SHORT_CALL_SECONDS = 1e-3
# ...so it is rehearsed, and for fairness so are its rivals up to this length.
_REHEARSED_CALL_SECONDS = 20e-3

_MOST_TOUCHED_STACK_BYTES = 64 << 20
# How long to wait for a busy sibling: so many times the work itself, within these bounds.
_PATIENCE, _LEAST_PATIENCE_SECONDS, _MOST_PATIENCE_SECONDS = 5, 5, 12


@dataclass(frozen=True)
class Schedule:
    counter: Counter
    core: int
    passes: int
    seed: int
    budget: float | None
    """Seconds for each target, over all passes."""
    least_runs: int
    """That are made whatever the budget."""


def _rehearsed_steps(contestant: Contestant, rivals: Sequence[Contestant]) -> int:
    """Up to its last step that needs it, since a step needs the outputs of those before."""
    steps = 0
    for number, op in enumerate(contestant.artifact.interface.operations, 1):
        shortest = min(each.trial.seconds.get(op.name, math.inf) for each in rivals)
        own = contestant.trial.seconds[op.name]
        if shortest < _SHORT_CALL_SECONDS and own < _REHEARSED_CALL_SECONDS:
            steps = number
    return steps


def _probe_for(contestant: Contestant, schedule: Schedule) -> Probe:
    probe = schedule.counter.probe(schedule.core)
    depth = min(max(contestant.trial.stack_bytes.values()), _MOST_TOUCHED_STACK_BYTES)
    return replace(probe, arguments={**probe.arguments, "stack_bytes": depth})


@contextmanager
def _blaming(contestant: Contestant) -> Iterator[None]:
    try:
        yield
    except SigscopeError as error:
        contestant.failure = error


def _take_turns(players: list[Player], schedule: Schedule, advance: notices.Advance) -> None:
    chance = random.Random(min((each.seeds_left.start for each in players), default=0))
    budget = (schedule.budget or math.inf) / schedule.passes
    least = RAREST_PATH if schedule.least_runs >= LEAST_RUNS else 0
    least = max(least, math.ceil(schedule.least_runs / schedule.passes))
    while players := [
        each
        for each in players
        if each.seeds_left and not each.contestant.failure
        if each.seconds_spent <= budget or each.rounds_made < least
    ]:
        # Turns of one length would hide a path that every n-th call takes, in the rehearsals.
        rounds = chance.choice((2, 3))
        for player in chance.sample(players, len(players)):
            with _blaming(player.contestant):
                advance(player.take_turn(rounds) * player.contestant.trial.round_seconds)


def _retake(players: list[Player]) -> None:
    """In turns too, so that a sibling has time to fall idle."""
    pending = {each: each.retakes() for each in players}
    while pending := {each: left for each, left in pending.items() if not each.contestant.failure}:
        for player, left in list(pending.items()):
            with _blaming(player.contestant):
                if not next(left, False):
                    del pending[player]


def _run_pass(
    seeds: dict[Contestant, range],
    readings: dict[Contestant, Readings],
    schedule: Schedule,
    siblings: SiblingWatch,
    advance: notices.Advance,
) -> None:
    counter = schedule.counter
    with ExitStack() as stack:
        players = []
        for contestant, own in seeds.items():
            probe = _probe_for(contestant, schedule)
            worker = stack.enter_context(
                Worker(contestant.artifact, counter, probe, contestant.options)
            )
            rehearsed = 0 if counter.is_exact else _rehearsed_steps(contestant, list(seeds))
            with _blaming(contestant):
                worker.start()
                siblings.learn(named(worker.events, "empty"))
                player = Player(contestant, worker, own, rehearsed, siblings)
                player.warm_up(exact=counter.is_exact)
                players.append(player)
        _take_turns(players, schedule, advance)
        if counter.probes_clock:
            _retake(players)
        for player in players:
            with _blaming(player.contestant):
                if not player.contestant.failure:
                    player.add_to(readings[player.contestant], counter)


def _passes_for(runs: int, most: int) -> int:
    """A path that every n-th call takes is met only by a process that makes n calls."""
    return min(most, runs // RAREST_PATH if runs >= LEAST_RUNS else runs)


def interleave(
    readings: dict[Contestant, Readings],
    schedule: Schedule,
    after_pass: Callable[[int, int], None] | None = None,
) -> None:
    """Adds to `readings` the passes that they lack. `after_pass` hears of the progress.

    Round r of pass p has the same seed, and nearly the same moment, for every contestant.
    """
    work = sum(each.runs * each.trial.round_seconds for each in readings)
    enough = [each.runs for each in readings if each.runs >= LEAST_RUNS]
    runs = min(enough, default=max((each.runs for each in readings), default=0))
    passes, seed = _passes_for(runs, schedule.passes), schedule.seed
    schedule = replace(schedule, passes=passes)
    patience = min(max(_PATIENCE * work, _LEAST_PATIENCE_SECONDS), _MOST_PATIENCE_SECONDS)
    siblings = SiblingWatch(0 if cpu.is_assumed_quiet() else patience)
    with notices.progress("measuring", work) as advance:
        for number in range(passes):
            shares = {
                each: each.runs // passes + (number < each.runs % passes) for each in readings
            }
            due = [
                (each, range(seed, seed + share))
                for each, share in shares.items()
                if share and not each.failure and len(readings[each].batches) == number
            ]
            # The process that starts first is given the pages that the last pass freed last.
            random.Random(seed).shuffle(due)
            for first in range(0, len(due), _MOST_WORKERS):
                _run_pass(
                    dict(due[first : first + _MOST_WORKERS]), readings, schedule, siblings, advance
                )
            if due and after_pass:
                after_pass(number + 1, passes)
            seed += max(shares.values())
