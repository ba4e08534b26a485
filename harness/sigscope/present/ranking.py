"""All the measured targets as one ranked table, beside a baseline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sigscope.model import units
from sigscope.model.results.file import Results
from sigscope.model.units import some
from sigscope.present import cells
from sigscope.present.builds import interface_of
from sigscope.present.document import Datum, Table, TableCell
from sigscope.present.doubts import doubts
from sigscope.present.measurements import MeasuredBuild, traded_operations, traded_size
from sigscope.present.quantities import BYTES, Amount, Quantities, Quantity, require_known
from sigscope.present.selection import EVERYTHING, Selection
from sigscope.present.series import PlotSeries, all_series, differences, origin, points_of

RATIO = "-ratio"
"""Ends the name of a column that holds a figure over the baseline's."""
WARNED = "†"

_WIDE_INTERVAL = 0.05


@dataclass(frozen=True)
class RankedTarget:
    name: str
    series: PlotSeries
    point: MeasuredBuild


@dataclass(frozen=True)
class RankingColumn:
    quantity: Quantity
    is_ratio: bool = False


def _which_build(point: MeasuredBuild, points: Sequence[MeasuredBuild]) -> str | None:
    """What tells it from other builds of its target, if there are any."""
    others = [each for each in points if each.target == point.target and each is not point]
    if not others:
        return None
    if point.commit and all(each.commit != point.commit for each in others):
        return point.commit
    return f"build {(point.first_row.build or '')[:7]}"


def _targets(series: Sequence[PlotSeries]) -> list[RankedTarget]:
    found = []
    for each, details in differences(series).items():
        sets = {point.plain_target for point in each.points}
        for point in each.points:
            given, build = each.key.given_name, point.build
            parts = [
                point.plain_target if given and len(sets) > 1 else None,
                build.scanned.get("revision"),
                build.label,
                *details,
                _which_build(point, each.points),
            ]
            name = units.titled(given or point.plain_target, "; ".join(filter(None, parts)))
            found.append(RankedTarget(name + WARNED * bool(build.warnings), each, point))
    return found


def _default_columns(point: MeasuredBuild, ranked_by: str | None) -> tuple[list[str], str]:
    """And the one to rank by. They fit one column of a paper."""
    interface = interface_of(point.build)
    ops = list(traded_operations(interface)) or list(point.rows)
    size = traded_size(interface)
    sizes = [interface.sizes[0].name, size.name] if interface and size else ["code"]
    return list(dict.fromkeys([*sizes, *ops, "memory"])), ranked_by or ops[0]


def _ratio(amount: Amount | None, base: Amount | None) -> TableCell:
    if not (amount and base and base.value):
        return ""
    ratio = amount.value / base.value
    rounded = float(f"{ratio:.3g}")
    text = f"{rounded:,.0f}" if rounded >= 100 else f"{ratio:#.{3 if rounded >= 0.1 else 2}g}"
    if amount != base:
        if amount.high is None or base.high is None:
            text += "?"
        elif (amount.low or 0) <= base.high and (base.low or 0) <= amount.high:
            text = f"≈{text}"
    return Datum(text, round(ratio, 6))


def _figure(amount: Amount | None, quantity: Quantity) -> TableCell:
    if amount is None:
        return cells.NOT_MEASURED
    return cells.whole(amount.value) if quantity.is_size else cells.brief(amount.value)


