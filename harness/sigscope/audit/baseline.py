"""--baseline: the findings of an earlier audit, which fail no later one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePath

from sigscope.audit.evidence import Evidence
from sigscope.model.anchors import bare_text
from sigscope.model.results.audit import Audit, Finding

_Key = tuple[str, str, str]
"""The target, the engine and the operation."""


def _identity(finding: Finding) -> tuple[object, ...]:
    """It outlasts edits elsewhere, so it has no line number, offset or folder."""
    # "part of the secret key, on the stack, 80 bytes deep"
    what = (finding.detail or "").split(", ")[:2] if finding.kind == "residue" else []
    return (
        finding.kind,
        finding.function,
        PurePath(finding.file or "").name,
        bare_text(finding.text or ""),
        *what,
        finding.early_exit,
    )


def _ways(findings: Iterable[Finding]) -> Counter[tuple[object, ...]]:
    """A copy of a known line, or another way to reach it, is a new finding.

    So is one that took forcing and now does not. Any other counts as a forced one too.
    """
    return Counter(
        (_identity(each), path, is_forced)
        for each in findings
        for path in each.paths or [""]
        for is_forced in {True, each.forced}
    )


class Baseline:
    def __init__(self, rows: Iterable[Audit]) -> None:
        self._allowed: dict[_Key, Counter[tuple[object, ...]]] = defaultdict(Counter)
        self._findings: dict[_Key, dict[tuple[object, ...], Finding]] = defaultdict(dict)
        for row in rows:
            key = (row.target, row.engine, row.op)
            findings = [*(row.findings if row.verdict == "leak" else ()), *row.known]
            self._findings[key] |= {_identity(each): each for each in findings}
            self._allowed[key] |= _ways(findings)

    def set_apart(self, key: _Key, evidence: Evidence) -> None:
        """Moves the findings that it has to `known`."""
        new = _ways(evidence.findings) - self._allowed[key]
        findings, evidence.findings = evidence.findings, []
        for each in findings:
            is_known = not _ways([each]) & new
            (evidence.known if is_known else evidence.findings).append(each)

    def gone(self, key: _Key, parts: Iterable[Evidence]) -> list[Finding]:
        """Those that no back end has any more."""
        present = {_identity(each) for part in parts for each in part.known + part.findings}
        return [each for identity, each in self._findings[key].items() if identity not in present]
