"""The rows of `comparisons`."""

from sigscope.results.base import Op, Row


class Comparison(Row):
    """The cost of `b` over that of `a`, with its 95% interval. `build` is that of `b`."""

    a: str
    b: str
    op: Op
    ratio: float
    low: float | None = None
    high: float | None = None
    counter: str | None = None
    build_a: str | None = None
