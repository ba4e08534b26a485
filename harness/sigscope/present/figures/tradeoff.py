"""One quantity against others, a panel for each: by default a size against speed or memory."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from sigscope.model.units import some
from sigscope.present.builds import interface_of
from sigscope.present.document import HoverPoint
from sigscope.present.figures import legend, panels, style
from sigscope.present.figures.drawing import Drawing
from sigscope.present.figures.labels import place_labels
from sigscope.present.figures.panels import Panel, PlotScale
from sigscope.present.figures.plan import FigureHeading
from sigscope.present.measurements import MeasuredBuild
from sigscope.present.series import PlotSeries, names, origin, points_of

_MOST_CURVES_LABELLED_WHOLE = 4
_FEW_MARKS = 8
_LETTERS_UP_THE_SIDE = 26


@dataclass(frozen=True)
class TradeoffFigure:
    heading: FigureHeading
    series: Sequence[PlotSeries]
    """They share an interface, and a counter if any axis is a cost."""
    panels: Sequence[Panel]
    baseline_name: str = ""
    failed: Sequence[str] = ()
    """Targets that would be here, but gave no result."""

    @property
    def drawn(self) -> list[PlotSeries]:
        return [each for each in self.series if any(p.marks_of(each) for p in self.panels)]

    @property
    def undrawn(self) -> list[str]:
        """Targets that some panel lacks."""
        lacking = (
            point.target
            for point in points_of(self.series)
            if not all(p.x.read(point) and p.y.read(point) for p in self.panels)
        )
        return list(dict.fromkeys([*lacking, *self.failed]))

    def axis_title(self, scale: PlotScale, *, under_title: bool = False) -> str:
        """A panel's title may already name the operation."""
        quantity = scale.quantity
        what = "cost" if under_title and quantity.statistic else quantity.title
        if quantity.op and not quantity.statistic and not under_title:
            what = f"{quantity.op} {what}"
        unit = ", ".join(filter(None, (quantity.unit, quantity.statistic)))
        if scale.divisor:
            return f"{what} ({unit}),\nover that of {style.plain(self.baseline_name, 32)}"
        return f"{what} ({style.plain(unit, 32)})"

    def caption(self) -> str:
        scales = [scale for panel in self.panels for scale in (panel.x, panel.y)]
        sentences = ["Lower and further left is better."]
        if any(scale.quantity.statistic for scale in scales):
            sentences.append("Bars are 95% intervals.")
        sentences.append(origin(self.drawn))
        if self.undrawn:
            sentences.append(f"Not drawn, for want of a figure: {some(self.undrawn, 20)}.")
        return " ".join([*sentences, *legend.warnings_of(points_of(self.drawn))])

    def draw(self, wide: bool) -> Drawing:
        named = names(self.drawn)
        few = len(named) <= _MOST_CURVES_LABELLED_WHOLE
        one_scale = len({(p.x.unit, p.x.quantity.statistic) for p in self.panels}) == 1
        marks = [mark for p in self.panels for each in named for mark in p.marks_of(each)]
        height = 2.4 if len(marks) <= _FEW_MARKS * len(self.panels) else 2.7 if few else 3.2
        canvas = style.panel_figure(len(self.panels), height, wide=wide, share_x=one_scale)
        with canvas as (figure, all_axes):
            labels, data = [], []
            for axes, panel in zip(all_axes, self.panels, strict=True):
                own_labels, rows = panels.draw_panel(axes, named, panel, label_every=few)
                labels.append(own_labels)
                data += rows
                title = operation_title(marks[0].point, panel.x.quantity.op)
                axes.set_title(title)
                axes.set_xlabel(self.axis_title(panel.x, under_title=bool(title)))
                axes.tick_params(labelbottom=True)
                if style.starts_a_row(axes):
                    axes.set_ylabel(_up_the_side(self.axis_title(panel.y)))
            panels.scale_axes(all_axes)
            keys = legend.series_keys(named)
            legend.add_legend(figure, keys + legend.sign_keys(marks, self.undrawn))
            style.freeze(figure)
            for axes, own_labels in zip(all_axes, labels, strict=True):
                place_labels(axes, own_labels)
        spots = [
            spot
            for axes, panel in zip(all_axes, self.panels, strict=True)
            for spot in _hover_points(axes, panel, named)
        ]
        heading, header = self.heading, self.panels[0].data_header
        series = [str(each.get_label()) for each in keys]
        return Drawing(
            heading.name, heading.title, self.caption(), figure, header, data, series, spots
        )


def _up_the_side(title: str) -> str:
    return textwrap.fill(title, _LETTERS_UP_THE_SIDE, break_on_hyphens=False)


def operation_title(point: MeasuredBuild, op: str | None) -> str:
    interface = interface_of(point.build)
    titles = {each.name: each.title for each in interface.operations} if interface else {}
    title = titles.get(op or "", op or "")
    return title[:1].upper() + title[1:]


def _hover_points(axes: Axes, panel: Panel, named: dict[PlotSeries, str]) -> list[HoverPoint]:
    to_share = (axes.transData + axes.figure.transFigure.inverted()).transform
    found = []
    for index, (series, name) in enumerate(named.items()):
        for mark in panel.marks_of(series):
            point, (x, y) = mark.point, to_share(mark.xy)
            lines = dict.fromkeys([point.title, name, panel.y.text(point), panel.x.text(point)])
            text = "\n".join([*lines, *point.build.warnings])
            found.append(HoverPoint(x, 1 - y, min(index, panels.MAX_NAMED_SERIES), text))
    return found
