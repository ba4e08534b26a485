"""What the results say of the code itself, in a line for each kind of row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sigscope.model.results.estimate import Estimate
from sigscope.model.results.file import Build, Results
from sigscope.model.results.merge import missing_shards, what_is_missing
from sigscope.model.units import some, titled
from sigscope.present import cells, checks
from sigscope.present.audits.content import named, worst_verdict
from sigscope.present.audits.standing import AuditStanding
from sigscope.present.document import ChecklistItem, Datum, InlineCommand, ListItem
from sigscope.present.doubts import doubts


def _targets(names: Iterable[str]) -> str:
    count = len(set(names))
    return f"{count} target{'s' * (count != 1)}"


def _constant_time(results: Results) -> ChecklistItem:
    subject, rows = "Constant time", results.audits
    if not rows:
        how = (InlineCommand("sigscope audit"), " checks this.")
        return ChecklistItem(subject, Datum(cells.NOT_MEASURED), how)
    # Checks and failures have lines of their own.
    standing = AuditStanding.of(Results(audits=rows, runs=results.runs))
    engines = ", ".join(dict.fromkeys(row.engine for row in rows))
    detail = f"{standing.headline}, over {_targets(row.target for row in rows)}, with {engines}."
    if (worst := worst_verdict(rows)) != "pass":
        detail += f"\n{worst}: {named([row for row in rows if row.verdict == worst])}."
    return ChecklistItem(subject, cells.verdict(standing.verdict), detail, "audits")


def own_claims(results: Results) -> Iterator[ChecklistItem]:
    yield _constant_time(results)
    if results.checks:
        verdicts = [row.verdict for row in results.checks]
        worst = min(verdicts, key=checks.WORST_FIRST.index)
        checked = _targets(row.target for row in results.checks)
        detail = f"{checks.tally(results.checks)}, over {checked}."
        yield ChecklistItem("Functional checks", cells.verdict(worst), detail, "checks")
    if results.failures:
        detail = f"{_targets(row.target for row in results.failures)} gave no result."
        found = {row.verdict for row in results.failures}
        gravest = next(each for each in ("fail", "error", "inconclusive") if each in found)
        yield ChecklistItem("Failures", cells.verdict(gravest), detail, "checks")
    if doubted := doubts(results.benchmarks):
        verdict = cells.verdict("inconclusive")
        yield ChecklistItem("Times on this machine", verdict, "\n".join(doubted), "benchmarks")
    if gates := [row.verdict for row in results.comparisons if row.verdict]:
        gate = next(each for each in ("fail", "inconclusive", "pass") if each in gates)
        detail = f"{gates.count('pass')} of {len(gates)} comparisons were within their limit."
        yield ChecklistItem("Gates", cells.verdict(gate), detail, "benchmarks")
    if warnings := target_warnings(results):
        warned = (target for target, about in _described(results) if about.warnings)
        detail = f"About {some(warned, 3)}."
        yield ChecklistItem("Warnings", Datum(str(len(warnings)), tone="warn"), detail, "warnings")
    if gaps := what_is_missing(results):
        subject = "Shards" if missing_shards(results) else "Runs"
        yield ChecklistItem(subject, Datum("incomplete", tone="warn"), " ".join(gaps))


def _described(results: Results) -> Iterator[tuple[str, Build | Estimate]]:
    for rows in (results.benchmarks, results.audits, results.checks, results.failures):
        yield from ((row.target, results.build_of(row)) for row in rows)
    yield from ((row.target, row) for row in results.estimates)


def target_warnings(results: Results) -> list[ListItem]:
    titles: dict[str, dict[str, None]] = defaultdict(dict)
    for target, about in _described(results):
        for warning in about.warnings:
            titles[warning][titled(target, about.label)] = None
    return [ListItem(warning, ", ".join(names), tone="warn") for warning, names in titles.items()]
