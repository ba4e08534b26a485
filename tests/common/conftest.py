import subprocess
from pathlib import Path

import pytest

from sigscope.build.compile import compile_unit, link
from sigscope.build.plan import DEFAULT_FLAGS
from sigscope.build.tools import find_compiler
from sigscope.targets.recipe import Settings, Unit, recipe_for
from sigscope.targets.resolve import resolve_one
from support import need_isa

HERE = Path(__file__).parent


@pytest.fixture
def run_driver():
    """Feeds a driver one line for each case, and returns the words of each line that it prints."""

    def run(source, fragment, isa, cases):
        need_isa(isa)
        compiler, defaults = find_compiler(), Settings(flags=DEFAULT_FLAGS)
        recipe = recipe_for(resolve_one(str(HERE / fragment)), isa)
        # With lengths that are not constants, -O3 spends long on unrolling.
        driver = Unit(HERE / source, recipe.settings + Settings(flags=("-O1",)))
        units = [Unit(unit.source, defaults + unit.settings) for unit in (driver, *recipe.units)]
        program = link(compiler, [str(compile_unit(compiler, unit)) for unit in units], "")
        lines = "".join(" ".join(map(str, case)) + "\n" for case in cases)
        output = subprocess.check_output([program], input=lines, text=True)
        return [line.split() for line in output.splitlines()]

    return run
