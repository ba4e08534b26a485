"""The rows of `audits`."""

from typing import Literal, Self

from pydantic import model_validator

from sigscope.model.results.audit_power import PowerDetail
from sigscope.model.results.audit_timing import TimingDetail
from sigscope.model.results.audit_trace import TraceDetail
from sigscope.model.results.base import Row, Stored

Verdict = Literal["pass", "leak", "inconclusive", "error", "unsettled"]
"""A timing run of the default audit is unsettled if it only lacked samples or quiet."""
LineKind = Literal["branch", "address", "division", "float"]
FindingKind = Literal[LineKind, "timing", "residue", "power"]
AT_BRANCH = " the branch at "
"""In a gap of coverage, before its place."""


class Frame(Stored):
    """A place in code. Without debugging information it has only a symbol and an offset."""

    function: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    """Of a call, if its line may have others."""
    offset: int | None = None
    """From the start of `function`, or of the library if no symbol covers it."""

    @property
    def place(self) -> str:
        if self.file:
            return f"{self.file}:{self.line}" if self.line else self.file
        return (self.function or "") + ("" if self.offset is None else f"+{self.offset:#x}")


class Witness(Stored):
    """The search for two secrets whose runs differ at a finding."""

    secrets: int
    """How many were tried."""
    rival: str | None = None
    """The one that differs from the first. None if none does."""
    parted: bool = False
    """Some runs could not be compared to their end, so they may have escaped it."""


class Finding(Frame):
    kind: FindingKind
    text: str | None = None
    """The source line."""
    detail: str | None = None
    case: str | None = None
    """Such as "with an invalid ciphertext", unless valid input shows it too."""
    forced: bool = False
    """It was seen on a side of a branch that no input took."""
    early_exit: str | None = None
    """A routine such as memcmp that the line calls, or a macro, which shows where it stops."""
    stack: list[Frame] = []
    """The callers, innermost first."""
    callers: list[str] = []
    """The calls that a rule would have to name, to cover each way that the line is reached."""
    paths: list[str] = []
    """A digest of each chain of calls that leads here, which outlasts edits to other lines."""
    uncovered_by_rule: bool = False
    """The line has a rule, which does not cover these callers."""
    origins: list[str] = []
    """Where the secret came from."""
    witness: Witness | None = None
    replay: str | None = None
    """The command that shows it again."""


class Declassification(Stored):
    """Something that the audit took on trust."""

    source: Literal["manifest", "mark", "automatic"]
    what: str
    reason: str
    rule: str | None = None
    """Identifies a manifest's rule across rows and files."""
    fired: bool = True
    inlined: bool = False
    """The compiler inlined or reshaped the rule's function, so some calls escape the rule."""


class AuditCoverage(Stored):
    """What taint or power examined of one operation, on one back end."""

    binary: str
    """The start of a digest of the files that hold the target's code."""
    searched: int
    """Calls that the search for paths made."""
    tracked: int
    """Calls for taint, and public values for power."""
    instructions: int
    """That were tracked, or in one power trace."""
    message_bytes: tuple[int, int] | None = None
    """The shortest and the longest."""
    apis: list[str] = []
    """Those of a scheme that were tracked, if more than one."""
    reached_bytes: int
    unreached_bytes: int
    """Of the code that the reached code could jump to or call."""
    unreached: list[Frame] = []
    forced: list[Frame] = []
    """Branches that the tracker sent the way that no input took, to examine what lies there."""
    gaps: list[str] = []
    """What else went unexamined."""


class Cell(Stored):
    """A place in the grid of --matrix."""

    compiler: str
    level: str


class Audit(Row):
    """The verdict of one engine on one operation."""

    target: str
    engine: str
    op: str
    verdict: Verdict
    reason: str | None = None
    """Why the verdict is inconclusive, or what the error was."""
    summary: str | None = None
    """A few words on how much was tried."""
    notes: list[str] = []
    """Limits of this verdict."""
    backend: str | None = None
    """The back end that was audited."""
    findings: list[Finding] = []
    known: list[Finding] = []
    """The findings that --baseline has too."""
    gone: list[Finding] = []
    """Those of the baseline that are there no more."""
    coverage: AuditCoverage | None = None
    declassifications: list[Declassification] = []
    timing: TimingDetail | None = None
    trace: TraceDetail | None = None
    power: PowerDetail | None = None
    cell: Cell | None = None
    seconds: float | None = None
    """That the engine took over all the target's operations."""
    finished: bool | None = None
    """Whether the operation ran to its end, so that each rule had its chance to fire."""

    @model_validator(mode="after")
    def _knows_if_it_finished(self) -> Self:
        # The first release wrote a summary just when it had.
        if self.finished is None:
            self.finished = bool(self.summary)
        return self
