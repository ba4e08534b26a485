"""The legend below a figure, and the sentences that its signs stand for."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from sigscope.model import units
from sigscope.model.units import some
from sigscope.present.figures import style
from sigscope.present.figures.drawing import series_id
from sigscope.present.figures.panels import (
    FRONT,
    FRONT_ID,
    MAX_NAMED_SERIES,
    NO_INTERVAL,
    OTHERS,
    PlotMark,
    shows_parties,
)
from sigscope.present.measurements import MeasuredBuild
from sigscope.present.ranking import WARNED
from sigscope.present.series import PlotSeries

_MOST_COLUMNS = 6
_LINE_LETTERS = 44


def key(text: str, **look: Any) -> Line2D:
    return Line2D([], [], label=style.plain(text, 160), **look)


def _text_key(sample: str, text: str, size: float) -> Line2D:
    glyphs = TextPath((0, 0), sample)
    centred = glyphs.transformed(Affine2D().translate(*-glyphs.get_extents().corners().mean(0)))
    return key(text, marker=centred, ms=size, mew=0, color=style.INK, linestyle="none")


def series_keys(names: dict[PlotSeries, str]) -> list[Line2D]:
    keys, named = [], list(names)[:MAX_NAMED_SERIES]
    for index, (series, look) in enumerate(zip(named, style.looks(named), strict=True)):
        alone = {"linestyle": "none"} if len(series.points) == 1 else {}
        keys.append(key(names[series], **look.line | alone, gid=series_id(index)))
    if (more := len(names) - MAX_NAMED_SERIES) > 0:
        keys.append(key(f"{more} more (see the CSV file)", **OTHERS, gid=series_id(len(keys))))
    return keys


def hollow_key(points: Sequence[MeasuredBuild]) -> list[Line2D]:
    look: dict[str, Any] = {"color": style.MUTED, "marker": "o", "mfc": "white", "mew": 0.8}
    off_table = any(point.build.off_table for point in points)
    return [key(f"{units.OFF_TABLE_LABEL} set", linestyle="none", **look)] if off_table else []


def sign_keys(marks: Sequence[PlotMark], undrawn: Sequence[str]) -> list[Line2D]:
    points = [mark.point for mark in marks]
    band = FRONT | {"marker": "none", "solid_capstyle": "butt", "gid": FRONT_ID}
    keys = [key("Pareto front", **band), *hollow_key(points)]
    if any(map(shows_parties, marks)):
        keys.append(_text_key("64", "parties N", 9))
    if any(point.build.warnings for point in points):
        keys.append(_text_key(WARNED, "has a warning", 7.5))
    if any(mark.lacks_interval for mark in marks):
        keys.append(_text_key(NO_INTERVAL, "too few runs for an interval", 6.5))
    return keys + undrawn_key(undrawn)


def undrawn_key(targets: Sequence[str]) -> list[Line2D]:
    return [key(f"not drawn: {some(targets, 3)}", linestyle="none")] if targets else []


def add_legend(figure: Figure, keys: Sequence[Line2D]) -> None:
    """Below the panels, in as many columns as fit. The figure grows to hold it."""
    width, height = figure.get_size_inches()
    texts = [textwrap.fill(str(each.get_label()), _LINE_LETTERS) for each in keys]
    rows = range(math.ceil(len(keys) / _MOST_COLUMNS), len(keys) + 1)
    for columns in dict.fromkeys(math.ceil(len(keys) / count) for count in rows):
        # A legend fills its columns first, but is read row by row.
        order = sorted(range(len(keys)), key=lambda index: index % columns)
        entries = [keys[index] for index in order], [texts[index] for index in order]
        legend = figure.legend(*entries, loc="outside lower center", ncols=columns)
        extent = legend.get_window_extent()
        if columns == 1 or extent.width / figure.dpi < width - 0.05:
            break
        legend.remove()
    for handle, text in zip(entries[0], legend.get_texts(), strict=True):
        text.set_gid(handle.get_gid() and f"key-{handle.get_gid()}")
    figure.set_size_inches(width, height + extent.height / figure.dpi)


def warnings_of(points: Sequence[MeasuredBuild]) -> list[str]:
    warned: dict[str, list[str]] = defaultdict(list)
    for point in points:
        for warning in point.build.warnings:
            warned[warning].append(point.title)
    sentences = [f"{WARNED} {some(titles)}: {warning}" for warning, titles in warned.items()]
    if (more := len(sentences) - MAX_NAMED_SERIES) > 0:
        sentences[MAX_NAMED_SERIES:] = [f"The CSV file has {more} more warnings."]
    return sentences
