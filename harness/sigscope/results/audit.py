"""The rows of `audits`."""

from typing import Literal

from sigscope.results.base import Entry, Op, Row

Verdict = Literal["pass", "leak", "inconclusive", "error"]


class Finding(Entry):
    kind: Literal["branch", "address", "division", "timing", "residue"]
    file: str | None = None
    line: int | None = None


class Audit(Row):
    target: str
    op: Op
    engine: str
    verdict: Verdict
    reason: str | None = None
    """Why the verdict is inconclusive, or what the error was."""
    findings: list[Finding] = []
