"""Runs trials under a platform's tracker. harness/runner/trials is the other end."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Literal

from sigscope.audit.control import control_for
from sigscope.audit.engine import CannotSee
from sigscope.audit.policy import Policy
from sigscope.audit.probes import followed_probe, prepare
from sigscope.audit.taint.code import Stretch, stretches_of
from sigscope.audit.taint.features import Hiding, disguise_arguments
from sigscope.audit.trials import NO_MORE_TRIALS, Trial
from sigscope.builders.elf import glue_addresses
from sigscope.builders.locations import finding_at
from sigscope.model.case import Case
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.platform import Event, Load, Platform, Probe

# How much longer than on the bare platform a call may take, with room to spare.
_SEARCH_SLOWDOWN, _TRACKING_SLOWDOWN = 10, 300
# The shadow is as large as the memory that it describes.
_MEMORY_FACTOR = 3
# Less than a pipe holds, so that sending never waits for a runner that waits to be read.
_BATCH_BYTES = 1 << 15

Role = Literal["own", "preparation", "other api", "after one", "after all", "verifier"]
"""Why an operation's audit has a setting. schedule.py gives each its place and its work."""


class Refusal(CannotSee):
    """The tracker met something that it cannot follow."""

    def __init__(self, why: str, place: str) -> None:
        super().__init__(
            f"the target {why}{f', at {place}' if place else ''}. Taint cannot follow that."
        )
        self.is_runaway = why == "does not return"


@dataclass(frozen=True)
class Setting:
    """All that a process needs, besides its trials."""

    policy: Policy
    platform: Platform
    case: Case
    longest: int
    """Of the messages."""
    number: int = 0
    """Its place among those of an operation."""
    hiding: Hiding = ()
    whole_work: float = 0
    """Of its back end's search, of which it may get only a share."""
    following: int = 0
    """The instructions of known code that the forced sides of a call share."""
    for_rounds: int = 0
    """Those that the tries of late rounds of loops share."""
    to_the_end: int = 0
    """Those of a side that has left a state for the audited call."""
    varying: tuple[int, ...] = ()
    """The keys of the operands that the search saw vary: see runner/trials/compared.h."""
    role: Role = "own"

    @property
    def searches_preparation(self) -> bool:
        """For paths on which it leaves another state: see runner/trials/driver.c."""
        return self.role == "preparation"

    @property
    def load(self) -> Load:
        return Load(self.policy.artifact, replace(self.case, message_bytes=self.longest))

    def probe(self, mode: str, **arguments: object) -> Probe:
        disguise = disguise_arguments(self.hiding)
        return followed_probe(mode, self.policy, self.load.case, disguise=disguise, **arguments)

    @property
    def prepares_a_state(self) -> bool:
        """In a context or in static memory, where only the tracker says which bits are secret."""
        artifact = self.policy.artifact
        has_context = any(each.is_context for each in artifact.interface.buffers.values())
        return bool(artifact.plan.recipe.preparation) and (has_context or artifact.may_keep_state)

    @property
    def restarts(self) -> bool:
        """Whether set-up, or a first call, could leave anything for the next call."""
        return self.policy.artifact.may_keep_state and not self.searches_preparation

    def tracker_probe(self, *, tracks: bool, **arguments: object) -> Probe:
        glue = glue_addresses(self.policy.artifact.path)
        arguments |= {
            "glue": f"{glue.start},{glue.stop}",
            "following": self.following,
            "for_rounds": self.for_rounds,
            "to_the_end": self.to_the_end * self.policy.artifact.may_keep_state,
            "varies": list(self.varying),
            "judges_preparation": int(self.prepares_a_state),
            "searches_preparation": int(self.searches_preparation),
            "restarts": int(tracks and self.restarts and bool(self.following)),
        }
        if tracks and self.restarts and self.policy.artifact.interface.namespace:
            arguments["seeks_kept_secret"] = 1
        probe = self.probe("track", track=int(tracks), **arguments)
        return replace(probe, parts=(*probe.parts, "trials", "shadow"))


@dataclass
class Outcome:
    trial: Trial
    instructions: int = 0
    leading_up: int = 0
    """Those of the instructions that came before the audited calls."""
    unfed: int = 0
    """The steps that got no secret, as bits."""
    reached: dict[int, list[Stretch]] = field(default_factory=dict)
    """For the first time in this process, by the number of the call."""
    comparisons: bytes = b""
    varying: list[int] = field(default_factory=list)


class Tracker(ExitStack):
    """One process. Use in a `with` block. It raises Refusal, and TargetFault."""

    def __init__(
        self, setting: Setting, *, tracks: bool, control: bool = False, **arguments: object
    ) -> None:
        super().__init__()
        self.events: list[Event] = []
        """All that no Outcome holds. Each has the count of the trials before it, as "trial"."""
        self.space = AddressSpace([])
        self._interface, self._finished_trials = setting.policy.artifact.interface, 0
        probe = setting.tracker_probe(tracks=tracks, **arguments)
        prepare(setting.platform, probe)
        loads = [setting.load]
        loads += [control_for(setting.policy.artifact, setting.case)] if control else []
        given = setting.policy.options.run.limits
        seconds = given.call_seconds * (_TRACKING_SLOWDOWN if tracks else _SEARCH_SLOWDOWN)
        limits = replace(given, call_seconds=seconds, memory_mib=given.memory_mib * _MEMORY_FACTOR)
        self._channel = self.enter_context(setting.platform.run(probe, loads, limits))
        self._objects: list[Event] = []
        self._stream = self._filtered()

    def _filtered(self) -> Iterator[Event]:
        for event in self._channel.events:
            if event["event"] == "object":
                self._objects.append(event)
                continue
            if self._objects:
                self.space, self._objects = AddressSpace(self._objects), []
            if event["event"] == "refused":
                [frames] = self.space.frames([event["stack"]])
                raise Refusal(event["why"], finding_at("branch", frames).place)
            yield event | {"trial": self._finished_trials}

    def _outcome(self, trial: Trial) -> Outcome:
        outcome = Outcome(trial)
        call: int | None = 0
        for event in self._stream:
            if event["event"] == "ran":
                self._finished_trials += 1
                counts = {name: event[name] for name in ("instructions", "leading_up", "unfed")}
                return replace(outcome, **counts)
            if event["event"] == "news":
                call = event["call"]
            elif event["event"] == "reached":
                if call is not None:
                    outcome.reached.setdefault(call, []).extend(
                        stretches_of(event["data"], self.space)
                    )
            elif event["event"] == "compared":
                outcome.comparisons = event["data"]
            elif event["event"] == "varies":
                outcome.varying.append(event["key"])
            else:
                self.events.append(event)
        raise CannotSee("the tracker ended early.")

    def run(self, trials: Sequence[Trial]) -> Iterator[Outcome]:
        waiting: list[Trial] = []
        sent_bytes = 0
        for trial in trials:
            request = trial.encoded(self._interface)
            if sent_bytes + len(request) > _BATCH_BYTES:
                yield from map(self._outcome, waiting)
                waiting, sent_bytes = [], 0
            self._channel.send(request)
            waiting.append(trial)
            sent_bytes += len(request)
        yield from map(self._outcome, waiting)

    def finish(self) -> None:
        """Adds the runner's last words to `events`, and then "control" and the control's."""
        self._channel.send(NO_MORE_TRIALS)
        self.events += self._stream
