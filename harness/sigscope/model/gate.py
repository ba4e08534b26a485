"""What a gate makes of two benchmarks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sigscope.model import units
from sigscope.model.ratio import LASTING_BIAS, Pair
from sigscope.model.results.comparison import Comparison
from sigscope.model.results.figures import KernelWork
from sigscope.model.results.file import Benchmark, Build
from sigscope.model.stats import Ratio

RESOLUTION = 100
"""Ticks or cycles. Reading the counter varies by about this much, so a gate allows it."""
RAREST_PATH = 32
"""A gate must meet a path that one call in so many takes."""
LEAST_RUNS = 160
"""Fewer would miss that path more than once in 150 times."""
JUDGED_RUNS = 95
"""Fewer would miss it more often than a 95% interval misses its figure, so they earn no pass."""
PEAK_BYTES = ("stack-bytes", "heap-bytes")
"""The counters of what may differ from call to call."""
KINDS_OF_BYTES = ("stack", "heap", "static", "code")
SHARED_BYTES = ("static-bytes", "code-bytes")
"""The counters of what all the operations of a target share."""

# Rough prices, in instructions or cycles. They decide only whether a pass can be trusted.
_SYSTEM_CALL, _PAGE_FAULT, _STRING_BYTE, _NANOSECOND = 500, 1000, 1 / 32, 5
_KERNEL_BYTE = 4
_NOTABLE_SHARE = 0.05
_TITLES = {"static": "static data"}
_THREADS_VARY = 1.2
# Times stand beside a count only to catch what no count shows. A busy machine moves them this far.
_TIME_VARIES, _TIME_VARIES_NS = 1.5, 5000
_RARE = 1 / 64
"""A heap that grows now and then makes fewer system calls than this, for each call."""

_Work = Iterator[tuple[str, float]]
"""Each kind of work that the counter leaves out, and about how much more of it B does."""


@dataclass(frozen=True)
class GateLimits:
    """How much more B may take: 0.03 is 3%."""

    slower: float | None = None
    larger: Mapping[str, float] = field(default_factory=dict)
    """By kind of bytes."""

    def __bool__(self) -> bool:
        return self.slower is not None or bool(self.larger)


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _longer(
    words: str, before: float | None, after: float | None, factor: float = 1, slack: float = 0
) -> _Work:
    if before is not None and after is not None and after > before * factor + slack:
        yield (
            f"{units.duration(after)} {words} against {units.duration(before)}",
            (after - before) * _NANOSECOND,
        )


def _beside_instructions(a: Benchmark, b: Benchmark, limit: float) -> _Work:
    old, new = a.kernel or KernelWork(), b.kernel or KernelWork()
    for words, before, after, price in (
        ("system calls", old.system_calls, new.system_calls, _SYSTEM_CALL),
        ("bytes in system calls", old.asked_bytes, new.asked_bytes, _KERNEL_BYTE),
        ("page faults", old.page_faults, new.page_faults, _PAGE_FAULT),
        ("bytes in `rep` instructions", a.string_bytes, b.string_bytes, _STRING_BYTE),
    ):
        if before is not None and after is not None and after > before:
            yield f"{_amount(after)} {words} against {_amount(before)}", (after - before) * price
    noise = _TIME_VARIES, _TIME_VARIES_NS
    if old.system_ns is None or new.system_ns is None:
        yield from _longer("for a call", old.quickest_ns, new.quickest_ns, *noise)
    yield from _longer("in system calls", old.system_ns, new.system_ns, *noise)
    yield from (sleep := list(_longer("of sleep", old.asked_sleep_ns, new.asked_sleep_ns, limit)))
    if new.waits and not sleep:
        yield from _longer("of waiting", old.waited_ns, new.waited_ns, *noise)


def _beside_cycles(a: Benchmark, b: Benchmark, limit: float) -> _Work:
    old, new = a.kernel or KernelWork(), b.kernel or KernelWork()
    if old.share is not None and new.share and old.share + _NOTABLE_SHARE < new.share < 1:
        more = b.mean * (new.share / (1 - new.share) - old.share / (1 - old.share))
        yield f"{new.share:.0%} of its time in the kernel against {old.share:.0%}", more
    factor = limit if new.waits else max(limit, _THREADS_VARY)
    yield from _longer("of waiting", old.waited_ns, new.waited_ns, factor)


def _too_few(runs: int, what: str) -> str:
    return (
        f"{runs} run{'s' * (runs != 1)} may miss {what} that one call in {RAREST_PATH} takes. "
        f"Measure with --runs {LEAST_RUNS} and no --budget"
    )


def judge_time(pair: Pair, allowed: float) -> None:
    """A pass needs the whole interval within the limit; a failure needs a detectable change."""
    row, a, b = pair.comparison, pair.a, pair.b
    limit = 1 + max(allowed, 0 if a.is_exact else RESOLUTION / max(a.mean, 1))
    row.allowed, row.verdict = allowed, "inconclusive"
    if a.is_unsound or b.is_unsound:
        row.reason = "the core was shared"
        return
    if row.low is None or row.high is None:
        return
    if row.high > limit:
        row.verdict = "fail" if row.ratio > limit and row.low > 1 else "inconclusive"
        if row.verdict == "inconclusive" and not a.is_exact and limit <= LASTING_BIAS:
            row.reason = "times do not resolve so small a limit. Use --counter instructions"
        return
    uncounted = dict((_beside_instructions if a.is_exact else _beside_cycles)(a, b, limit))
    # One more system call can do any amount of work, so no price clears it.
    if uncounted and (
        row.ratio + sum(uncounted.values()) / max(a.mean, 1) > limit or _calls_kernel_more(a, b)
    ):
        row.reason = f"it does more work that is not counted: {', '.join(uncounted)}"
    elif b.cut_short and len(b.samples) < JUDGED_RUNS:
        row.reason = _too_few(len(b.samples), "a slow path")
    else:
        row.verdict = "pass"


def _calls_kernel_more(a: Benchmark, b: Benchmark) -> bool:
    before, after = ((row.kernel or KernelWork()).system_calls for row in (a, b))
    # Threads that meet make a few system calls more or fewer from one run to the next.
    return before is not None and after is not None and after > before * _THREADS_VARY + _RARE


def bytes_of(kind: str, row: Benchmark, build: Build) -> int | None:
    if kind == "heap" and row.heap_bytes is not None:
        return row.heap_bytes + (row.one_time_heap_bytes or 0)
    return {"stack": row.stack_bytes, "static": row.static_bytes, "code": build.code_bytes}.get(
        kind
    )


def judge_bytes(pair: Pair, builds: tuple[Build, Build], kind: str, allowed: float) -> Comparison:
    before, after = bytes_of(kind, pair.a, builds[0]), bytes_of(kind, pair.b, builds[1])
    ratio = max(after or 0, 1) / max(before or 0, 1)
    row = Comparison.of(pair.a, pair.b, Ratio(ratio, ratio, ratio))
    row.counter, row.allowed = f"{kind}-bytes", allowed
    if before is None or after is None:
        row.low = row.high = None
        row.verdict, row.reason = (
            "inconclusive",
            f"a file lacks the size of its {_TITLES.get(kind, kind)}",
        )
    elif after > before * (1 + allowed):
        row.verdict, row.reason = (
            "fail",
            f"its {_TITLES.get(kind, kind)} grew from {before:,} to {after:,} bytes",
        )
    elif row.counter in PEAK_BYTES and (runs := pair.b.rounds_of_memory) < JUDGED_RUNS:
        row.verdict, row.reason = "inconclusive", _too_few(runs, f"the {kind} of a path")
    else:
        row.verdict = "pass"
    return row
