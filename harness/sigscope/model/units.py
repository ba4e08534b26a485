"""How counters, figures and targets are named and written, everywhere."""

from collections.abc import Iterable, Mapping

from sigscope.model.interface import Interface, Sizes

ESTIMATED_CYCLES = "estimated-cycles"
MODELLED_CYCLES = "modelled-cycles"
EXACT_COUNTERS = ("instructions", MODELLED_CYCLES)

_UNIT_OF_COUNTER = {
    "tsc": "ticks",
    ESTIMATED_CYCLES: "estimated cycles",
    MODELLED_CYCLES: "modelled cycles",
}
_NAME_OF_LEVEL = {1: "I", 2: "II", 3: "III", 4: "IV", 5: "V"}

OFF_TABLE_LABEL = "not the paper's"
"""Ends the label of a parameter set that its scheme's paper does not list."""


def unit_of(counter: str) -> str:
    """The time-stamp counter gives ticks, which are never called cycles."""
    return _UNIT_OF_COUNTER.get(counter, counter)


def whole(value: float | None) -> str:
    return "not measured" if value is None else f"{value:,.0f}"


def brief(value: float) -> str:
    """Three significant digits and an SI prefix: 9.61 M."""
    rounded = float(f"{value:.3g}")
    for scale, prefix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= scale:
            return f"{rounded / scale:#.3g}".rstrip(".") + f" {prefix}"
    return f"{rounded:g}"


def duration(nanoseconds: float) -> str:
    rounded = float(f"{nanoseconds:.3g}")
    for scale, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs")):
        if rounded >= scale:
            return f"{rounded / scale:g} {unit}"
    return f"{rounded:g} ns"


def some(texts: Iterable[str], most: int = 6) -> str:
    distinct = list(dict.fromkeys(texts))
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more


def level_name(level: int) -> str:
    return _NAME_OF_LEVEL.get(level, str(level))


def titled(target_id: str, label: str | None) -> str:
    """A target's name as people are shown it."""
    return f"{target_id} ({label})" if label else target_id


def scan_suffix(scanned: Mapping[str, str]) -> str:
    """Ends the id of one build of a scan: @main, or @cc=clang,message-bytes=64."""
    parts = [value if key == "revision" else f"{key}={value}" for key, value in scanned.items()]
    return f"@{','.join(parts)}" if parts else ""


def sizes_in_words(interface: Interface, sizes: Sizes) -> str:
    *first, last = (f"{size.label} {sizes[size.name]}" for size in interface.sizes)
    return f"{', '.join(first)} and {last} bytes" if first else f"{last} bytes"
