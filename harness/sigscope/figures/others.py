"""The figures that the tables and the audit's engines draw, each at its own width."""

from sigscope.audit.timing import plots as timing_plots
from sigscope.figures.style import Drawing
from sigscope.results.model import Results
from sigscope.tables import steps


def table_drawings(results: Results) -> list[Drawing]:
    return steps.drawings(results)


def audit_drawings(results: Results) -> list[Drawing]:
    return timing_plots.drawings(results)
