"""The rows of `comparisons`."""

from typing import TYPE_CHECKING, Self

from sigscope.results.base import Op, Row

if TYPE_CHECKING:
    from sigscope.results.model import Benchmark
    from sigscope.stats import Ratio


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

    @classmethod
    def of(cls, a: "Benchmark", b: "Benchmark", ratio: "Ratio") -> Self:
        return cls(
            machine=b.machine,
            build=b.build,
            run=b.run,
            a=a.target,
            b=b.target,
            op=b.op,
            ratio=ratio.value,
            low=ratio.low,
            high=ratio.high,
            counter=b.counter,
            build_a=a.build,
        )
