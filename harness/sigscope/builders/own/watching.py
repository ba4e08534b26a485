"""Runs a step of a build under runner/watcher, which keeps it from writing to the user's folder."""

import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sigscope.builders.compile import compile_unit, link
from sigscope.builders.compiler import find_compiler
from sigscope.builders.own.attempt import Access, Use, paths_of
from sigscope.builders.own.workspace import Workspace
from sigscope.host import paths
from sigscope.host.tools import run_tool
from sigscope.model.errors import SigscopeError
from sigscope.targets.units import Settings, Unit

# CI jobs often keep these inside the project.
_STATE_OF_TOOLS = {
    "CARGO_HOME": "~/.cargo",
    "RUSTUP_HOME": "~/.rustup",
    "XDG_CACHE_HOME": "~/.cache",
}
# Python and git would otherwise write beside what they only read.
_READ_ONLY = {"PYTHONDONTWRITEBYTECODE": "1", "GIT_OPTIONAL_LOCKS": "0"}
# LeakSanitizer fails any program that is being traced, such as a generator that `check` builds.
_NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}


@functools.cache
def _watcher(_cache: Path) -> Path:
    compiler = find_compiler(shutil.which("cc") and "cc")  # $CC may be for another machine.
    unit = Unit(paths.RUNNER / "watcher/watcher.c", Settings(flags=("-O1",)))
    return link(compiler, [str(compile_unit(compiler, unit))], "")


def _zones(workspace: Workspace) -> list[str]:
    state = (os.environ.get(name) or usual for name, usual in _STATE_OF_TOOLS.items())
    homes = [Path(os.path.expanduser(each)) for each in state]  # noqa: PTH111 (there may be no home)
    free = [paths.cache_dir(), Path(tempfile.gettempdir()), *homes, Path("/dev"), Path("/proc")]
    zones = {"u": workspace.users_places, "f": free, "c": [workspace.folder]}
    words = [f"{kind}{each.resolve()}" for kind, places in zones.items() for each in places]
    if not workspace.is_fenced:
        return words
    usual = (each for attempt in workspace.attempts[:-1] for each in attempt.accesses)
    return ["s", *(f"f{path}" for path in paths_of(usual, Use.WRITTEN_ELSEWHERE)), *words]


def _accesses(log: bytes) -> Iterator[Access]:
    fields, command = os.fsdecode(log).split("\0"), ""
    for head, new_command, path in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        command = new_command or command
        yield Access(Use(head[0]), int(head[1:]), command, path)


def run_watched(
    workspace: Workspace, command: Sequence[str | Path], cwd: Path, environment: Mapping[str, str]
) -> subprocess.CompletedProcess[str]:
    """Adds to the workspace's `attempt` and `strayed`."""
    with tempfile.NamedTemporaryFile(dir=workspace.folder) as log:
        finished = run_tool(
            [_watcher(paths.cache_dir()), log.name, *_zones(workspace), "--", *command],
            cwd=cwd,
            environment={**environment, **_READ_ONLY, **_NO_LEAK_CHECK},
            holding=[workspace.lock],
        )
        accesses = list(_accesses(log.read()))
    for cause in (each.path for each in accesses if each.use is Use.UNWATCHED):
        raise SigscopeError(
            f"cannot watch its build, as the system forbids {cause}. Run sigscope outside any "
            "debugger or strace, and in a container allow ptrace and seccomp, as with docker's "
            "--cap-add=SYS_PTRACE. Or list `sources` in a sigscope.toml, with no build."
        )
    workspace.attempt.accesses += accesses
    workspace.attempt.said += finished.stdout + finished.stderr
    workspace.strayed += (Path(each.path) for each in accesses if each.use is Use.REFUSED)
    return finished
