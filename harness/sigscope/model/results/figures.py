"""The parts of a benchmark that stand beside its counter's own figures."""

from pydantic import NonNegativeFloat, NonNegativeInt

from sigscope.model.results.base import Stored

TOLERATED_EXCESS = 0.02
"""A time is unsound if calls on a shared core added more than this share to its mean."""


class Figures(Stored):
    """Samples of one unit and their summary. Intervals are 95%."""

    median: NonNegativeFloat
    mean: NonNegativeFloat
    q1: float | None = None
    q3: float | None = None
    p95: float | None = None
    median_low: float | None = None
    median_high: float | None = None
    mean_low: float | None = None
    mean_high: float | None = None
    samples: list[NonNegativeInt] = []
    batches: list[NonNegativeInt] = []
    """How many of the samples, in order, each process took."""


class Disturbances(Stored):
    """How many samples the rest of the machine got in the way of."""

    retaken: NonNegativeInt = 0
    """Calls that were interrupted or shared their core, and were made again with the same seed."""
    corrected: NonNegativeInt = 0
    """Calls that lost the CPU for a while. Their estimated cycles come from CPU time."""
    shared_core: NonNegativeInt = 0
    """Calls that a busy SMT sibling slowed, and that could not be made again without one."""
    shared_core_excess: NonNegativeFloat = 0
    """The share by which those calls raised the mean over that of the others, beyond chance."""
    unsteady_clock: NonNegativeInt = 0
    """Calls whose clock probes, before and after, disagreed."""
    unchecked: bool = False
    """SIGSCOPE_ASSUME_CORE=quiet was set, so the figure was accepted whatever these say."""


class KernelWork(Stored):
    """What one call asks of the kernel, on average. None is what was not observed."""

    page_faults: NonNegativeFloat | None = None
    system_calls: NonNegativeFloat | None = None
    asked_bytes: NonNegativeFloat | None = None
    """That its system calls ask to read, write, draw or map."""
    asked_sleep_ns: NonNegativeFloat | None = None
    """Its sleeps, and the timeouts that ran out."""
    system_ns: NonNegativeFloat | None = None
    """The CPU time of its system calls."""
    quickest_ns: NonNegativeFloat | None = None
    """Beside instructions: its quickest native call, for where system calls were not observed."""
    waits: NonNegativeFloat | None = None
    """How often it slept, with none of its threads at work."""
    waited_ns: NonNegativeFloat | None = None
    """How long it slept or waited. On a busy machine this can read high."""
    share: NonNegativeFloat | None = None
    """Of the call's CPU time, where hardware cycles leave the kernel out."""


class Lengths(Stored):
    """Of an output whose length the call sets, without the message, over all measured calls."""

    least: NonNegativeInt
    mean: NonNegativeFloat
    most: NonNegativeInt
