"""Runs make, CMake or a `build` command afresh, once in each sigscope command."""

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sigscope.builders.cache import inputs_of
from sigscope.builders.compile import BuildError, compile_unit
from sigscope.builders.compiler import Compiler
from sigscope.builders.own.calling import CommandError, once, run_in
from sigscope.builders.own.demands import only_demanded
from sigscope.builders.own.guards import Guards
from sigscope.builders.own.leftovers import Leftovers
from sigscope.builders.own.overrides import Overrides
from sigscope.builders.own.products import Ledger, Product
from sigscope.builders.own.questions import has_run
from sigscope.builders.own.staleness import (
    hiding_cmakes,
    how_to_keep,
    is_of_another_commit,
    is_settings_doing,
    made_by_cmake,
    only_edited,
    refuse_doubtful,
)
from sigscope.builders.own.stand_in import StandIn
from sigscope.builders.own.workspace import Workspace
from sigscope.host.store import file_digest
from sigscope.host.tools import parallel_jobs, require_tool
from sigscope.model.errors import SigscopeError
from sigscope.targets.finding import code_of, is_code
from sigscope.targets.flags import for_language
from sigscope.targets.own_build import OwnBuild
from sigscope.targets.units import Settings, Unit

CONFIGURE_ONLY = ""
"""In place of CMake's goal."""

_ATTEMPTS = 12
# Where the first fails, -i gets past a step such as `mkdir obj`, and -t marks what cannot be made.
_TRIALS = ("-Bk", "-Bi", "-Bkt")
_MAKE_COMMAND = re.compile(r"""\bg?make(?:[ \t]+(?:"[^"]*"|'[^']*'|[^\s;&|)"'])+)+""")
_ASSIGNMENT = re.compile(r"""[ \t]+\w+[:+]?=(?:"[^"]*"|'[^']*'|[^\s"'])*""")
_CMAKE_DEFAULTS = ("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")


@dataclass(frozen=True)
class FinishedBuild:
    workspace: Workspace
    overrides: Overrides
    ledger: Ledger
    products: list[Product]
    top: Path
    """Where the names of its products start."""
    asked_for: set[str]
    guards: Guards


class Additions(NamedTuple):
    """What sigscope compiles after a build, to be done as its last step."""

    compiler: Compiler
    units: tuple[Unit, ...]
    folder: Path
    """That of the workspace for which the units were made."""

    def moved_to(self, workspace: Workspace) -> Iterator[Unit]:
        def moved(word: object) -> str:
            if (old := f"{self.folder}/") in str(word):
                return str(word).replace(old, f"{workspace.folder}/")
            return workspace.redirection.of_text(str(word))

        for unit in self.units:
            folders = tuple(Path(moved(each)) for each in unit.settings.include_dirs)
            words = (tuple(map(moved, e)) for e in (unit.settings.defines, unit.settings.flags))
            yield Unit(Path(moved(unit.source)), Settings(folders, *words))


def _commands(build: OwnBuild, workspace: Workspace, out: Path) -> Iterator[list[str | Path]]:
    redirected = workspace.redirection.of_text
    source, options = workspace.copy_of(build.directory), map(redirected, build.options)
    if build.tool == "make":
        require_tool("make", "make")
        yield ["make", *options, *map(redirected, build.goals)]
    elif build.tool == "cmake":
        cmake = require_tool("cmake", "cmake")
        yield [cmake, "-S", source, "-B", out, *_CMAKE_DEFAULTS, *options]
        if build.goals == (CONFIGURE_ONLY,):
            return
        goals = ["--target", *build.goals] if build.goals else []
        yield [cmake, "--build", out, "--parallel", str(parallel_jobs()), *goals]
    else:
        yield ["sh", "-ec", redirected(build.text)]


def _flag_variables(overrides: Overrides) -> dict[str, str]:
    flags = ["-O3", *overrides.words]
    return {
        "CFLAGS": shlex.join(for_language(flags, cxx=False)),
        "CXXFLAGS": shlex.join(for_language(flags, cxx=True)),
    }


def _missed(workspace: Workspace, log: str) -> list[Path]:
    """The withheld files that a failed build complains of."""
    complaints = "\n".join(re.findall(r".*(?:No rule to|not found|No such file|missing).*", log))
    words = set(re.findall(r"[\w.+-]+", complaints))
    return [path for path in workspace.withheld - workspace.restored if path.name in words]


