"""Gathers measured builds, as points, into series that can be compared."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sigscope.model.results.file import Results
from sigscope.model.standards import level_group
from sigscope.model.units import OFF_TABLE_LABEL, level_name, some, titled
from sigscope.present.builds import takes_message, usage_phrases
from sigscope.present.doubts import doubts
from sigscope.present.measurements import MeasuredBuild, machine_names, measured_builds
from sigscope.present.selection import EVERYTHING, Selection

COLOURS = 8


class SeriesKey(NamedTuple):
    """What the points of a series have in common."""

    scheme: str
    variant: str | None
    label: str | None
    given_name: str | None
    interface: str
    level: int | None
    counter: str
    machine: str | None
    isa: str | None
    cc: str | None
    options: tuple[str, ...]
    flags: tuple[str, ...]
    message_bytes: int | None
    usage: tuple[str, ...]
    scanned: tuple[tuple[str, str], ...]
    """But for the revision."""

    @property
    def name(self) -> str:
        return self.given_name or "/".join(filter(None, (self.scheme, self.variant)))

    @property
    def code(self) -> tuple[str, str, str]:
        """Whose code it is, whatever it is called and however it was measured."""
        return self.scheme, self.variant or "", self.label or ""


class FigureScope(NamedTuple):
    """What the series of one figure have in common."""

    interface: str
    counter: str | None
    level: int | None
    """1 stands for 2 as well, and 3 for 4."""


@dataclass(frozen=True, eq=False)
class PlotSeries:
    key: SeriesKey
    machine_name: str
    points: list[MeasuredBuild]
    slot: int
    """Picks its colour, which is that of its code in every figure."""
    repeats: int
    """How many further measurements of its builds are not among its points."""

    @property
    def job(self) -> str | None:
        """The run with the most points. Only those are joined by a line."""
        return self.points[0].job

    @property
    def rank(self) -> int:
        return self.points[0].build.rank or 0


def _key(results: Results, point: MeasuredBuild, selection: Selection) -> SeriesKey:
    row, build = point.first_row, point.build
    name, _, variant = point.plain_target.partition("/")
    own_label = (build.label or "").removesuffix(OFF_TABLE_LABEL).removesuffix("; ")
    has_length = takes_message(build) or "message-bytes" in build.scanned
    return SeriesKey(
        build.scheme or name,
        build.variant or variant or None,
        own_label or None,
        selection.name_of(point),
        build.interface,
        selection.level_of(point.target, build),
        row.counter,
        row.machine,
        build.isa,
        build.cc,
        tuple(build.options),
        tuple(build.flags),
        results.message_bytes_of(row) if has_length else None,
        tuple(usage_phrases(build)),
        tuple(item for item in build.scanned.items() if item[0] != "revision"),
    )


def points_by_key(
    results: Results, selection: Selection = EVERYTHING
) -> dict[SeriesKey, list[MeasuredBuild]]:
    """Every measurement, repeated ones included, and those that the selection does not keep."""
    found: dict[SeriesKey, list[MeasuredBuild]] = defaultdict(list)
    for point in measured_builds(results):
        found[_key(results, point, selection)].append(point)
    return found


def _once_each(points: Sequence[MeasuredBuild]) -> list[MeasuredBuild]:
    """A build that several runs measured comes from the fullest run, and the last such."""
    sizes = Counter(point.job for point in points)
    by_job = {job: place for place, job in enumerate(sizes)}
    ordered = sorted(points, key=lambda point: (-sizes[point.job], -by_job[point.job]))
    kept: dict[object, MeasuredBuild] = {}
    for point in ordered:
        kept.setdefault((point.target, point.first_row.build), point)
    return list(kept.values())


def _slots(keys: Iterable[SeriesKey]) -> dict[tuple[str, str, str], int]:
    """A name picks its own colour, and yields only while another has it and some are unused."""
    slots: dict[tuple[str, str, str], int] = {}
    for index, code in enumerate(sorted({key.code for key in keys})):
        first = index - index % COLOURS
        taken = [*slots.values()][first:]
        wish = zlib.crc32(repr(code).encode())
        tries = (first + (wish + step) % COLOURS for step in range(COLOURS))
        slots[code] = next(slot for slot in tries if slot not in taken)
    return slots


def all_series(results: Results, selection: Selection = EVERYTHING) -> list[PlotSeries]:
    """Schemes in the order of the files, and each scheme's best variant first."""
    machines, by_key = machine_names(results), points_by_key(results, selection)
    slots, found = _slots(by_key), []
    for key, points in by_key.items():
        if kept := [point for point in points if selection.keeps(point.target, point.build)]:
            machine, shown = machines.get(key.machine, key.machine), _once_each(kept)
            repeats = len(kept) - len(shown)
            found.append(
                PlotSeries(key, machine or "unknown machine", shown, slots[key.code], repeats)
            )
    places = {name: i for i, name in enumerate(dict.fromkeys(each.key.scheme for each in found))}
    return sorted(found, key=lambda e: (places[e.key.scheme], e.key.label is not None, -e.rank))


def points_of(series: Iterable[PlotSeries]) -> list[MeasuredBuild]:
    return [point for each in series for point in each.points]


