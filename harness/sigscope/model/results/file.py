"""The result file. docs/results.md describes it, and docs/results.schema.json is made from it."""

from typing import Self

from pydantic import NonNegativeFloat, NonNegativeInt

from sigscope.model import interfaces, units
from sigscope.model.interface import DeclaredSize, Interface, Sizes
from sigscope.model.results.audit import Audit
from sigscope.model.results.base import Row, Stored
from sigscope.model.results.breakdown import Breakdown
from sigscope.model.results.check import Check
from sigscope.model.results.comparison import Comparison
from sigscope.model.results.estimate import Estimate
from sigscope.model.results.figures import (
    TOLERATED_EXCESS,
    Disturbances,
    Figures,
    KernelWork,
    Lengths,
)

FORMAT = 1

# Every other kind of failure is the target's own.
_VERDICT_OF_FAILURE = {
    "build": "error",
    "tool": "error",
    "missing": "inconclusive",
    "disturbed": "inconclusive",
}


class Machine(Stored):
    """None means that the machine does not say."""

    cpu: str
    cpu_id: str | None = None
    """Vendor, family, model and stepping, which a virtual machine's `cpu` often hides."""
    features: list[str] = []
    libc: str | None = None
    environment: dict[str, str] = {}
    """The variables that were set, of those that steer the C library and OpenSSL."""
    architecture: str | None = None
    cores: int | None = None
    kernel: str | None = None
    system: str | None = None
    hypervisor: str | None = None
    turbo: bool | None = None
    governor: str | None = None
    smt: bool | None = None
    core_type: str | None = None
    """The PMU of the pinned core, where cores differ."""
    warnings: list[str] = []


class Build(Stored):
    target: str | None = None
    interface: str = interfaces.DEFAULT
    """signature, kem or function."""
    call: str | None = None
    """Of a function: its name and arguments."""
    context: str | None = None
    """The context string that every call was given."""
    setup: str | None = None
    """The function that ran once, before all else."""
    cc: str | None = None
    flags: list[str] = []
    """Those inside CC first."""
    file_flags: dict[str, list[str]] = {}
    """What single files got besides, by the file's name."""
    extensions: list[str] = []
    """The instruction sets that `flags` let the compiler use."""
    defines: list[str] = []
    isa: str | None = None
    """The back end that ran."""
    options: list[str] = []
    pk_bytes: NonNegativeInt | None = None
    sk_bytes: NonNegativeInt | None = None
    sig_bytes: NonNegativeInt | None = None
    """The declared, greatest size."""
    ct_bytes: NonNegativeInt | None = None
    ss_bytes: NonNegativeInt | None = None
    code_bytes: NonNegativeInt | None = None
    revision: str | None = None
    """Of the target's sources."""
    committed: str | None = None
    """When that revision was, in UTC."""
    scanned: dict[str, str] = {}
    """What a scan gave this build: its revision, cc, cflags, message-bytes or a define."""
    main_file: str | None = None
    """Its manifest, or else one of its sources: where to show a finding that has no line."""
    builtin: bool = False
    scheme: str | None = None
    variant: str | None = None
    rank: int | None = None
    """Each variant of a scheme adds an optimisation to the one of next lower rank."""
    parameters: dict[str, int] = {}
    off_table: bool = False
    label: str | None = None
    warnings: list[str] = []

    def with_sizes(self, interface: Interface, sizes: Sizes) -> Self:
        return self.model_copy(update={size.key: sizes[size.name] for size in interface.sizes})

    @property
    def sizes(self) -> dict[DeclaredSize, int | None]:
        """Those of its interface, in order."""
        known = interfaces.schemes().get(self.interface)
        return {size: getattr(self, size.key, None) for size in (known.sizes if known else ())}


class Shard(Stored):
    """Part `index` of `count`, from 1. All the parts of one job have the same `job`."""

    index: int
    count: int
    job: str
    parts: dict[str, str] = {}
    """Digests of what `job` is made of: the code, the compiler and the options."""


class Run(Stored):
    """One command."""

    command: list[str] = []
    started: str | None = None
    version: str | None = None
    revision: str | None = None
    """Of sigscope's own sources."""
    machine: str | None = None
    seed: int | None = None
    pinned_cpu: int | None = None
    message_bytes: int | None = None
    shard: Shard | None = None
    stand_ins: dict[str, str] = {}
    """For `tables`: the target that ran in place of a built-in one, by the id of that one."""
    partial: bool = False
    """The command was stopped, or is still at work, so some of its rows are missing."""
    warnings: list[str] = []


class EventCount(Stored):
    """An event of --events, for each call. What could not be counted is None, with a reason."""

    mean: float | None = None
    median: float | None = None
    samples: list[int] = []
    reason: str | None = None


