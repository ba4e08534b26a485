"""Tells a build for tests or debugging from the one that a project ships."""

import re
from collections.abc import Iterable, Sequence

from sigscope.builders.header import ApiError
from sigscope.targets.units import Unit

# gcc takes --name for -fname, and hands what follows -Wp, to the compiler proper.
_INSTRUMENTING = re.compile(
    r"""(-Wp,(.*,)?)? (
        -pg? | --?coverage | (-f|--) (
            sanitize(-coverage)?=.+ | (condition|path)-coverage
            | profile(-arcs)? | (cs-)?profile-(instr-)?generate(=.*)? | memory-profile(=.*)?
            | instrument-function(s|s-once|s-after-inlining|-entry-bare) | xray-instrument
        )
    ) (,.*)?""",
    re.VERBOSE,
)


class InstrumentedError(ApiError):
    pass


def is_optimised(flags: Sequence[str]) -> bool:
    return next((flag for flag in reversed(flags) if flag.startswith("-O")), "-O0") != "-O0"


def refuse_instrumented(units: Iterable[Unit], asked: Sequence[str]) -> None:
    """`asked` are the flags of the manifest and the command line."""
    for unit in units:
        for flag in unit.settings.flags:
            if _INSTRUMENTING.fullmatch(flag) and flag not in asked:
                raise InstrumentedError(
                    f"its build compiles {unit.source.name} with {flag}, which changes the code's "
                    "speed, memory and branches. Choose a build without it through `target`, "
                    "`directory` or `options`, or list `sources`. If the code ships that way, add "
                    f'"{flag}" to `flags`.'
                )
