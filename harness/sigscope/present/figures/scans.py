"""The figure of a scan: each operation's cost against the values of one setting."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes

from sigscope.model.results.file import Results
from sigscope.model.units import some, titled
from sigscope.present.builds import interface_of
from sigscope.present.figures import legend, style
from sigscope.present.figures.drawing import DataRows, Drawing
from sigscope.present.figures.panels import MAX_NAMED_SERIES
from sigscope.present.figures.plan import FigureHeading, FigureNamer, PlannedFigure, slug
from sigscope.present.figures.tradeoff import operation_title
from sigscope.present.measurements import MeasuredBuild, operations_of, traded_operations
from sigscope.present.quantities import Quantities, Quantity
from sigscope.present.selection import EVERYTHING, Selection
from sigscope.present.series import FigureScope, PlotSeries, all_series, origin, scanned_words

_HEADER = ("series", "target", "setting", "value", "figure", "amount", "low", "high", "unit")
_TITLE_OF_SETTING = {
    "cc": "compiler",
    "cflags": "flags",
    "isa": "back end",
    "message-bytes": "message length (bytes)",
}
_WIDEST_LINEAR_SPAN = 20
_SPREAD = 0.5
"""Of the marks that share a value, as a share of the distance to the next."""

ScanLine = list[tuple[PlotSeries, MeasuredBuild]]
"""Builds of one run that differ in the scanned setting alone."""


@dataclass(frozen=True)
class ScanFigure:
    heading: FigureHeading
    setting: str
    lines: dict[str, ScanLine]
    quantities: Sequence[Quantity]
    failed: Sequence[str]

    @property
    def _values(self) -> list[str]:
        own = (
            point.build.scanned[self.setting] for line in self.lines.values() for _, point in line
        )
        return list(dict.fromkeys(own))

    @property
    def _is_numeric(self) -> bool:
        return all(value.isdecimal() for value in self._values)

    def _place(self, value: str, index: int) -> float:
        if self._is_numeric:
            return int(value)
        return self._values.index(value) + _SPREAD * ((index + 0.5) / len(self.lines) - 0.5)

    def _looks(self) -> list[dict[str, Any]]:
        found = style.looks([line[0][0] for line in self.lines.values()])
        return [each.line | ({} if self._is_numeric else {"linestyle": "none"}) for each in found]

    def _draw_panel(self, axes: Axes, quantity: Quantity) -> DataRows:
        rows: DataRows = []
        ends = []
        for index, ((name, line), look) in enumerate(
            zip(self.lines.items(), self._looks(), strict=True)
        ):
            marks = []
            for _, point in line:
                if amount := quantity.read(point):
                    value = point.build.scanned[self.setting]
                    marks.append((self._place(value, index), amount))
                    rows.append(
                        [
                            name,
                            point.target,
                            self.setting,
                            value,
                            quantity.name,
                            *amount,
                            quantity.unit,
                        ]
                    )
            marks.sort(key=lambda mark: mark[0])
            axes.plot([at for at, _ in marks], [each.value for _, each in marks], **look)
            for at, each in marks:
                axes.vlines(at, each.low or 0, each.high or 0, color=look["color"], lw=0.7)
            ends += [each.value for _, each in marks]
        if min(ends) and max(ends) > _WIDEST_LINEAR_SPAN * min(ends):
            style.log_axis(axes, "y")
        else:
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
            axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda at, _: style.short(at)))
        axes.set_title(operation_title(line[0][1], quantity.op) or quantity.title.capitalize())
        axes.set_ylabel(",\n".join(filter(None, (style.plain(quantity.unit), quantity.statistic))))
        self._mark_values(axes)
        return rows

    def _mark_values(self, axes: Axes) -> None:
        values = self._values
        axes.set_xlabel(_TITLE_OF_SETTING.get(self.setting, self.setting.removeprefix("-D")))
        if self._is_numeric:
            least = min(filter(None, map(int, values)), default=1)
            if max(map(int, values)) > _WIDEST_LINEAR_SPAN * least:
                axes.set_xscale("symlog", linthresh=least, linscale=0.5)
                axes.autoscale_view()
            axes.set_xticks([*map(int, values)], [f"{int(v):,}" for v in values])
        else:
            axes.set_xticks(range(len(values)), [style.plain(v, 24) or "none" for v in values])
            axes.set_xlim(-0.5, len(values) - 0.5)
        axes.minorticks_off()
        is_crowded = len(values) * max(map(len, values)) > 24
        axes.tick_params("x", labelbottom=True, rotation=90 * is_crowded)

    def draw(self, wide: bool) -> Drawing:
        canvas = style.panel_figure(len(self.quantities), 2.3, wide=wide, share_y=False)
        with canvas as (figure, all_axes):
            panels = zip(all_axes, self.quantities, strict=True)
            rows = [row for axes, each in panels for row in self._draw_panel(axes, each)]
            keys = [
                legend.key(n, **look) for n, look in zip(self.lines, self._looks(), strict=True)
            ]
            if (more := len(keys) - MAX_NAMED_SERIES) > 0:
                keys[MAX_NAMED_SERIES:] = [legend.key(f"{more} more (see the CSV file)", lw=0)]
            legend.add_legend(figure, keys + legend.undrawn_key(self.failed))
        series = list(dict.fromkeys(each for line in self.lines.values() for each, _ in line))
        points = [point for line in self.lines.values() for _, point in line]
        sentences = ["Bars are 95% intervals.", origin(series)]
        if self.failed:
            sentences.append(f"No result, so not drawn: {some(self.failed, 20)}.")
        caption = " ".join([*sentences, *legend.warnings_of(points)])
        return Drawing(self.heading.name, self.heading.title, caption, figure, _HEADER, rows)


def _named(setting: str, lines: Sequence[ScanLine]) -> dict[str, ScanLine]:
    """Each by its target, and by whatever else sets it apart from the other lines."""

    def conditions(line: ScanLine) -> list[str | None]:
        series, point = line[0]
        key, scanned = series.key, point.build.scanned
        length = {"message-bytes": str(key.message_bytes)} if key.message_bytes is not None else {}
        return [
            series.machine_name,
            None if "cc" in scanned else key.cc,
            None if "isa" in scanned else key.isa,
            " ".join(key.options),
            None if "message-bytes" in scanned else "".join(scanned_words(length)),
        ]

    def own_name(line: ScanLine) -> str:
        series, point = line[0]
        return series.key.given_name or point.plain_target

    titles = []
    for line in lines:
        _, point = line[0]
        namesakes = [each for each in lines if own_name(each) == own_name(line)]
        varies = (len(set(each)) > 1 for each in zip(*map(conditions, namesakes), strict=True))
        several_targets = len({each[0][1].plain_target for each in namesakes}) > 1
        details = [
            point.plain_target if several_targets else None,
            *scanned_words({k: v for k, v in point.build.scanned.items() if k != setting}),
            *compress(conditions(line), varies),
        ]
        titles.append((own_name(line), "; ".join(filter(None, details))))
    runs: Counter[tuple[str, str]] = Counter()
    named = {}
    for title, line in zip(titles, lines, strict=True):
        runs[title] += 1
        run = f"run {runs[title]}" if titles.count(title) > 1 else None
        named[titled(title[0], "; ".join(filter(None, (title[1], run))))] = line
    return named


def scan_figures(
    results: Results, selection: Selection = EVERYTHING, names: Sequence[str] = ()
) -> list[PlannedFigure]:
    """One for each setting that was scanned. `names` are the quantities to draw."""
    series = all_series(results, selection)
    scans: dict[tuple[str, FigureScope], dict[object, ScanLine]]
    scans = defaultdict(lambda: defaultdict(list))
    for each in series:
        scope = FigureScope(each.key.interface, each.key.counter, None)
        for point in each.points:
            for setting, _ in each.key.scanned:
                others = tuple(item for item in point.build.scanned.items() if item[0] != setting)
                line = (point.plain_target, others, point.job, each.key.machine)
                scans[setting, scope][line].append((each, point))
    namer, planned = FigureNamer(series, "{stem}-{interface}"), []
    for (setting, scope), lines in scans.items():
        points = [point for line in lines.values() for _, point in line]
        ops = list(traded_operations(interface_of(points[0].build))) or operations_of(points)
        wanted = map(Quantities(points).get, names or ops)
        if quantities := [each for each in wanted if each and any(map(each.read, points))]:
            what = _TITLE_OF_SETTING.get(setting, setting).partition(" (")[0]
            heading = namer.heading(f"scan-{slug(setting.removeprefix('-D'))}", f"By {what}", scope)
            failed = [each for each in selection.without_result(results) if f"{setting}=" in each]
            figure = ScanFigure(
                heading, setting, _named(setting, [*lines.values()]), quantities, failed
            )
            rows = [row for point in points for row in point.rows.values()]
            planned.append(PlannedFigure(heading.name, figure.draw, rows, points=len(points)))
    return planned