class ModelError(Stored):
    """How far a model was from figures of real devices, as shares of those figures."""

    median: NonNegativeFloat
    worst: NonNegativeFloat
    figures: NonNegativeInt

    @property
    def in_words(self) -> str:
        return (
            f"Against {self.figures} figures from real boards, its error is {self.median:.1%} at "
            f"the median and {self.worst:.1%} at worst."
        )


class Benchmark(Figures, Row):
    """Figures are in the unit of `counter`, less the cost of an empty call."""

    target: str
    op: str
    counter: str
    """cycles, modelled-cycles, instructions, or tsc for time-stamp ticks."""
    counter_source: str | None = None
    """perf, tsc, recorder or callgrind; or the name of an emulator or of a model."""
    estimated_cycles: Figures | None = None
    """Beside ticks: core cycles, from a probe of the core's clock around each call."""
    disturbances: Disturbances | None = None
    kernel: KernelWork | None = None
    string_bytes: float | None = None
    """Beside instructions: the mean bytes that each `rep`, which counts once, went through."""
    median_ns: float | None = None
    """None where the code ran under a tool, so that time means nothing."""
    stack_bytes: NonNegativeInt | None = None
    """Of all its threads."""
    heap_bytes: NonNegativeInt | None = None
    static_bytes: NonNegativeInt | None = None
    """The target's writable static data, which all its operations share."""
    one_time_heap_bytes: NonNegativeInt | None = None
    """What the target allocates once and keeps, whichever operation comes first."""
    cut_short: bool = False
    """A budget, and not the user's --runs, set the number of samples."""
    memory_runs: NonNegativeInt | None = None
    """How many calls the stack and heap are the greatest of, if not the measured ones."""
    signature_bytes: NonNegativeInt | None = None
    """Of signing: the longest among the real signatures, each verified."""
    lengths: Lengths | None = None
    events: dict[str, EventCount] = {}
    breakdown: Breakdown | None = None
    stacks: dict[str, NonNegativeFloat] | None = None
    """Instructions in one call, by the functions from the outermost in, joined by semicolons."""
    model_error: ModelError | None = None
    """Of modelled cycles."""
    tables_only: bool = False
    """It was counted or modelled to judge a paper's tables, and is no measurement to plot."""

    @property
    def headline(self) -> Self:
        """The row to show and compare: in estimated cycles where it has them, and else itself.

        `units.unit_of(row.headline.counter)` is its unit. It is a view, and is never stored.
        """
        if self.estimated_cycles is None:
            return self
        figures = {name: getattr(self.estimated_cycles, name) for name in Figures.model_fields}
        return self.model_copy(update=figures | {"counter": units.ESTIMATED_CYCLES})

    @property
    def share_on_shared_core(self) -> float:
        shared = self.disturbances.shared_core if self.disturbances else 0
        return min(1, shared / max(len(self.samples), 1))

    @property
    def is_unchecked(self) -> bool:
        return bool(self.disturbances and self.disturbances.unchecked)

    @property
    def is_unsound(self) -> bool:
        """A busy sibling slowed its median call or its mean. Its memory and sizes still hold."""
        excess = self.disturbances.shared_core_excess if self.disturbances else 0
        is_slowed = self.share_on_shared_core > 1 / 2 or excess > TOLERATED_EXCESS
        return is_slowed and not self.is_unchecked

    @property
    def rounds_of_memory(self) -> int:
        return self.memory_runs or len(self.samples)

    @property
    def is_exact(self) -> bool:
        """Whether the same seed gives the same figure, however busy the machine."""
        return self.counter in units.EXACT_COUNTERS


class Failure(Row):
    """A target that did not build, misbehaved, or is missing from a gate. `seed` reproduces it."""

    target: str
    kind: str
    detail: str
    activity: str | None = None
    seed: int | None = None

    @property
    def verdict(self) -> str:
        return _VERDICT_OF_FAILURE.get(self.kind, "fail")


class Results(Stored):
    format: int = FORMAT
    machines: dict[str, Machine] = {}
    builds: dict[str, Build] = {}
    runs: dict[str, Run] = {}
    benchmarks: list[Benchmark] = []
    comparisons: list[Comparison] = []
    audits: list[Audit] = []
    checks: list[Check] = []
    estimates: list[Estimate] = []
    failures: list[Failure] = []

    def build_of(self, row: Row) -> Build:
        return self.builds.get(row.build or "", Build())

    def message_bytes_of(self, row: Row) -> int | None:
        scanned = self.build_of(row).scanned.get("message-bytes", "")
        return (
            int(scanned)
            if scanned.isdecimal()
            else self.runs.get(row.run or "", Run()).message_bytes
        )

    @property
    def is_empty(self) -> bool:
        figures = self.benchmarks or self.comparisons or self.estimates
        return not (figures or self.audits or self.checks or self.failures)
