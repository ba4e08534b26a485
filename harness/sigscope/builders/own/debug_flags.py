"""Tells a build for tests or debugging from the one that a project ships."""

from collections.abc import Iterable, Sequence

from sigscope.builders.header import ApiError
from sigscope.targets.units import Unit

_INSTRUMENTING = (
    "-fsanitize=",
    "-fsanitize-coverage=",
    "--coverage",
    "-coverage",
    "-fprofile-arcs",
    "-fprofile-generate",
    "-fprofile-instr-generate",
    "-finstrument-functions",
    "-pg",
)


class InstrumentedError(ApiError):
    pass


def is_optimised(flags: Sequence[str]) -> bool:
    return next((flag for flag in reversed(flags) if flag.startswith("-O")), "-O0") != "-O0"


def refuse_instrumented(units: Iterable[Unit], asked: Sequence[str]) -> None:
    """`asked` are the flags of the manifest and the command line."""
    for unit in units:
        for flag in unit.settings.flags:
            if flag.startswith(_INSTRUMENTING) and flag not in asked:
                raise InstrumentedError(
                    f"its build compiles {unit.source.name} with {flag}, which changes the code's "
                    "speed, memory and branches. Choose a build without it through `target`, "
                    "`directory` or `options`, or list `sources`. If the code ships that way, add "
                    f'"{flag}" to `flags`.'
                )
