"""One target during one pass: its warm-up, its turns and its retakes."""

import itertools
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sigscope.builders.artifact import Artifact
from sigscope.measure.memory import SoloRun
from sigscope.measure.samples import (
    Samples,
    clock_jumped,
    net_samples,
    took_a_shorter_path,
    was_interrupted_briefly,
)
from sigscope.measure.siblings import SiblingWatch
from sigscope.measure.worker import Turn, Worker
from sigscope.model.errors import SigscopeError
from sigscope.model.options import RunOptions
from sigscope.platforms.counters import Counter
from sigscope.platforms.platform import Event, named

# A turn holds each round's buffers at once. Beside buffers this large, the key's cost is nothing.
_HUGE_BUFFER_BYTES = 64 << 20

# One rehearsal does not teach the branch predictors all that the briefest calls need.
_BRIEF_ROUND_SECONDS, _BRIEF_REHEARSALS = 1e-3, 8
# In a longer round, first-touch page faults and cold caches are lost in the noise.
_WARMED_ROUND_SECONDS = 0.5
# The runner touches the stack beforehand, so code with no other memory is there much sooner.
_WARMED_STACK_ROUND_SECONDS, _LITTLE_MEMORY_BYTES = 0.02, 1 << 14
_MOST_WARM_UP_SECONDS, _MOST_WARM_UP_TURNS = 0.1, 12
_PAGE_FAULT_NS, _SETTLED_SHARE = 1000, 0.005

# Retakes may add this share to a target's time, or this many seconds if that is more.
_RETAKEN_SHARE, _LEAST_RETAKE_SECONDS, _MOST_RETAKES = 1.0, 0.01, 4


@dataclass
class Readings:
    """What one counter saw of one target: for each process, its samples by operation."""

    batches: list[dict[str, Samples]] = field(default_factory=list)
    backend: str | None = None
    advanced: set[int] = field(default_factory=set)
    """The counter's events that moved at all, in warm-up and empty calls too."""

    def of(self, op: str) -> list[Samples]:
        return [batch[op] for batch in self.batches]

    def counts(self, op: str, event: int = 0) -> list[list[int]]:
        return [each.counts[event] for each in self.of(op)]


@dataclass(eq=False)
class Contestant:
    """A target that passed its trial."""

    artifact: Artifact
    options: RunOptions
    trial: SoloRun
    runs: int
    failure: SigscopeError | None = None
    recorded: Readings = field(default_factory=Readings)
    """Beside a PMU's instructions: the recorder's readings, which show the system calls."""


def _needs_warm_up(contestant: Contestant) -> bool:
    trial = contestant.trial
    memory = max(trial.heap_bytes.values()) + trial.one_time_heap_bytes
    is_on_stack = memory + contestant.artifact.static_bytes < _LITTLE_MEMORY_BYTES
    return sum(trial.seconds.values()) < (
        _WARMED_STACK_ROUND_SECONDS if is_on_stack else _WARMED_ROUND_SECONDS
    )


def _has_settled(samples: Sequence[Event]) -> bool:
    return all(
        each["page_faults"] * _PAGE_FAULT_NS <= each["cpu_ns"] * _SETTLED_SHARE for each in samples
    )


