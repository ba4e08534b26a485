"""What a verdict covers, in a few plain lines for each target."""

from collections.abc import Iterable, Iterator, Sequence

from sigscope.model.results.audit import AT_BRANCH, Audit, AuditCoverage
from sigscope.model.results.audit_power import PowerDetail
from sigscope.model.results.file import Results
from sigscope.model.units import some
from sigscope.present.audits import content
from sigscope.present.document import Listing, ListItem

_MOST_NAMED_FUNCTIONS = 4
_BEYOND_TAINT = "speculation, power and faults"
_BEYOND_POWER = (
    "a leak that needs a secret or public value unlike those tested; what the model leaves out"
)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(words: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(words))


def _binary(results: Results, rows: Sequence[Audit]) -> str:
    binaries = {row.coverage.binary: row for row in rows if row.coverage}
    digest, first = next(iter(binaries.items()))
    build = results.build_of(first)
    maker = f", built by {build.cc}" if build.cc and build.isa != "prebuilt" else ""
    others = f", and {len(binaries) - 1} more of the matrix" if len(binaries) > 1 else ""
    backends = _listed(row.backend for row in rows if row.backend and row.coverage)
    apis = _listed(api for row in rows if row.coverage for api in row.coverage.apis)
    return f"Binary: {digest} as {backends}{maker}{others}.{apis and f' APIs: {apis}.'}"


def _share(parts: Sequence[AuditCoverage]) -> str:
    reached = sum(each.reached_bytes for each in parts)
    # Rounded down, so that 100% means all.
    return f"{100 * reached // max(reached + sum(each.unreached_bytes for each in parts), 1)}%"


def _reached(rows: Sequence[Audit]) -> str:
    by_op: dict[str, list[AuditCoverage]] = {}
    for row in rows:
        by_op.setdefault(row.op, []).extend([row.coverage] if row.coverage else [])
    parts = [each for of_op in by_op.values() for each in of_op]
    shares = ", ".join(f"{_share(of_op)} in {op}" for op, of_op in by_op.items() if of_op)
    lengths = [length for each in parts for length in each.message_bytes or ()]
    span = " to ".join(dict.fromkeys(f"{pick(lengths, default=0):,}" for pick in (min, max)))
    messages = f", with messages of {span} bytes" if lengths else ""
    searched = _counted(sum(each.searched for each in parts), "input")
    places = some((at.place for each in parts for at in each.forced), most=1)
    forced = places and f" No input took one side of the branch at {places}, so taint forced it."
    return f"Code reached, of what could be called: {shares}, by {searched}{messages}.{forced}"


def _tested(op: str, detail: PowerDetail) -> str:
    secrets = _counted(detail.fixed_secrets, "fixed secret")
    if detail.searched_secrets:
        secrets += f", after a search of {detail.searched_secrets:,} for a large leak"
    if not detail.retests:
        return f"Tested in {op}: {secrets}."
    search = f", after a search of {detail.retest_search:,} if it reached new code"
    return (
        f"Tested in {op}: {detail.retests + 1} public values. The first had {secrets}. Each "
        f"other had {detail.retest_secrets} or more{search * bool(detail.retest_search)}."
    )


def _trust(rows: Sequence[Audit]) -> str:
    trusted = [each.source for each, _ in content.trusted(rows)]
    nouns = {"manifest": "rule", "mark": "mark", "automatic": "automatic declassification"}
    counts = [
        _counted(trusted.count(source), noun) for source, noun in nouns.items() if source in trusted
    ]
    known = len(content.grouped_findings(rows, known=True))
    counts += [f"{_counted(known, 'finding')} of the baseline"] if known else []
    return f"Taken on trust: {', '.join(counts) or 'nothing'}."


def _unexamined(rows: Sequence[Audit], beyond: str) -> Iterator[str]:
    parts = [row.coverage for row in rows if row.coverage]
    if functions := [at.function or at.place for each in parts for at in each.unreached]:
        yield f"code that never ran, in {some(functions, _MOST_NAMED_FUNCTIONS)}"
    places: dict[str, list[str]] = {}
    for words, at, place in (gap.partition(AT_BRANCH) for each in parts for gap in each.gaps):
        places.setdefault(words + at, []).append(place)
    yield from (words + some(each, most=1) for words, each in places.items())
    tracked = [row.backend for row in rows if row.coverage and row.backend and not row.cell]
    for engine in dict.fromkeys(row.engine for row in rows if row.engine != "taint"):
        ran = {row.backend for row in rows if row.engine == engine}
        if ran & set(tracked) and (others := _listed(each for each in tracked if each not in ran)):
            yield f"{engine} on {others}"
    if unsettled := _listed(row.op for row in rows if row.verdict == "unsettled"):
        yield f"the measured time of {unsettled}, for lack of samples or quiet"
    yield beyond


def coverage_lists(results: Results) -> list[Listing]:
    """Power has a list of its own, since it reaches other code and claims other things."""
    groups: dict[tuple[str, bool], list[Audit]] = {}
    for row in results.audits:
        groups.setdefault((row.target, row.engine == "power"), []).append(row)
    lists = []
    for (target, is_power), rows in groups.items():
        if any(row.coverage for row in rows):
            audit, beyond = ("power audit", _BEYOND_POWER) if is_power else ("audit", _BEYOND_TAINT)
            unexamined = f"Not examined: {'; '.join(_unexamined(rows, beyond))}."
            tested = dict.fromkeys(
                _tested(row.op, row.power) for row in rows if row.coverage and row.power
            )
            passed = dict.fromkeys(
                f"Passed in {row.op}: {row.summary}."
                for row in rows
                if row.power and row.verdict == "pass"
            )
            lines = (
                _binary(results, rows),
                _reached(rows),
                *tested,
                *passed,
                _trust(rows),
                unexamined,
            )
            lists.append(
                Listing(f"What the {audit} of {target} covered:", list(map(ListItem, lines)))
            )
    return lists


def unreached_items(rows: Sequence[Audit]) -> list[ListItem]:
    """One for each function, with its lines."""
    lines: dict[tuple[str, str, str], set[int]] = {}
    for row in rows:
        for at in row.coverage.unreached if row.coverage and not row.cell else ():
            whose = f"{row.target} {'power ' * (row.engine == 'power')}{row.op}"
            key = (whose, at.function or "", at.file or "")
            lines.setdefault(key, set()).update([at.line] if at.line else [])
    return [
        ListItem(
            f"{function}, {file}:{', '.join(map(str, sorted(numbers)))}" if numbers else function,
            whose,
        )
        for (whose, function, file), numbers in lines.items()
    ]