def _without_settings(build: OwnBuild) -> OwnBuild:
    """Without the variables that it gives to make."""
    options = tuple(each for each in build.options if each[:1] == "-" or "=" not in each)
    text = _MAKE_COMMAND.sub(lambda command: _ASSIGNMENT.sub("", command[0]), build.text)
    return replace(build, options=options, text=text)


class _CleanBuild:
    """Runs a build as it would go in a folder where no build has run.

    Make takes a file of an earlier build for up to date. `make -B` would not, but it also undoes
    the first step of `make x.h N=5; make`. So -B is only a trial, to show the files to withhold.
    """

    def __init__(
        self, root: Path, build: OwnBuild, overrides: Overrides, additions: Additions | None = None
    ) -> None:
        self.workspace = Workspace(root, build, overrides.compiler.command, overrides.words)
        self.overrides = replace(overrides, tree=self.workspace.tree)
        self.out = self.workspace.folder / "out"
        self._root, self._build, self._additions = root, build, additions
        self._skips_kats = True
        self._trial: dict[Path, bytes] = {}
        """The user's files that the trial wrote, with what it wrote."""
        self.guards = Guards(self.workspace, lambda: self._attempt("-k"), root, build)

    def _attempt(self, make_flags: str = "") -> StandIn:
        build, workspace = self._build, self.workspace
        shutil.rmtree(self.out, ignore_errors=True)
        workspace.fill([self._root, build.directory])
        if make_flags:  # For a make that is called by its path, or with a cleared environment.
            workspace.append_to_makefiles(f"override MAKEFLAGS += {make_flags}")
        stand_in = StandIn(workspace, self.overrides, skips_kats=self._skips_kats)
        flags = _flag_variables(self.overrides) if build.tool == "build" else {}
        source = workspace.copy_of(build.directory)
        try:
            with stand_in.serving(make_flags) as compilers:
                for command in _commands(build, workspace, self.out):
                    run_in(workspace, source, command, compilers | flags, build.tool)
        except CommandError as error:
            error.asked_for = stand_in.asked_for
            if stand_in.has_skipped_kats and not make_flags:  # A later step may need them.
                self._skips_kats = False
                return self._attempt()
            raise
        if self._additions:
            self._compile(self._additions, stand_in.ledger)
        return stand_in

    def _compile(self, additions: Additions, ledger: Ledger) -> None:
        workspace = self.workspace
        for unit in additions.moved_to(workspace):
            try:
                made = compile_unit(additions.compiler, unit)
            except BuildError as error:
                said = workspace.as_the_user_knows_it(error.log)
                workspace.attempt.said += said
                raise CommandError(said, 1, self._build.tool) from error
            ledger.add_object(unit, made)
            workspace.attempt.compiled_for[os.getpid()].update((unit.source, *inputs_of(made)))

    def _try_remaking_all(self) -> bool:
        """Whether that worked."""
        for flags in _TRIALS:
            try:
                with contextlib.suppress(CommandError):
                    self._attempt(flags)
                    if flags == _TRIALS[0]:
                        return True
            finally:
                for path in self._written_in_trial():
                    self._trial.setdefault(path, self.workspace.copy_of(path).read_bytes())
        return False

    def _written_in_trial(self) -> set[Path]:
        """-t also marks a file whose rule only fails, and so makes nothing."""
        workspace = self.workspace
        written = workspace.rewritten()
        same = {p for p in written if file_digest(p) == file_digest(workspace.copy_of(p))}
        return written - (same and same & only_demanded(workspace.copied, self._build.directory))

    def _left_over(self) -> set[Path]:
        """The user's files that the last attempt left alone, though it has a rule for them."""
        workspace = self.workspace
        ruled = {*self._trial, *map(workspace.original_of, made_by_cmake(workspace))}
        old = set(filter(workspace.has_copied, ruled)) - workspace.rewritten() - workspace.restored
        old.update(hiding_cmakes(workspace, self._build.directory))
        return old.difference(workspace.generated, self._build.kept)

    def run(self) -> StandIn:
        """Again, for as long as that shows more files to withhold or to give back."""
        workspace, tool = self.workspace, self._build.tool
        if tool == "build":
            workspace.fill([self._root, self._build.directory])
        is_tried = tool == "cmake" or (tool == "build" and not workspace.has_makefile)
        as_it_lies: set[Path] = set()
        for _ in range(_ATTEMPTS):
            is_tried = is_tried or self._try_remaking_all()
            outcome: StandIn | CommandError
            try:
                outcome = self._attempt()
                needed = only_edited(workspace, self._trial, is_whole=True)
                if not workspace.generated:
                    as_it_lies = set(outcome.ledger.objects.values())
            except CommandError as error:
                outcome = error
                needed = only_edited(workspace, self._trial, is_whole=False)
                needed |= set(_missed(workspace, error.log)) - self.guards.withheld
            if needed:
                workspace.restored |= needed
            elif old := self._left_over():
                workspace.generated |= old
            elif self.guards.try_suspects():
                self._trial |= self.guards.remade
            elif isinstance(outcome, StandIn):
                self._refuse_lost_choices(set(outcome.ledger.objects.values()) != as_it_lies)
                leftovers = Leftovers(self.guards, lambda: self._attempt("-k"), self._code_made)
                return leftovers.without_them(outcome)
            else:
                break
        if isinstance(outcome, CommandError):
            if as_it_lies and (old := workspace.generated - workspace.restored):
                keep = how_to_keep(self._root, [*filter(Path.is_file, old), *self._build.kept])
                outcome.advice = (
                    "It fails only where it must make its generated files again. Mend that step, "
                    f"or if they are current, {keep}"
                )
            raise outcome
        raise SigscopeError(f"{self._build.directory} holds files of an earlier build. Clean it.")

    def _code_made(self, outcome: StandIn) -> set[object]:
        """A `build` command may only generate code, or have a compiler of its own."""
        workspace, objects = self.workspace, outcome.ledger.objects.values()
        if self._build.tool != "build":
            return set(objects)
        made = (path for path in workspace.tree.rglob("*") if not workspace.is_the_users(path))
        written = (*made, *map(workspace.copy_of, workspace.rewritten() | workspace.restored))
        code = (p for p in written if is_code(p) or (not objects and p.suffix in (".a", ".so")))
        return {*objects, *((path, file_digest(path)) for path in code)}

    def _refuse_lost_choices(self, is_other_code: bool) -> None:
        workspace, copy_of = self.workspace, self.workspace.copy_of

        def matters(path: Path) -> bool:
            old, new = code_of(path), workspace.as_the_user_knows_it(code_of(copy_of(path)))
            if is_code(path):
                differs = old.split() != new.split()
            else:
                differs = is_other_code and file_digest(path) != file_digest(copy_of(path))
            may_be_a_version = differs and old != new and has_run(workspace.attempt, "git")
            return differs and not (
                may_be_a_version and is_of_another_commit(old, new, self._build.directory)
            )

        remade = (self._trial.keys() & workspace.generated) - workspace.restored
        doubtful = sorted(path for path in remade if copy_of(path).is_file() and matters(path))
        if doubtful and (plain := _without_settings(self._build)) != self._build:
            usual = _CleanBuild(self._root, plain, self.overrides)
            usual.workspace.generated = remade | self.guards.withheld
            usual.workspace.restored = set(workspace.restored)
            with contextlib.suppress(CommandError):
                usual._attempt()
            there = usual.workspace.copy_of
            doubtful = [p for p in doubtful if not is_settings_doing(p, copy_of(p), there(p))]
        # To delete a file behind a link would be to delete a source.
        links = set(filter(Path.is_symlink, workspace.generated))
        named = {min(links.intersection(path.parents), default=path) for path in doubtful}
        refuse_doubtful(self._root, sorted(named), self._build.kept)


@once
def run_build(
    root: Path, build: OwnBuild, overrides: Overrides, additions: Additions | None = None
) -> FinishedBuild:
    """Raises CommandError."""
    if build.tool == "cmake" and overrides.compiler.core:
        bare = ("-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY")
        build = replace(build, options=(*bare, *build.options))
    clean = _CleanBuild(root, build, overrides, additions)
    stand_in, workspace = clean.run(), clean.workspace
    ledger = stand_in.ledger
    found = (path for top in (workspace.tree, clean.out) for path in sorted(top.rglob("*.a")))
    made = (path for path in found if path.is_file() and "CMakeFiles" not in path.parts)
    products = [*map(ledger.trace, made), *ledger.links.values()]
    top = clean.out if build.tool == "cmake" else workspace.copy_of(build.directory)
    return FinishedBuild(
        workspace, clean.overrides, ledger, products, top, stand_in.asked_for, clean.guards
    )
