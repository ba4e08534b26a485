"""An audit's verdicts, and what it took on trust, as tables."""

from collections.abc import Sequence

from sigscope.model.results.audit import Audit
from sigscope.model.results.file import Results
from sigscope.present import builds, cells
from sigscope.present.audits import content
from sigscope.present.document import Table, TableCell

COLUMNS = ("target", "back end", "engine", "operation", "verdict", "tried")


def _of_words(
    name: str, header: Sequence[str], rows: Sequence[Sequence[TableCell]], notes: Sequence[str] = ()
) -> Table:
    return Table(name, "", header, rows, notes, left_columns=len(header))


def _title(results: Results, row: Audit) -> str:
    return builds.title_with_options(row.target, results.build_of(row))


def _tried(row: Audit) -> str:
    """What a pass of the power engine claims takes sentences, which the coverage has."""
    if not (detail := row.power):
        return row.summary or ""
    if row.verdict != "pass":
        return f"{detail.traces:,} traces, t = {max(detail.t, detail.second_order_t or 0):,.1f}"
    inputs = max(detail.swept, detail.retests + 1)
    return f"{detail.traces:,} traces" + f", {inputs:,} inputs" * (inputs > 1)


def verdict_table(results: Results, columns: Sequence[str] = COLUMNS) -> Table:
    """`columns` may give another order."""
    rows, notes = [], []
    for row in (row for row in results.audits if not row.cell):
        words = (_title(results, row), row.backend or "", row.engine, row.op)
        all_cells: list[TableCell] = [*words, cells.verdict(row.verdict), _tried(row)]
        rows.append([all_cells[COLUMNS.index(column)] for column in columns])
        if phrases := builds.usage_phrases(results.build_of(row)):
            notes.append(f"{row.target}: {', '.join(phrases)}")
    return _of_words("verdicts", columns, rows, list(dict.fromkeys(notes)))


def matrix_table(results: Results) -> Table:
    """Each cell has the worst verdict of the target's operations."""
    grid: dict[tuple[str, str], dict[str, list[Audit]]] = {}
    for row in results.audits:
        if row.cell:
            line = grid.setdefault((_title(results, row), row.cell.compiler), {})
            line.setdefault(row.cell.level, []).append(row)
    levels = sorted({level for line in grid.values() for level in line}, key=lambda x: (len(x), x))
    lines: list[list[TableCell]] = []
    for (target, compiler), line in grid.items():
        backends = {row.backend for rows in line.values() for row in rows if row.backend}
        verdicts = (
            cells.verdict(content.worst_verdict(line[level])) if level in line else "not run"
            for level in levels
        )
        lines.append([target, ", ".join(sorted(backends)), compiler, *verdicts])
    return _of_words("matrix", ["target", "back end", "compiler", *levels], lines)


def trust_table(rows: Sequence[Audit]) -> Table:
    lines = [
        [each.what, each.reason, each.source, content.some_of(targets)]
        for each, targets in content.trusted(rows)
    ]
    return _of_words("trusted", ["what", "why", "source", "targets"], lines)
