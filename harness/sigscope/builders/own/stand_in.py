"""Acts as the compiler of a project's build.

So the user's compiler and flags reach every file whatever the build sets, we know what each file
was compiled with, and the build can run afresh each time while its objects come from our cache.
"""

import contextlib
import marshal
import os
import re
import shlex
import shutil
import socketserver
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from sigscope.builders.cache import inputs_of
from sigscope.builders.compile import BuildError, compile_unit
from sigscope.builders.own.command_line import CommandLine, expanded, parse
from sigscope.builders.own.overrides import Overrides
from sigscope.builders.own.products import Ledger
from sigscope.builders.own.questions import PROBING
from sigscope.builders.own.watching import run_watched
from sigscope.builders.own.workspace import Workspace
from sigscope.builders.symbols import HOST_GENERATOR
from sigscope.host.store import cached_text
from sigscope.model import interfaces
from sigscope.model.errors import SigscopeError
from sigscope.targets.finding import code_of, seems_to_define
from sigscope.targets.units import Settings, Unit

_NAMES = ("cc", "gcc", "clang", "c++", "g++", "clang++")
# NIST's program, which signs a hundred messages and writes only its known answers.
_KAT_PROGRAM = re.compile(r"PQCgenKAT\w*\.c")
_FLAG_OF_VARIABLE = {"CPATH": "-I", "C_INCLUDE_PATH": "-isystem", "CPLUS_INCLUDE_PATH": "-isystem"}

_Answer = tuple[list[str], dict[str, str], int, str]
"""A command to become and its environment, or else a status and a message."""


def _is_test_program(source: Path) -> bool:
    """Or its generator. The scheme needs neither, and they often want OpenSSL."""
    code = code_of(source)
    if any(seems_to_define(code, name) for name in interfaces.first_functions()):
        return False
    calls_scheme = any(name in code for name in interfaces.first_functions())
    return seems_to_define(code, HOST_GENERATOR) or (calls_scheme and seems_to_define(code, "main"))


