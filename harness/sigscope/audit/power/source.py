"""Traces from the emulator, in batches. harness/runner/modes/power is the other end."""

import functools
import itertools
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sigscope.audit.policy import Policy
from sigscope.audit.power import writes
from sigscope.audit.power.public_choices import PatternedCase, pattern_numbers
from sigscope.audit.probes import secret_probe
from sigscope.builders.compiler import Compiler
from sigscope.host import paths
from sigscope.model.case import Case
from sigscope.platforms import wire
from sigscope.platforms.emulator.listing import ThumbInstruction, thumb_listing
from sigscope.platforms.platform import Channel, Event, Load, Platform, named

FIXED_SECRETS = 4
"""One would not do: a word of it has the mean weight of random words one time in seven."""
GROUPS = FIXED_SECRETS + 2
"""Of traces: one for each fixed secret, and then the two halves of the random class."""
CYCLE = np.array([*range(GROUPS), GROUPS - 2, GROUPS - 1])
"""The groups of consecutive traces, before they are shuffled. Half are random."""

_WINDOW_SAMPLES = 8 << 20
_BATCH_BYTES = 1 << 27
_MOST_IN_BATCH = 4096
_POINT = np.dtype([("address", "u4"), ("instruction", "u4"), ("place", "u4")])

Samples = NDArray[np.uint8]
"""A row for each trace."""
Secrets = NDArray[np.uint64]
"""A row for each: its seed, and its pattern. That is 0 for none, or else one more than the value
of every byte of the secret arguments."""
_ZEROS = 1


class PathsPart(Exception):
    """Two traces left an instruction by different ways."""

    def __init__(self, address: int, instruction: int, *, repeats: bool) -> None:
        self.address, self.instruction = address, instruction
        self.repeats = repeats
        """Each went the same way when it was made again."""


@dataclass(frozen=True)
class TraceBatch:
    samples: Samples
    """Good until the next batch is asked for."""
    groups: NDArray[np.int64]
    """Of each row, ascending."""

    def by_group(self) -> Iterator[tuple[int, Samples]]:
        edges = np.searchsorted(self.groups, range(GROUPS + 1))
        for group, (start, end) in enumerate(itertools.pairwise(edges)):
            if end > start:
                yield group, self.samples[start:end]


image_listing = functools.lru_cache(1)(thumb_listing)


@functools.lru_cache(1)
def _table(image: Path, compiler: Compiler) -> bytes:
    return writes.table(image_listing(image, compiler))


@contextmanager
def power_runner(
    policy: Policy, platform: Platform, case: Case, **arguments: object
) -> Iterator[Channel]:
    artifact, interface = policy.artifact, policy.artifact.interface
    coins = (name for name, buffer in interface.buffers.items() if buffer.fill == "coins")
    if isinstance(case, PatternedCase) and case.pattern:
        arguments["pattern"] = ",".join(map(str, pattern_numbers(case.pattern)))
    probe = secret_probe("power", policy, case, masks=wire.set_of(interface, coins), **arguments)
    with platform.run(probe, [Load(artifact, case)], policy.options.run.limits) as channel:
        channel.send(_table(artifact.path, artifact.plan.compiler))
        yield channel


class TraceLayout:
    """What the samples are, in one window of an operation's instructions."""

    def __init__(self, policy: Policy, case: Case, first_instruction: int) -> None:
        self.policy, self.case, self.models = policy, case, policy.options.power.leakage
        self.first_instruction = first_instruction
        self.events: list[Event] = []
        """From the reference call on."""

    @property
    def listing(self) -> dict[int, ThumbInstruction]:
        return image_listing(self.policy.artifact.path, self.policy.artifact.plan.compiler)

    @property
    def runner_arguments(self) -> dict[str, int]:
        return {
            "first": self.first_instruction,
            "points": _WINDOW_SAMPLES // len(self.models),
            "public_result": int(self.case.operation.has_public_result),
            **dict.fromkeys(self.models, 1),
        }

    def await_event(self, channel: Channel, kind: str) -> Event:
        while (event := next(channel.events))["event"] not in (kind, "parted"):
            self.events.append(event)
        if event["event"] == "parted":
            raise PathsPart(event["address"], event["after"] - 1, repeats=bool(event["repeats"]))
        return event

    @functools.cached_property
    def points(self) -> NDArray[np.void]:
        """A trace has a sample for each, and for each model: first all of one, then the other."""
        return np.frombuffer(named(self.events, "points")[0]["data"], _POINT)

    @property
    def width(self) -> int:
        return len(self.points) * len(self.models)


