"""What the rest of the machine did to some figures, for wherever they are shown."""

from collections.abc import Iterable, Sequence

from sigscope.model.results.file import Benchmark
from sigscope.model.units import some
from sigscope.present.document import Paragraph

_UNCHECKED = (
    "Unchecked: SIGSCOPE_ASSUME_CORE=quiet was set, so these times were accepted however "
    "disturbed they were."
)


def doubts(benchmarks: Iterable[Benchmark]) -> list[str]:
    """Why these times cannot be taken as they stand. They go with every table and figure."""
    rows = list(benchmarks)
    sentences = [_UNCHECKED] if any(row.is_unchecked for row in rows) else []
    if unsound := some((f"{row.target} {row.op}" for row in rows if row.is_unsound), 3):
        sentences.append(
            f"No sound time for {unsound}: too many calls shared their core with a busy thread, "
            "and may read up to twice too high. Measure again, on another --cpu or an idle "
            "machine, or use --counter instructions."
        )
    return sentences


def doubt_warnings(benchmarks: Iterable[Benchmark]) -> list[Paragraph]:
    return [Paragraph(sentence, tone="warn") for sentence in doubts(benchmarks)]


def disturbance_note(rows: Sequence[Benchmark]) -> list[Paragraph]:
    noted = [row.disturbances for row in rows if row.disturbances]
    counts = {
        "made again": sum(each.retaken for each in noted),
        "counted by CPU time": sum(each.corrected for each in noted),
        "shared their core with a busy thread, and may read high": sum(
            each.shared_core for each in noted
        ),
    }
    fates = ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
    calls = sum(len(row.samples) for row in rows)
    return (
        [Paragraph(f"Of {calls:,} calls, some were disturbed: {fates}.", role="note")]
        if fates
        else []
    )