class Player:
    """A contestant during one pass."""

    def __init__(
        self,
        contestant: Contestant,
        worker: Worker,
        seeds: range,
        rehearsed: int,
        siblings: SiblingWatch,
    ) -> None:
        self.contestant, self.worker, self.seeds_left = contestant, worker, seeds
        self.seconds_spent, self.rounds_made = 0.0, 0
        self._rehearsed, self._siblings = rehearsed, siblings
        is_brief = rehearsed and contestant.trial.round_seconds < _BRIEF_ROUND_SECONDS
        self._rehearsals = _BRIEF_REHEARSALS if is_brief else 1
        self._samples: dict[int, dict[int, Event]] = defaultdict(dict)
        """By step and seed."""
        self._unused: list[Event] = []
        self._spare_seeds = map(random.Random(seeds.start).getrandbits, itertools.repeat(63))
        """For rounds that are not measured."""
        interface = contestant.artifact.interface
        extents = contestant.artifact.extents(contestant.options.message_bytes)
        largest = max((each.capacity(extents) for each in interface.buffers.values()), default=0)
        self._is_huge = largest > _HUGE_BUFFER_BYTES

    def _play(self, seeds: Sequence[int]) -> list[Event]:
        if self._is_huge:
            return [sample for seed in seeds for sample in self.worker.play(Turn([seed]))]
        # A round alone needs another key between its steps.
        steps = self._rehearsed if seeds[1:] else len(self.contestant.artifact.interface.operations)
        rehearsals = list(itertools.islice(self._spare_seeds, self._rehearsals))
        samples = self.worker.play(Turn(seeds, rehearsals, steps))
        self._siblings.learn(samples)
        # A sibling comes and goes between probes, so one sighting puts the whole turn in doubt.
        if any(map(self._siblings.was_shared, samples)):
            for sample in samples:
                sample["in_doubt"] = True
        return samples

    def warm_up(self, *, exact: bool) -> None:
        """Until the heap has settled. Exact counts must repeat, so there time decides nothing.

        Elsewhere it is CPU time, so that a busy machine does not cut the warm-up short.
        """
        if not exact and not _needs_warm_up(self.contestant):
            return
        seconds_left, quiet_turns = _MOST_WARM_UP_SECONDS, 0
        for _ in range(_MOST_WARM_UP_TURNS):
            samples = self._play([next(self._spare_seeds), next(self._spare_seeds)])
            self._unused += samples
            quiet_turns = quiet_turns + 1 if _has_settled(samples) else 0
            seconds_left -= sum(each["cpu_ns"] for each in samples) / 1e9
            if exact or quiet_turns == 2 or seconds_left < 0:
                return

    def take_turn(self, rounds: int) -> int:
        """Returns how many rounds it made, which is one more if only that one would be left."""
        rounds += len(self.seeds_left) == rounds + 1
        seeds, self.seeds_left = self.seeds_left[:rounds], self.seeds_left[rounds:]
        self._siblings.await_idle(self.worker.probe)
        started = time.monotonic()
        for sample in self._play(seeds):
            self._samples[sample["step"]][sample["seed"]] = sample
        self.seconds_spent += time.monotonic() - started
        self.rounds_made += len(seeds)
        return len(seeds)

    def _kept(self) -> list[Event]:
        return [sample for by_seed in self._samples.values() for sample in by_seed.values()]

    def retakes(self) -> Iterator[bool]:
        """Makes disturbed calls again, with the same seed, and pauses after each turn."""

        def harm(sample: Event) -> int:
            is_hit = self._siblings.was_shared(sample) or was_interrupted_briefly(sample)
            return 3 if clock_jumped(sample) else 2 if is_hit else "in_doubt" in sample

        def replaces(retake: Event, first: Event) -> bool:
            is_slowed = self._siblings.was_shared(first) or "in_doubt" in first
            is_fair = is_slowed or clock_jumped(first) or not took_a_shorter_path(retake, first)
            return is_fair and harm(retake) < harm(first)

        seconds_left = max(self.seconds_spent * _RETAKEN_SHARE, _LEAST_RETAKE_SECONDS)
        for _ in range(_MOST_RETAKES):
            worst_first = sorted(filter(harm, self._kept()), key=harm, reverse=True)
            due = list(dict.fromkeys(each["seed"] for each in worst_first))
            for first in range(0, len(due), 2):
                seeds = due[first : first + 2]
                needed = 2 * self.contestant.trial.round_seconds
                is_overtime = seconds_left < needed
                if is_overtime and not self._siblings.is_worth(needed, self._kept()):
                    return
                self._siblings.await_idle(self.worker.probe)
                started = time.monotonic()
                for sample in self._play(seeds):
                    own = self._samples[sample["step"]]
                    if replaces(sample, own[sample["seed"]]):
                        own[sample["seed"]] = sample | {"retaken": True}
                seconds = time.monotonic() - started
                seconds_left -= seconds
                self._siblings.spend(seconds * is_overtime)
                yield True

    def add_to(self, readings: Readings, counter: Counter) -> None:
        self.worker.finish()
        empties, batch = named(self.worker.events, "empty"), {}
        for step, by_seed in self._samples.items():
            samples, own_empties = list(by_seed.values()), [e for e in empties if e["step"] == step]
            net = net_samples(samples, own_empties, by_ticks=counter.source == "tsc")
            net.was_shared = list(map(self._siblings.was_shared, samples))
            batch[self.contestant.artifact.interface.operations[step].name] = net
        readings.batches.append(batch)
        readings.backend = self.worker.backend
        for sample in (*empties, *self._unused, *self._kept()):
            readings.advanced |= {index for index, count in enumerate(sample["counts"]) if count}
