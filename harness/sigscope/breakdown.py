"""Where the time of each operation goes."""

from sigscope.measure.bench import Bench, Measured


def add_breakdown(bench: Bench, measured: Measured) -> None:
    """Fills `breakdown` in each row."""
    raise NotImplementedError


def print_breakdown(measured: Measured) -> None:
    raise NotImplementedError
