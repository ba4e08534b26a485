"""What tests share: the command line, built targets, C programs and a toy scheme."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from sigscope import cpu, paths
from sigscope.build.compile import compile_unit, link
from sigscope.build.library import build
from sigscope.build.options import BuildOptions
from sigscope.build.plan import plan_build
from sigscope.targets.recipe import Unit
from sigscope.targets.resolve import resolve_one

PROJECT = Path(__file__).resolve().parent.parent
TOY = PROJECT / "tests/toy"
SANITIZERS = ("-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")


def sigscope(*arguments, status=0, env=None, cwd=None):
    """Runs the command, and checks its exit status (unless None) and that it had no traceback."""
    finished = subprocess.run(
        [sys.executable, "-m", "sigscope", *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {"SIGSCOPE_DEBUG": "1"} | (env or {}),
        cwd=cwd,
        check=False,
    )
    said = finished.stdout[-3000:] + finished.stderr[-3000:]
    assert "Traceback" not in finished.stderr, said
    assert status in (None, finished.returncode), f"status {finished.returncode}\n{said}"
    return finished


def need_isa(isa):
    if isa and (missing := cpu.missing_features(isa)):
        pytest.skip(f"this CPU lacks {', '.join(missing)}")


def need_tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def built(target, isa=None, *, options=(), cflags=(), cc=None):
    """The target's Library, for sigscope.session.Session. Skips if the CPU cannot run it."""
    need_isa(isa)
    return build(resolve_one(str(target)), BuildOptions(cc, tuple(cflags), isa, tuple(options)))


def c_program(source, target, isa=None, *, options=(), cflags=(), cc=None, libraries=()):
    """Links a C file that has main() and randombytes() with a target's sources and settings."""
    need_isa(isa)
    choices = BuildOptions(cc, tuple(cflags), isa, tuple(options))
    plan = plan_build(resolve_one(str(target)), choices)
    settings = plan.recipe.settings
    folders = (*settings.include_dirs, paths.IMPL / "common", PROJECT / "tests")
    driver = Unit(Path(source), replace(settings, flags=plan.flags, include_dirs=folders))
    objects = [str(compile_unit(plan.compiler, unit)) for unit in (driver, *plan.units)]
    linked = [f"-l{name}" for name in (*plan.recipe.libraries, *libraries)]
    return link(plan.compiler, [*plan.flags, *objects, *linked], "")


def run_program(*command):
    """Returns the standard output of a program that must succeed."""
    finished = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout[-3000:] + finished.stderr[-3000:]
    return finished.stdout


def toy_scheme(folder, *, keygen="", sign="", verify="", prelude=""):
    """Copies tests/toy into `folder`, with C statements run at the start of each operation."""
    shutil.copytree(TOY, folder, dirs_exist_ok=True)
    hooks = {"PRELUDE": prelude, "KEYGEN": keygen, "SIGN": sign, "VERIFY": verify}
    text = (TOY / "toy.c").read_text()
    for name, code in hooks.items():
        text = text.replace(f"/* {name} */", code)
    Path(folder, "toy.c").write_text(text)
    return Path(folder)