class TraceSource(TraceLayout, ExitStack):
    """Use in a `with` block, and start() first. Each `stream` has secrets and masks of its own."""

    def __init__(self, policy: Policy, case: Case, first_instruction: int, stream: int) -> None:
        TraceLayout.__init__(self, policy, case, first_instruction)
        ExitStack.__init__(self)
        self._random = np.random.default_rng([case.seed, first_instruction, stream])
        self.fixed = self.random_secrets(FIXED_SECRETS)
        """The last two are often the most telling: the one that the public values were made with,
        which alone finds a ciphertext or a tag valid, and zero."""
        self.fixed[-2, 0], self.fixed[-1, 1] = case.seed, _ZEROS

    def start(self, platform: Platform) -> None:
        file = self.enter_context(
            tempfile.NamedTemporaryFile(prefix="traces-", dir=paths.cache_dir())  # noqa: SIM115
        )
        file.truncate(_BATCH_BYTES)
        self._shared = np.memmap(file.name, np.uint8, "r").view(np.ndarray)
        runner = power_runner(
            self.policy, platform, self.case, samples=file.name, **self.runner_arguments
        )
        self._channel = self.enter_context(runner)
        self._ready = self.await_event(self._channel, "ready")

    @property
    def end_instruction(self) -> int:
        return int(self._ready["end"])

    @property
    def total_instructions(self) -> int:
        return int(self._ready["total"])

    @property
    def masks_are_coins(self) -> bool:
        """A public output changed with the bytes under SIGSCOPE_MASKS."""
        return bool(self._ready["masks_are_coins"])

    @property
    def most_in_batch(self) -> int:
        return min(_MOST_IN_BATCH, _BATCH_BYTES // max(self.width, 1))

    def _seeds(self, count: int) -> NDArray[np.uint64]:
        return self._random.integers(2**64, size=count, dtype=np.uint64)

    def random_secrets(self, count: int) -> Secrets:
        return np.column_stack((self._seeds(count), np.zeros(count, np.uint64)))

    def trace(self, secrets: Secrets, *, with_masks: bool = True) -> Samples:
        """Of one batch at most, and good until the next. Without masks, every trace has the same
        ones. Zeros could hang a target's own loop."""
        count = len(secrets)
        orders = np.zeros((count, 4), np.uint64)
        orders[:, 0] = np.arange(count)
        orders[:, [1, 3]] = secrets
        orders[:, 2] = self._seeds(count) if with_masks else 0
        # Shuffled, so that nothing which one call leaves to the next can tell the groups apart.
        self._channel.send(np.uint64(count).tobytes() + self._random.permutation(orders).tobytes())
        self.await_event(self._channel, "traced")
        return self._shared[: count * self.width].reshape(count, self.width)

    def batches(self, first: int, end: int, *, with_masks: bool = True) -> Iterator[TraceBatch]:
        for start in range(first, end, self.most_in_batch):
            numbers = np.arange(start, min(start + self.most_in_batch, end))
            groups = np.sort(CYCLE[numbers % len(CYCLE)])
            secrets, is_fixed = self.random_secrets(len(groups)), groups < FIXED_SECRETS
            secrets[is_fixed] = self.fixed[groups[is_fixed]]
            yield TraceBatch(self.trace(secrets, with_masks=with_masks), groups)

    def fixed_batches(self, secrets: Secrets, first: int, end: int) -> Iterator[TraceBatch]:
        """With no random class: each group has one of these secrets."""
        for start in range(first, end, self.most_in_batch):
            groups = np.sort(np.arange(start, min(start + self.most_in_batch, end)) % GROUPS)
            yield TraceBatch(self.trace(secrets[groups]), groups)
