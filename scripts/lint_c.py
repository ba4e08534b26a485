"""Runs clang-tidy on every C file, each with the flags that it is built with.

Usage: lint_c.py [FILE...]
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from sigscope.builders.compile import arguments_of
from sigscope.builders.header import ENTRY_SOURCES
from sigscope.builders.options import BuildOptions
from sigscope.builders.plan import plan_build
from sigscope.host import cpu, paths
from sigscope.host.tools import in_parallel, run_tool
from sigscope.platforms.emulator.extra import unicorn_flags
from sigscope.platforms.programs import SETTINGS
from sigscope.targets.catalog import builtin_targets
from sigscope.targets.recipe import recipe_for
from sigscope.targets.resolve import resolve_one
from sigscope.targets.units import Settings, Unit

PROJECT = Path(__file__).resolve().parent.parent
CLANG_TIDY = "clang-tidy-19"


def planned_units() -> Iterator[Unit]:
    """Those of each built-in target, from its widest back end down; then the entry's."""
    seen: set[frozenset[Path]] = set()
    for target in builtin_targets():
        # Most sets of a scheme have the same files, and planning each is slow.
        if (sources := frozenset(u.source for u in recipe_for(target, "portable").units)) in seen:
            continue
        seen.add(sources)
        for isa in reversed(target.isas or ["portable"]):
            options = BuildOptions(isa=None if isa == "dispatch" else isa)
            yield from plan_build(target, options).units
    toy = plan_build(resolve_one(str(PROJECT / "tests/toy")), BuildOptions())
    names = ("SGS_FUNCTION_0=a", "SGS_FUNCTION_1=b", "SGS_FUNCTION_2=c", "SGS_LENGTH=size_t")
    sizes = ("SGS_SIG_BYTES=16", "SGS_FRAME_BYTES=7", "SGS_SIZE_LIST=1", "SGS_DETACHED")
    settings = toy.glue[0].settings + toy.recipe.settings
    asking = Settings(defines=("SGS_HEADER=<api.h>", *names, *sizes)) + settings
    yield from (
        Unit(ENTRY_SOURCES / name, asking) for name in ("names.c", "sizes.c", "signature.c")
    )


def fitting_unit(source: Path, known: list[Settings]) -> Unit:
    """For a file that no built-in target lists: the first settings under which it compiles."""
    parts = (path for path in paths.RUNNER.iterdir() if path.is_dir())
    shared = (paths.IMPL / "common", *parts, ENTRY_SOURCES / "kernel")
    folders: tuple[Path, ...] = (source.parent, *shared, PROJECT / "tests")
    # The bridge to dudect needs some dudect.h.
    folders += (PROJECT / "tests/timing/standin", paths.IMPL / "lanes/include")
    plain = SETTINGS + Settings(folders, flags=(*cpu.compiler_flags("avx512"), *unicorn_flags()))
    for settings in (plain, *(each + plain for each in known)):
        unit = Unit(source, settings)
        if run_tool(["cc", *arguments_of(unit), "-fsyntax-only", source]).returncode == 0:
            return unit
    return Unit(source, plain)


def tidy(unit: Unit) -> str:
    """What clang-tidy objects to, if anything."""
    finished = run_tool([CLANG_TIDY, "--quiet", unit.source, "--", *arguments_of(unit)])
    return finished.stdout + finished.stderr if finished.returncode else ""


def main() -> int:
    tracked = subprocess.check_output(["git", "ls-files", "-z", "*.c"], cwd=PROJECT, text=True)
    sources = [PROJECT / name for name in sys.argv[1:] or tracked.split("\0") if name]
    units = list(planned_units())
    planned = {unit.source: unit for unit in reversed(units)}
    known = list({unit.source.parent: unit.settings for unit in reversed(units)}.values())
    objections = in_parallel(lambda s: tidy(planned.get(s) or fitting_unit(s, known)), sources)
    failed = 0
    for objection in filter(None, objections):
        print(objection)
        failed += 1
    print(f"clang-tidy: {len(sources) - failed} of {len(sources)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
