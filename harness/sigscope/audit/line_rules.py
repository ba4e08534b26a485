"""Which findings the `allow_line` rules cover. A rule hides no more than it says."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from sigscope.audit.evidence import Evidence
from sigscope.builders import early_exits
from sigscope.builders.compile import preprocess
from sigscope.builders.locations import line_text
from sigscope.builders.plan import BuildPlan
from sigscope.host.store import digest
from sigscope.model.anchors import bare_text, fits, same_text
from sigscope.model.results.audit import Finding, Frame
from sigscope.targets.finding import ASSEMBLY_SUFFIXES
from sigscope.targets.manifest.audit import AllowLine

_NO_CALLER = "sigscope"
_Call = tuple[str, str]
"""Its name and its place."""
_Path = frozenset[_Call]
"""The calls that lead to a line."""


def _call(frame: Frame) -> _Call:
    text = line_text(frame.file, frame.line)
    name = f"{frame.function}: {text}" if text else frame.function or frame.place
    return name, f"{frame.place}:{frame.column}"


def _path_of(finding: Finding) -> _Path:
    return frozenset(map(_call, finding.stack)) or frozenset({(_NO_CALLER, "")})


def _telling_calls(findings: Iterable[Finding]) -> dict[_Path, _Call]:
    """For each path, the call that the fewest others have, and of those the innermost."""
    paths = {_path_of(each): each for each in findings}
    shared = Counter(call for path in paths for call in path)
    return {
        path: min(map(_call, finding.stack), key=shared.__getitem__, default=(_NO_CALLER, ""))
        for path, finding in paths.items()
    }


def _path_digest(finding: Finding) -> str:
    calls = ((each.function, line_text(each.file, each.line)) for each in finding.stack)
    return digest(*((function, bare_text(text or "")) for function, text in calls))[:12]


def _names(caller: str, name: str) -> bool:
    (function, _, text), (its, _, line) = caller.partition(": "), name.partition(": ")
    return fits(its, function.strip()) and (not text or same_text(line, text))


def _calls_named(caller: str, findings: Iterable[Finding]) -> set[_Call]:
    return {call for each in findings for call in _path_of(each) if _names(caller, call[0])}


def is_at(rule: AllowLine, finding: Finding) -> bool:
    parts = Path(finding.file).absolute().parts if finding.file else ()
    ending = PurePosixPath(rule.file or "").parts
    if finding.kind not in rule.kinds or (ending and parts[-len(ending) :] != ending):
        return False
    if rule.only_if_forced and not finding.forced:
        return False
    if rule.function and not fits(finding.function or "", rule.function):
        return False
    if rule.place:
        return finding.place == rule.place
    if rule.text:
        return same_text(finding.text or "", rule.text)
    return bool(rule.line and rule.line <= (finding.line or 0) <= (rule.last_line or rule.line))


def _lacks_early_exit(rule: AllowLine, finding: Finding) -> bool:
    return bool(finding.early_exit) and not rule.early_exit


def _objection(rule: AllowLine, finding: Finding, at_rule: Sequence[Finding]) -> str | None:
    if _lacks_early_exit(rule, finding):
        return f"{finding.early_exit} shows where it stops, and its rule lacks `early_exit`"
    lines = {each.place for each in at_rule}
    if rule.text and len(lines) > rule.count:
        return (
            f"{len(lines)} lines of the function have this text, and its rule covers {rule.count}"
        )
    if not rule.callers:
        paths = {_path_of(each) for each in at_rule}
        return f"it has {len(paths)} callers, and its rule names none" if len(paths) > 1 else None
    objection = "its rule does not name this caller"
    for caller in rule.callers:
        for name, _ in _calls_named(caller, [finding]):
            if ": " not in caller:
                return None
            copies = len(_calls_named(name, at_rule))
            if copies <= (entries := sum(_names(each, name) for each in rule.callers)):
                return None
            objection = f"{copies} calls have its caller's text, and its rule names {entries}"
    return objection


def note_early_exits(plan: BuildPlan, parts: Iterable[Evidence]) -> None:
    branches = [each for part in parts for each in part.sightings if each.kind == "branch"]
    files = {Path(at.file).name for each in branches for at in (each, *each.stack) if at.file}
    units = (
        unit
        for unit in plan.units
        if unit.source.name in files and unit.source.suffix not in ASSEMBLY_SUFFIXES
    )
    codes = (preprocess(plan.compiler, unit, marks_lines=True) for unit in units)
    places = [(Path(each.file or "").name, each.line or 0) for each in branches]
    expanded = early_exits.expansions(codes, places)
    for each, place in zip(branches, places, strict=True):
        text = each.text or ""
        hidden = (early_exits.in_expansion(text, code) for code in expanded[place])
        called = next(filter(None, hidden), None) if expanded[place] else early_exits.on_line(text)
        each.early_exit = called or each.early_exit


def sift(parts: Sequence[Evidence]) -> None:
    """Moves to `findings` the sightings that no rule covers, and notes which rules fired.

    The parts are all the operations of one back end, since a second caller may be in another.
    """
    at_rule: dict[str, list[Finding]] = defaultdict(list)
    at_place: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for part in parts:
        for finding in part.sightings:
            at_place[finding.kind, finding.place].append(finding)
            for name, rule in part.line_rules.items():
                at_rule[name] += [finding] if is_at(rule, finding) else []
    calls = {key: _telling_calls(findings) for key, findings in at_place.items()}
    exits = {
        key: each.early_exit for key, some in at_place.items() for each in some if each.early_exit
    }
    for part in parts:
        kept: dict[tuple[object, ...], Finding] = {}
        paths: dict[tuple[object, ...], dict[_Path, str]] = defaultdict(dict)
        fired: set[str] = set()
        for finding in part.sightings:
            rules = {name: rule for name, rule in part.line_rules.items() if is_at(rule, finding)}
            objections = [_objection(rule, finding, at_rule[name]) for name, rule in rules.items()]
            fired.update(rules)
            key, path = (finding.kind, finding.place), _path_of(finding)
            if not all(objections):
                continue
            call = calls[key][path][0] if rules or not finding.place else None
            # Calls with the same text each need an entry, whichever path they tell apart.
            names = {call} if call else {each for each, _ in calls[key].values()}
            named = {one for each in calls[key] for one in each if one[0] in names}
            update: dict[str, object] = {"callers": sorted(each for each, _ in named)}
            update["early_exit"] = exits.get(key)
            if rules:
                lacks_callers = not any(_lacks_early_exit(each, finding) for each in rules.values())
                update |= {"detail": objections[0], "uncovered_by_rule": lacks_callers}
            kept.setdefault((*key, call), finding.model_copy(update=update))
            paths[*key, call][path] = _path_digest(finding)
        for shown, finding in kept.items():
            finding.paths = sorted(paths[shown].values())
        part.findings += sorted(
            kept.values(), key=lambda each: (each.file or "", each.line or 0, each.place)
        )
        part.sightings = []
        for each in part.declassifications:
            each.fired |= each.rule in fired