def _write_script(path: Path, text: str) -> None:
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class StandIn:
    def __init__(self, workspace: Workspace, overrides: Overrides, *, skips_kats: bool) -> None:
        self.ledger = Ledger(overrides.compiler)
        self.asked_for: set[str] = set()
        """The names by which the build called its C compiler on its own sources."""
        self.has_skipped_kats = False
        self._workspace, self._overrides, self._skips_kats = workspace, overrides, skips_kats
        self._compiler, self._bin = overrides.compiler, workspace.folder / "bin"

    @contextlib.contextmanager
    def serving(self, make_flags: str) -> Iterator[dict[str, str]]:
        """Yields the environment in which a build finds it. Each make in it gets `make_flags`."""
        answer = self._answer

        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                with contextlib.suppress(KeyboardInterrupt, BrokenPipeError, EOFError):
                    self.wfile.write(marshal.dumps(answer(*marshal.loads(self.rfile.read()))))

        # Not in the cache, as a socket's path has room for only 107 bytes.
        with (
            tempfile.TemporaryDirectory(prefix="sigscope-") as private,
            socketserver.ThreadingUnixStreamServer(f"{private}/cc", Handler) as server,
        ):
            self._install(f"{private}/cc")
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield {
                    **self._install_make(make_flags),
                    "PATH": f"{self._bin}:{os.environ.get('PATH', os.defpath)}",
                    "CC": "clang" if self._compiler.is_clang else "cc",
                    "CXX": "clang++" if self._compiler.is_clang else "c++",
                    # Either would answer some calls without asking us.
                    "CCACHE_DISABLE": "1",
                    "SCCACHE_RECACHE": "1",
                }
            finally:
                server.shutdown()

    def _install(self, address: str) -> None:
        shutil.rmtree(self._bin, ignore_errors=True)
        self._bin.mkdir()
        client = [sys.executable, "-IS", str(Path(__file__).with_name("stand_in_client.py"))]
        for name in {*_NAMES, *self._workspace.compiler_names}:
            self._add_command(name, [*client, address, name])

    def _install_make(self, flags: str) -> dict[str, str]:
        """MAKEFLAGS would not do, as a build may clear it."""
        if not flags or not (real := shutil.which("make")):
            return {}
        for name in ("make", "gmake"):
            # A configured Makefile, forced to remake itself, never ends.
            self._add_command(name, [real, flags, "-o", "Makefile", "-o", "config.status"])
        return {"MAKE": "make"}

    def _add_command(self, name: str, command: Sequence[str]) -> None:
        _write_script(self._bin / name, f'exec {shlex.join(command)} "$@"')

    def _answer(
        self, process: int, name: str, cwd: str, words: list[str], variables: dict[str, str]
    ) -> _Answer:
        # The real compiler may be a script that calls cc.
        folders = variables.get("PATH", os.defpath).split(":")
        variables["PATH"] = ":".join(folder for folder in folders if folder != str(self._bin))
        real = self._compiler.cxx_command if "++" in name else self._compiler.command
        try:
            words = expanded(words, Path(cwd))
            line = parse(self._overrides.without_echo(words), Path(cwd))
            files = [*line.sources.values(), *line.inputs.values()]
            is_probe = PROBING.search(cwd) or line.output == Path(os.devnull)
            output = line.output or (Path(cwd) if line.stage != "other" and files else None)
            for path in filter(None, (output, line.dependency_file)):
                if self._workspace.in_the_users_folder(path):
                    self._workspace.strayed.append(path)
                    return [], {}, 1, ""
            if is_probe or not files or not all(map(os.path.isfile, line.sources.values())):
                return [*real, *words], variables, 0, ""
            if line.stage == "other" or (line.stage == "compile" and line.inputs):
                is_code = line.sources and all(map(self._workspace.is_the_users, files))
                return (
                    [*real, *words, *(self._overrides.words if is_code else ())],
                    variables,
                    0,
                    "",
                )
            compiled = self._workspace.attempt.compiled_for[process]
            compiled.update(line.sources.values())
            objects = {
                word: self._compile(source, line, name, Path(cwd), variables)
                for word, source in line.sources.items()
            }
            compiled.update(path for made in objects.values() for path in inputs_of(made))
            if line.stage == "compile":
                self._deliver(line, objects, Path(cwd))
            else:
                self._link(line, real, words, objects, Path(cwd), variables)
        except BuildError as error:
            return [], {}, 1, error.log
        except (SigscopeError, OSError, ValueError) as error:
            return [], {}, 1, f"{name}: error: {error}\n"
        return [], {}, 0, ""

    def _compile(
        self, source: Path, line: CommandLine, name: str, cwd: Path, variables: dict[str, str]
    ) -> Path:
        flags = ["-xc++"] if "++" in name and source.suffix == ".c" else []
        for variable, flag in _FLAG_OF_VARIABLE.items():
            if variables.get(variable) != os.environ.get(variable):
                listed = filter(None, variables.get(variable, "").split(":"))
                flags += (f"{flag}{cwd / folder}" for folder in listed)
        is_the_users = self._workspace.is_the_users(source)
        settings = Settings(flags=tuple(flags)) + line.settings
        unit = self._overrides.unit(source, settings, cwd, is_the_users=is_the_users)
        asked_for = [name] if is_the_users and "++" not in name else []
        try:
            made = compile_unit(self._compiler, unit)
        except BuildError as error:
            if not _is_test_program(source):
                self.asked_for.update(asked_for)
                self.ledger.failures[source] = error.log
                raise
            return compile_unit(self._compiler, Unit(cached_text("empty.c", ""), Settings()))
        self.ledger.add_object(unit, made)
        self.ledger.add_inputs(unit, made, self._workspace)
        self.asked_for.update(asked_for)
        return made

    def _deliver(self, line: CommandLine, objects: dict[str, Path], cwd: Path) -> None:
        for word, made in objects.items():
            output = line.output or cwd / f"{Path(word).stem}.o"
            output.unlink(missing_ok=True)
            shutil.copyfile(made, output)
            self.ledger.name_object(made, output)
            # The build starts afresh each time, so it needs the file, but nothing in it.
            if line.dependency_file or line.lists_dependencies:
                (line.dependency_file or output.with_suffix(".d")).write_text("")

    def _link(
        self,
        line: CommandLine,
        real: Sequence[str],
        words: list[str],
        objects: dict[str, Path],
        cwd: Path,
        variables: dict[str, str],
    ) -> None:
        for path in (*line.inputs.values(), *self.ledger.library_candidates(line)):
            if not path.exists() and self._workspace.original_of(path) in self._workspace.withheld:
                self._workspace.restore(self._workspace.original_of(path))
        output = line.output or cwd / "a.out"
        has_scheme = self.ledger.add_link(line, list(objects.values()), output)
        names = (unit.source.name for unit in self.ledger.trace(output).units)
        if self._skips_kats and not line.is_shared and any(map(_KAT_PROGRAM.fullmatch, names)):
            self.has_skipped_kats = True
            _write_script(output, "exit 0")
            return
        kept = (str(objects.get(word, word)) for word in words if not word.startswith("-x"))
        command = [*real, *kept, *self._overrides.flags]
        finished = run_watched(self._workspace, command, cwd, variables)
        if finished.returncode and not has_scheme:
            raise BuildError(finished.stderr)
        if finished.returncode:  # We link the scheme anew, and say then what it lacks.
            _write_script(output, f"printf %s {shlex.quote(finished.stderr)} >&2\nexit 1")
