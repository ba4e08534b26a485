from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sigscope.cli import console
from sigscope.cli.destinations import require_writable
from sigscope.cli.inputs import DEFAULT_FOLDER, load_all, result_files
from sigscope.cli.options import folder_option
from sigscope.cli.outputs import FIGURE_FORMATS, write_drawing
from sigscope.cli.selection_options import comma_words, selection_options
from sigscope.model.errors import SigscopeError
from sigscope.model.results.file import Results
from sigscope.model.units import some
from sigscope.present.selection import Selection

if TYPE_CHECKING:
    from sigscope.present.figures.plan import PlannedFigure

WIDTHS = ("column", "page")


def _planned(
    results: Results, selection: Selection, across: Sequence[str], up: Sequence[str]
) -> list["PlannedFigure"]:
    # Only now, as matplotlib takes half a second to load.
    from sigscope.papers.figures.gains import gain_figures
    from sigscope.papers.figures.published import published_figures
    from sigscope.papers.figures.steps import step_figures
    from sigscope.present.figures.collection import AxisChoice, benchmark_figures, what_figures_need
    from sigscope.present.figures.history import history_figures
    from sigscope.present.figures.power import power_figures
    from sigscope.present.figures.scans import scan_figures
    from sigscope.present.figures.timing import timing_figures

    kept = selection.narrowed(results)
    planned = benchmark_figures(results, selection, AxisChoice(across, up))
    planned += history_figures(results, selection, up) + scan_figures(results, selection, up)
    if not (across or up):
        planned += published_figures(results, selection)
        planned += [*gain_figures(kept), *step_figures(kept), *timing_figures(kept)]
        planned += power_figures(kept)
    if not planned:
        raise SigscopeError(
            f"these results hold nothing to draw. A figure needs a target's {what_figures_need()}, "
            "as `sigscope sweep` and `bench --json` record, or else --x and --y."
        )
    drawn = {row.target for each in planned for row in each.rows}
    if missing := some((row.target for row in kept.benchmarks if row.target not in drawn), 20):
        console.warn(f"left out, for want of a size or a cost: {missing}.")
    return planned


def _chosen(planned: Sequence["PlannedFigure"], globs: Sequence[str]) -> list["PlannedFigure"]:
    chosen = [each for each in planned if any(fnmatchcase(each.name, glob) for glob in globs)]
    if not chosen:
        names = ", ".join(each.name for each in planned)
        raise SigscopeError(f"--only names no figure. These results give: {names}.")
    return chosen


@click.command("plot")
@click.argument("paths", metavar="[FILE|FOLDER]...", nargs=-1, type=click.Path(path_type=Path))
@folder_option(f"Write the figures here. [default: {DEFAULT_FOLDER}/figures]")
@click.option("--only", "globs", multiple=True, metavar="GLOB", help="Draw just these figures.")
@click.option(
    "--x",
    "across",
    multiple=True,
    metavar="FIGURE,...",
    help="A panel for each, such as keygen, sign+verify or memory. [default: sign,verify]",
)
@click.option(
    "--y",
    "up",
    multiple=True,
    metavar="FIGURE,...",
    help="A figure for each, such as pk, pk+sig or ct. [default: the signature or ciphertext]",
)
@selection_options
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(FIGURE_FORMATS, case_sensitive=False),
    help="Each figure also gets a CSV file, and each PDF file a LaTeX float. [default: all]",
)
@click.option(
    "--width",
    "widths",
    multiple=True,
    type=click.Choice(WIDTHS, case_sensitive=False),
    help="3.4 inches as NAME, or 7 inches as NAME-wide. [default: both]",
)
def command(
    paths: tuple[Path, ...],
    out: Path | None,
    globs: tuple[str, ...],
    across: tuple[str, ...],
    up: tuple[str, ...],
    selection: Selection,
    formats: tuple[str, ...],
    widths: tuple[str, ...],
) -> None:
    """Draw size against speed and memory, histories and scans.

    It draws whatever the result files hold, and measures nothing. With no file, it reads those
    in reports/local.

    \b
    Examples:
      sigscope plot
      sigscope plot sweep.json my-signature.json --out figures
      sigscope plot bench.json --y pk+sig --x verify --name 'mine=My scheme' --level mine=1
      sigscope plot results/ --only 'tradeoff-*' --format pdf --width column
    """
    folder = out or DEFAULT_FOLDER / "figures"
    require_writable(folder, None)
    results = load_all(result_files(paths))
    selection.require_fitting(results)
    axes = ([word.lower() for word in comma_words(texts)] for texts in (across, up))
    planned = _planned(results, selection, *axes)
    wide = dict.fromkeys(width == "page" for width in widths or WIDTHS)
    for figure in _chosen(planned, comma_words(globs) or ["*"]):
        for drawing in figure.drawings(wide):
            first, *rest = write_drawing(drawing, folder, formats or FIGURE_FORMATS)
            console.out.print(f"{first} (also {', '.join(each.suffix for each in rest)})")
    for row in selection.narrowed(results).benchmarks:
        for warning in results.build_of(row).warnings:
            console.warn(f"{row.target}: {warning}")