def by_scope(
    series: Sequence[PlotSeries], *, any_counter: bool = False
) -> dict[FigureScope, list[PlotSeries]]:
    """The series that may share a figure. One that states no level joins those of every level."""
    alike: dict[tuple[str, str | None], list[PlotSeries]] = defaultdict(list)
    for each in series:
        alike[each.key.interface, None if any_counter else each.key.counter].append(each)
    scopes = {}
    for (interface, counter), own in alike.items():
        groups = {each: level_group(each.key.level) for each in own if each.key.level}
        levels: list[int | None] = [*sorted(set(groups.values()))]
        for level in levels or [None]:
            members = [each for each in own if groups.get(each, level) == level]
            scopes[FigureScope(interface, counter, level)] = members
    return scopes


def _messages(length: int | str) -> str:
    return f"{int(length):,}-byte messages"


def scanned_words(scanned: Mapping[str, str]) -> list[str]:
    def words(name: str, value: str) -> str:
        if name == "message-bytes" and value.isdecimal():
            return _messages(value)
        return f"{name[2:]}={value}" if name.startswith("-D") else value or "no further flags"

    return [words(*item) for item in scanned.items()]


def differences(series: Sequence[PlotSeries]) -> dict[PlotSeries, list[str]]:
    """How each was built and measured, as far as that sets it apart from the others."""
    namesakes: dict[object, list[SeriesKey]] = defaultdict(list)
    for each in series:
        namesakes[each.key.name, each.key.label].append(each.key)
    varying = {
        name: {part for part in SeriesKey._fields if len({getattr(key, part) for key in keys}) > 1}
        for name, keys in namesakes.items()
    }
    shared_flags = {
        name: set.intersection(*(set(key.flags) for key in keys))
        for name, keys in namesakes.items()
    }
    several_machines = len({each.key.machine for each in series}) > 1
    several_lengths = len({each.key.message_bytes for each in series} - {None}) > 1
    found = {}
    for each in series:
        key = each.key
        differs, shared = varying[key.name, key.label], shared_flags[key.name, key.label]
        # A scan's own words are shorter than what they did to the compiler and the flags.
        scanned = {name: value for name, value in key.scanned if name != "message-bytes"}
        if scanned:
            differs, shared = differs - {"cc", "isa"}, set(key.flags)
        details = [
            "/".join(filter(None, key[:2])) if differs & {"scheme", "variant"} else None,
            key.isa if "isa" in differs else None,
            key.cc if "cc" in differs else None,
            *key.options,
            *scanned_words(scanned),
            " ".join(f for f in key.flags if f not in shared) if "isa" not in differs else None,
            _messages(key.message_bytes)
            if several_lengths and key.message_bytes is not None
            else None,
            *(key.usage if "usage" in differs else ()),
            each.machine_name if several_machines else None,
        ]
        found[each] = list(filter(None, details))
    unscanned = [(each.key.name, found[each]) for each in series if not each.key.scanned]
    for each in series:
        if each.key.scanned and (each.key.name, found[each]) in unscanned:
            found[each].append("in a scan")
    return found


def names(series: Sequence[PlotSeries]) -> dict[PlotSeries, str]:
    """For a legend. A series names its level unless that is the figure's own."""
    levels = {each.key.level for each in series}
    found = {}
    for each, details in differences(series).items():
        level, said = each.key.level, None
        if len(levels) > 1 and (not level or level != level_group(level)):
            said = f"level {level_name(level) if level else 'not stated'}"
        found[each] = titled(
            each.key.name, "; ".join(filter(None, [each.key.label, said, *details]))
        )
    return found


def origin(series: Sequence[PlotSeries]) -> str:
    """Sentences on where and how the points were measured."""
    points = points_of(series)
    jobs = {point.job for point in points}
    runs = {row.run for point in points for row in point.rows.values()}
    if all(row.is_exact for point in points for row in point.rows.values()):
        start = "Counted"
    elif len(jobs) > 1:
        start = f"From {len(jobs)} runs, which were not interleaved with each other,"
    elif len(runs) > 1:
        start = f"From {len(runs)} shards, each interleaved,"
    else:
        start = "From one interleaved run" if jobs != {None} else "Measured"
    lengths = {each.key.message_bytes for each in series}
    has_messages = all(takes_message(point.build) for point in points)
    length = lengths.pop() if len(lengths) == 1 and has_messages else None
    sentence = f"{start} on {some(each.machine_name for each in series)}"
    sentence += "." if length is None else f", with {_messages(length)}."
    if repeats := sum(each.repeats for each in series):
        sentence += f" Each build is shown once, leaving out {repeats} repeated measurement"
        sentence += "." if repeats == 1 else "s."
    return " ".join([sentence, *doubts(row for point in points for row in point.rows.values())])


def pareto_front(pairs: Sequence[tuple[float, float]]) -> list[int]:
    """The indices, by rising x, of the pairs that no other matches in both and beats in one."""
    front: list[int] = []
    for index in sorted(range(len(pairs)), key=pairs.__getitem__):
        if not front or pairs[index][1] < pairs[front[-1]][1] or pairs[index] == pairs[front[-1]]:
            front.append(index)
    return front