@dataclass(frozen=True)
class Ranking:
    """Of targets that share an interface, a counter and a machine."""

    name: str
    targets: Sequence[RankedTarget]
    baseline: RankedTarget
    ranked_by: Quantity
    columns: Sequence[RankingColumn]
    quantities: Quantities
    remarks: Sequence[str] = ()

    @property
    def _series(self) -> list[PlotSeries]:
        return list(dict.fromkeys(each.series for each in self.targets))

    def _cell(self, target: RankedTarget, column: RankingColumn) -> TableCell:
        amount = column.quantity.read(target.point)
        if column.is_ratio:
            return _ratio(amount, column.quantity.read(self.baseline.point))
        return _figure(amount, column.quantity)

    def _interval_notes(self) -> Iterator[str]:
        wide, unknown = [], []
        for quantity in {c.quantity.name: c.quantity for c in self.columns}.values():
            for target in self.targets:
                if not (amount := quantity.read(target.point)) or not amount.value:
                    continue
                if amount.low is None or amount.high is None:
                    unknown.append(target.name)
                    continue
                spread = max(amount.high / amount.value - 1, 1 - amount.low / amount.value)
                if spread > _WIDE_INTERVAL:
                    share = f"{spread:.{0 if spread >= 0.1 else 1}%}"
                    wide.append((spread, f"{target.name} {quantity.name} ({share})"))
        if wide:
            widest = some((text for _, text in sorted(wide, reverse=True)), 3)
            yield f"95% intervals wider than ±{_WIDE_INTERVAL:.0%}: {widest}."
        if unknown:
            yield f"Too few runs for an interval (?): {some(unknown)}."

    def _notes(self, rows: Sequence[Sequence[TableCell]]) -> Iterator[str]:
        sentences = []
        if any(column.is_ratio for column in self.columns):
            sentences.append(f"Ratios are to {self.baseline.name}; below 1 is better.")
        if any(isinstance(c, Datum) and c.text.startswith("≈") for row in rows for c in row):
            sentences.append("≈ marks a difference that may be noise.")
        if any(column.quantity.name == "memory" for column in self.columns):
            sentences.append("Memory is the most that any operation needs.")
        yield " ".join([*sentences, origin(self._series), *self._interval_notes()])
        warned: dict[str, list[str]] = defaultdict(list)
        for target in self.targets:
            for warning in target.point.build.warnings:
                warned[warning].append(target.point.target)
        yield from (f"{WARNED} {some(ids)}: {warning}" for warning, ids in warned.items())
        yield from self.remarks

    @property
    def _title(self) -> str:
        shown = [column.quantity for column in self.columns if not column.is_ratio]
        costs = dict.fromkeys(f"{q.statistic} {q.unit}" for q in shown if q.statistic)
        by = self.ranked_by.name if self.ranked_by.op and not self.ranked_by.statistic else None
        title = f"Ranked by {by or self.ranked_by.title}"
        return f"{title}. Costs are {' or '.join(costs)}." if costs else title

    def table(self) -> Table:
        levels = [target.series.key.level for target in self.targets]
        has_levels = len(set(levels)) > 1
        header, joined = ["target", *["level"] * has_levels], []
        for before, column in zip([None, *self.columns], self.columns, strict=False):
            name = column.quantity.name
            if column.is_ratio and before and before.quantity.name == name:
                joined.append(len(header))
                header.append("ratio")
            else:
                in_bytes = " (B)" if column.quantity.unit == BYTES else ""
                header.append(f"{name} ratio" if column.is_ratio else name + in_bytes)
        rows: list[list[TableCell]] = [
            [
                target.name,
                *[units.level_name(level) if level else "?"] * has_levels,
                *(self._cell(target, column) for column in self.columns),
            ]
            for target, level in zip(self.targets, levels, strict=True)
        ]
        notes = list(self._notes(rows))
        return Table(self.name, self._title, header, rows, notes, with_previous=joined)

    def data(self) -> Table:
        """Every figure, with its unit, interval and ratio: for a file of data."""
        shown = {column.quantity.name: column.quantity for column in self.columns}
        header = ["name", "target", "level", "machine", "message bytes", "warnings"]
        rows: list[list[TableCell]] = [
            [
                each.name.removesuffix(WARNED),
                each.point.target,
                "" if key.level is None else cells.whole(key.level),
                each.series.machine_name,
                "" if key.message_bytes is None else cells.whole(key.message_bytes),
                " ".join([*each.point.build.warnings, *doubts(each.point.rows.values())]),
            ]
            for each in self.targets
            for key in [each.series.key]
        ]
        for name, quantity in (self.quantities.by_name | shown).items():
            ends = [f"{name} low", f"{name} high"] if quantity.statistic else []
            header += [f"{name} {quantity.unit}", *ends, f"{name} ratio"]
            for row, target in zip(rows, self.targets, strict=True):
                amount = quantity.read(target.point)
                row.extend(map(cells.brief, (amount or [None] * 3)[: 1 + len(ends)]))
                row.append(self._cell(target, RankingColumn(quantity, is_ratio=True)))
        return Table(self.name, self._title, header, rows)


def _ranking(
    series: Sequence[PlotSeries],
    first: MeasuredBuild,
    selection: Selection,
    columns: Sequence[str],
    ranked_by: str | None,
) -> Ranking:
    quantities, targets = Quantities(points_of(series)), _targets(series)
    defaults, by = _default_columns(first, ranked_by if quantities.get(ranked_by or "") else None)
    order = quantities.get(by)
    assert order, "the default is an operation, and every operation is a quantity"
    if not (names := [name for name in columns if quantities.get(name.removesuffix(RATIO))]):
        names = list(dict.fromkeys([*defaults, order.name]))
        names.insert(names.index(order.name) + 1, order.name + RATIO)
    chosen = [
        RankingColumn(quantity, name.endswith(RATIO))
        for name in names
        if (quantity := quantities.get(name.removesuffix(RATIO)))
        and (len(targets) > 1 or not name.endswith(RATIO))
    ]
    base = selection.baseline_among(points_of(series)) or first
    baseline = next(each for each in targets if each.point is base)

    def place(target: RankedTarget) -> tuple[bool, float]:
        amount = order.read(target.point)
        return amount is None, amount.value if amount else 0

    return Ranking("ranking", sorted(targets, key=place), baseline, order, chosen, quantities)


def rankings(
    results: Results,
    selection: Selection = EVERYTHING,
    columns: Sequence[str] = (),
    ranked_by: str | None = None,
) -> list[Ranking]:
    """One, unless the results mix kinds of target, counters or machines, which do not compare.

    The baseline is by default the target that was measured first.
    """
    groups: dict[object, list[PlotSeries]] = defaultdict(list)
    for each in all_series(results, selection):
        groups[each.key.interface, each.key.counter, each.key.machine].append(each)
    named = [name.removesuffix(RATIO) for name in columns] + ([ranked_by] if ranked_by else [])
    require_known(named, [Quantities(points_of(own)) for own in groups.values()])
    order = {t: i for i, t in enumerate(dict.fromkeys(row.target for row in results.benchmarks))}
    failed = some(selection.without_result(results))
    remarks = [f"No result, so not ranked: {failed}."] if failed else []
    found = []
    for index, own in enumerate(groups.values(), 1):
        first = min(points_of(own), key=lambda point: order[point.target])
        name = "ranking" if index == 1 else f"ranking-{index}"
        ranking = _ranking(own, first, selection, columns, ranked_by)
        found.append(replace(ranking, name=name, remarks=remarks))
    return found
