"""Exact instructions by function: of one target, or why two differ. Also for a flame graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sigscope.model.results.file import Benchmark
from sigscope.model.units import some
from sigscope.present.cells import whole
from sigscope.present.document import Datum, Table, TableCell
from sigscope.present.writers.fitting import one_line

_MOST_ROWS = 12
_MOST_CALLERS = 2
_LEAST_SHARE = 0.01
"""Of the largest change, for another to get a row."""


@dataclass
class FunctionCost:
    own: float = 0
    with_callees: float = 0
    callers: Counter[str] = field(default_factory=Counter)
    """The instructions under each."""


def _costs(row: Benchmark) -> dict[str, FunctionCost]:
    costs: dict[str, FunctionCost] = defaultdict(FunctionCost)
    for stack, count in (row.stacks or {}).items():
        names = stack.split(";")
        costs[names[-1]].own += count
        # A recursive function counts once, under the caller of its outermost call.
        for name in set(names):
            costs[name].with_callees += count
            if depth := names.index(name):
                costs[name].callers[names[depth - 1]] += round(count)
    return dict(costs)


def _callers(before: FunctionCost, after: FunctionCost) -> str:
    """First those under which it changed most."""
    names = sorted(
        before.callers.keys() | after.callers.keys(),
        key=lambda name: (-abs(after.callers[name] - before.callers[name]), name),
    )
    return some(names, _MOST_CALLERS)


def _change(amount: float) -> TableCell:
    return Datum(f"{round(amount):+,}" if round(amount) else "0", round(amount))


def _others(count: int) -> str:
    return f"{count} other{'s' * (count != 1)}"


def cost_table(row: Benchmark) -> Table:
    costs = sorted(_costs(row).items(), key=lambda item: (-item[1].own, item[0]))
    rows: list[list[TableCell]] = [
        [name, _callers(FunctionCost(), cost), whole(cost.own), whole(cost.with_callees)]
        for name, cost in costs[:_MOST_ROWS]
    ]
    if rest := costs[_MOST_ROWS:]:
        rows.append([_others(len(rest)), "", whole(sum(cost.own for _, cost in rest)), ""])
    rows.append(["all", "", whole(sum(cost.own for _, cost in costs)), ""])
    title = f"{row.target} {row.op}: instructions by function"
    header = ["function", "called by", "its own", "with callees"]
    return Table(f"functions-{row.op}", title, header, rows, left_columns=2)


def difference_table(a: Benchmark, b: Benchmark) -> Table | None:
    """None if each function runs the same count in both."""
    old, new, none = _costs(a), _costs(b), FunctionCost()
    sides = {name: (old.get(name, none), new.get(name, none)) for name in sorted(old | new)}
    own = {name: after.own - before.own for name, (before, after) in sides.items()}
    total = {
        name: after.with_callees - before.with_callees for name, (before, after) in sides.items()
    }
    lone = sorted(old.keys() ^ new.keys(), key=lambda name: (-abs(total[name]), name))
    changed = sorted((name for name in sides if round(own[name])), key=lambda name: -abs(own[name]))
    if not (lone or changed):
        return None
    # A new function may do little but call others, so it is shown whatever it runs itself.
    notable = [name for name in changed if abs(own[name]) >= _LEAST_SHARE * abs(own[changed[0]])]
    shown = dict.fromkeys([*notable[:_MOST_ROWS], *lone[:_MOST_ROWS]])

    def line(name: str, callers: str, names: Iterable[str]) -> list[TableCell]:
        pairs = [sides[each] for each in names]
        before, after = (sum(pair[side].own for pair in pairs) for side in (0, 1))
        return [name, callers, whole(before), whole(after), _change(after - before)]

    rows = []
    for name in shown:
        mark = " (new)" if name not in old else " (gone)" if name not in new else ""
        rows.append([*line(name + mark, _callers(*sides[name]), [name]), _change(total[name])])
    if rest := [name for name in sides if name not in shown]:
        rows.append([*line(_others(len(rest)), "", rest), ""])
    rows.append([*line("all", "", sides), ""])
    header = ["function", "called by", "A", "B", "change", "with callees"]
    title = f"Why {b.op} differs: each function's own instructions in one call"
    return Table(f"why-{b.op}", title, header, rows, left_columns=2)


def _folded_lines(rows: Sequence[Benchmark]) -> Iterator[str]:
    root = f"{rows[-1].target.replace(';', ',')};{rows[-1].op}"
    for stack in sorted({stack for row in rows for stack in row.stacks or {}}):
        counts = (round((row.stacks or {}).get(stack, 0)) for row in rows)
        yield one_line(f"sigscope;{root};{stack} {' '.join(map(str, counts))}") + "\n"


def folded_stacks(groups: Iterable[Sequence[Benchmark]]) -> str:
    """For flamegraph.pl, inferno or speedscope. A group of two rows gives a differential graph."""
    return "".join(line for rows in groups for line in _folded_lines(rows))
