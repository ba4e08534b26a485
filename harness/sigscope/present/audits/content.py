"""What every report says, whatever its format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from sigscope.model.results.audit import (
    Audit,
    Declassification,
    Finding,
    FindingKind,
    Frame,
    Verdict,
    Witness,
)
from sigscope.model.units import some

TITLE_OF_KIND: dict[FindingKind, str] = {
    "branch": "a branch depends on a secret",
    "address": "an address depends on a secret",
    "division": "a division has a secret operand",
    "float": "floating-point arithmetic has a secret operand",
    "timing": "the running time depends on a secret",
    "residue": "a secret stays in memory",
    "power": "simulated power depends on a secret",
}
WORST_FIRST: tuple[Verdict, ...] = ("leak", "error", "inconclusive", "pass", "unsettled")
_MAX_NAMED_ROWS = 6
_MAX_QUOTED_CHARACTERS = 200


def worst_verdict(rows: Iterable[Audit]) -> Verdict:
    return min((row.verdict for row in rows), key=WORST_FIRST.index, default="inconclusive")


def check_name(row: Audit) -> str:
    cell = f" ({row.cell.compiler} {row.cell.level})" if row.cell else ""
    return f"{row.engine} {row.op}{cell}"


def named(rows: Sequence[Audit]) -> str:
    """Which checks something was seen in."""
    checks: dict[str, dict[str, None]] = {}
    for row in rows[:_MAX_NAMED_ROWS]:
        checks.setdefault(row.target, {})[check_name(row)] = None
    more = f"; and {len(rows) - _MAX_NAMED_ROWS} more" if len(rows) > _MAX_NAMED_ROWS else ""
    return "; ".join(f"{target}: {', '.join(names)}" for target, names in checks.items()) + more


@dataclass
class SeenFinding:
    """One finding, and all the rows that have it."""

    finding: Finding
    rows: list[Audit] = field(default_factory=list)

    @property
    def is_certain(self) -> bool:
        return any(row.verdict == "leak" for row in self.rows)


def message(finding: Finding) -> str:
    function = f" in {finding.function}" if finding.function and finding.file else ""
    case = f", {finding.case}" if finding.case else ""
    detail = f": {finding.detail}" if finding.detail else ""
    return TITLE_OF_KIND[finding.kind] + function + case + detail


def _caller(frame: Frame) -> str:
    return f"{frame.function} at {frame.place}" if frame.function and frame.file else frame.place


def _witnessed(witness: Witness) -> str:
    if witness.rival:
        return f"witness: the first secret and {witness.rival} differ here"
    doubt = "some runs had parted before" if witness.parted else "it may be rare, or no leak"
    return f"no witness: found no two secrets that differ here, of {witness.secrets:,}; {doubt}"


def _quoted(line: str) -> str:
    return line if len(line) <= _MAX_QUOTED_CHARACTERS else f"{line[:_MAX_QUOTED_CHARACTERS]}…"


def finding_lines(finding: Finding) -> list[str]:
    return [
        f"{finding.place}: {message(finding)}" if finding.place else message(finding),
        *([f"    {_quoted(finding.text)}"] if finding.text else []),
        *(f"    from {_caller(frame)}" for frame in finding.stack),
        *([f"    secret: {'; '.join(finding.origins)}"] if finding.origins else []),
        *([f"    {_witnessed(finding.witness)}"] if finding.witness else []),
        *([f"    replay: {finding.replay}"] if finding.replay else []),
    ]


def grouped_findings(rows: Iterable[Audit], *, known: bool = False) -> list[SeenFinding]:
    """Or else those that the baseline has."""
    groups: dict[tuple[object, ...], SeenFinding] = {}
    for row in rows:
        for finding in row.known if known else row.findings:
            placeless = (
                None
                if finding.place
                else (
                    row.target,
                    row.op,
                    finding.detail,
                    *(each.function for each in finding.stack),
                )
            )
            # A line that has a rule is shown once for each caller that the rule does not cover.
            caller = finding.callers[0] if finding.uncovered_by_rule else None
            key = (finding.kind, finding.place, placeless, caller)
            groups.setdefault(key, SeenFinding(finding)).rows.append(row)
    return list(groups.values())


@dataclass
class Remark:
    """A note, or the reason for a verdict, and all the rows that have it."""

    kind: Verdict | Literal["note"]
    text: str
    rows: list[Audit] = field(default_factory=list)

    @property
    def labelled(self) -> str:
        return f"{self.kind}: {self.text}"


def remarks(rows: Iterable[Audit]) -> list[Remark]:
    groups: dict[tuple[str, str], Remark] = {}
    for row in rows:
        reasons = [Remark(row.verdict, row.reason)] if row.reason else []
        gone = (f"gone since the baseline: {finding_lines(each)[0]}" for each in row.gone)
        for each in (*reasons, *(Remark("note", note) for note in (*row.notes, *gone))):
            groups.setdefault((each.kind, each.text), each).rows.append(row)
    return list(groups.values())


def trusted(rows: Iterable[Audit]) -> list[tuple[Declassification, list[str]]]:
    """Each declassification that was used, with its targets."""
    groups: dict[tuple[str, str], tuple[Declassification, list[str]]] = {}
    for row in rows:
        for each in row.declassifications:
            if each.fired:
                _, targets = groups.setdefault((each.what, each.reason), (each, []))
                if row.target not in targets:
                    targets.append(row.target)
    return list(groups.values())


def some_of(names: Sequence[str]) -> str:
    return some(names, most=3 if len(names) <= 3 else 1)
