"""Refuses code that depends on what a clean checkout would not hold, unless that is a source.

The build takes every step by now. But a step may still use what an earlier build left, so the
build runs without that, and must give the same code.
"""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from sigscope.builders.header import ApiError
from sigscope.builders.own.attempt import Attempt, Use, paths_of
from sigscope.builders.own.calling import CommandError
from sigscope.builders.own.clues import clues_of_generation
from sigscope.builders.own.guards import Guards, by_name, in_groups
from sigscope.builders.own.questions import (
    folders_of,
    inputs_of_steps,
    outputs_of_steps,
    questions_of,
)
from sigscope.builders.own.staleness import edited_error, left_over_error
from sigscope.builders.own.workspace import Workspace
from sigscope.host.store import file_digest
from sigscope.targets.finding import SOURCE_SUFFIXES, is_code

Outcome = TypeVar("Outcome")


class _BuildWithout(NamedTuple):
    code: set[object] | None
    """None if the build failed."""
    not_remade: set[Path]


class Suspects(NamedTuple):
    products: frozenset[Path]
    doubtful: frozenset[Path]
    """They may be sources."""
    changed: set[Path]
    """They differ from git's version, and the build edits them, or may test whether to."""
    edited: set[Path]
    """In place, by the project's own steps."""
    clues: dict[Path, str]


def _is_alike(code: set[object] | None, usual: set[object], steady: set[object]) -> bool:
    return code is not None and len(code) == len(usual) and steady <= code


def _only_lacks(code: set[object], usual: set[object], steady: set[object]) -> bool:
    return len(code) < len(usual) and len(code - steady) <= len(usual - steady)


def _is_only_touched(copy: Path) -> bool:
    """`touch x.c` only forces a compilation, though a library builds with x.c empty."""
    return copy.suffix in SOURCE_SUFFIXES and copy.is_file() and not copy.stat().st_size


def _hiding(workspace: Workspace, compiled: set[Path], new: set[Path]) -> Iterator[Path]:
    """Those with a namesake that the build wrote or, if they are new, that git tracks."""
    names = {path.name for path in compiled & new}
    others = {path for path in workspace.code if path.name in names}
    tracked = by_name(others - workspace.repositories.untracked(others))
    written = by_name(filter(Path.is_file, paths_of(workspace.attempt.accesses, Use.WRITTEN)))
    for path in compiled:
        rivals = written[path.name] + (tracked[path.name] if path in new else [])
        if set(map(file_digest, rivals)) - {file_digest(workspace.copy_of(path))}:
            yield path


def _written(workspace: Workspace, attempts: Iterable[Attempt]) -> set[Path]:
    outputs = (path for attempt in attempts for path in outputs_of_steps(attempt))
    return set(map(workspace.as_the_users, outputs))


def suspects_of(guards: Guards, also_compiled: Set[Path] = frozenset()) -> Suspects:
    workspace, build = guards.workspace, guards.build
    attempt, git, home = workspace.attempt, workspace.repositories, build.directory

    def users_files(paths: Iterable[Path]) -> set[Path]:
        originals = set(map(workspace.as_the_users, paths))
        return set(filter(Path.is_file, filter(workspace.has_copied, originals)))

    optional = users_files(p for q in questions_of(attempt) for p in q.named | q.opened)
    used = users_files(inputs_of_steps(attempt) | also_compiled) | optional
    homes = folders_of([*build.kept, guards.root / "*", home / "*"])
    links = {p for p in folders_of(used) - homes if p.is_symlink() and workspace.has_copied(p)}
    written = workspace.rewritten(users_files(paths_of(attempt.accesses, Use.WRITTEN)))
    written |= used & workspace.restored & workspace.generated
    exempt = {*build.kept, *(workspace.restored - workspace.generated)}
    edited = written & _written(workspace, workspace.attempts)
    changed = git.changed(edited & used | optional) - exempt
    new = git.not_added(used, home)
    doubtful = git.uncommitted((used & written) - (changed & edited) | links)
    doubtful.update(path for path in new & optional if not is_code(path))
    compiled = users_files(attempt.compiled | also_compiled)
    doubtful.update(_hiding(workspace, git.uncommitted(compiled), new))
    unexplained = used - written - exempt - guards.made_with_kept
    clues = clues_of_generation(workspace, unexplained, home)
    products = git.ignored(used | links, home) | guards.seeming_products() | set(clues)
    # The manifest's command runs only in the copy, so it has left no edit in the user's file.
    named = re.findall(r"[\w.+-]+", build.text)
    by_manifest = {path for path in git.untracked(edited) if path.name in named}
    return Suspects(
        frozenset(products - exempt),
        frozenset(doubtful - products - exempt),
        changed,
        edited - by_manifest,
        clues,
    )


@dataclass
class Leftovers(Generic[Outcome]):
    guards: Guards
    attempt: Callable[[], Outcome]
    """As for Guards."""
    code_of: Callable[[Outcome], set[object]]
    _trials: dict[frozenset[Path], _BuildWithout] = field(default_factory=dict)
    _in_workspace: dict[frozenset[Path], Outcome] = field(default_factory=dict)
    """The last attempt if it worked, by the files that it lacked."""

    def without_them(self, outcome: Outcome) -> Outcome:
        """Takes that of the last attempt. The workspace then holds the one that it returns."""
        products, doubtful, changed, edited, clues = suspects_of(self.guards)
        if not (products or doubtful or changed):
            return outcome
        usual, dropped = self.code_of(outcome), frozenset[Path]()
        root, kept = self.guards.root, self.guards.build.kept
        git, home = self.guards.workspace.repositories, self.guards.build.directory
        self._refuse_earlier_edits(usual, changed, edited)
        if self._without(products | doubtful).code == usual:
            return self._in_workspace[products | doubtful]
        steady = self._steady(usual)
        for files in filter(None, (products, *in_groups(doubtful))):
            code, not_remade = self._without(dropped | files)
            is_needed = code is None or (bool(not_remade) and _only_lacks(code, usual, steady))
            if _is_alike(code, usual, steady):
                dropped |= files
            elif files is products or not is_needed:
                raise self._error(files, not_remade, clues)
            elif unproven := files & edited - changed:
                adding = git.how_to_add(unproven, home)
                raise edited_error(root, unproven, kept, adding, is_tracked=False)
        return self._in_workspace.get(dropped) or self._run(dropped)

    def _error(self, files: Set[Path], not_remade: set[Path], clues: dict[Path, str]) -> ApiError:
        """`keep` is no cure for a file that the build makes, so the others come first."""
        guards, named = self.guards, files & not_remade or files
        git, build = guards.workspace.repositories, guards.build
        clue = min((clues[path] for path in named if path in clues), default="")
        adding = git.how_to_add(named, build.directory) if clue else ""
        return left_over_error(
            guards.root, named, build.kept, clue, adding, is_remade=not not_remade
        )

    def _steady(self, usual: set[object]) -> set[object]:
        """A build that writes the time into its code never gives quite the same."""
        return usual & (self._without(frozenset()).code or usual)

    def _refuse_earlier_edits(
        self, usual: set[object], changed: set[Path], edited: set[Path]
    ) -> None:
        """The changes may also be the user's, so the code is never taken from these trials."""
        workspace, guards = self.guards.workspace, self.guards
        results = {path: file_digest(workspace.copy_of(path)) for path in changed}
        while changed:
            code = None
            with contextlib.suppress(CommandError), workspace.lacking(frozenset(), changed):
                code = self.code_of(self.attempt())
            if only_read := changed - edited - _written(workspace, [workspace.attempt]):
                changed = changed - only_read
                continue
            other = {p for p in changed if file_digest(workspace.copy_of(p)) != results[p]}
            if code == usual or (not other and _is_alike(code, usual, self._steady(usual))):
                return
            kept = guards.build.kept
            raise edited_error(guards.root, other or changed, kept, "git add", is_tracked=True)

    def _run(self, files: frozenset[Path]) -> Outcome:
        self._in_workspace = {}
        with self.guards.workspace.lacking(files):
            self._in_workspace[files] = self.attempt()
        return self._in_workspace[files]

    def _without(self, files: frozenset[Path]) -> _BuildWithout:
        if files not in self._trials:
            workspace, code = self.guards.workspace, None
            with contextlib.suppress(CommandError):
                code = self.code_of(self._run(files))
            self.guards.refuse_if_stopped(workspace.attempt, files)
            if any(map(_is_only_touched, map(workspace.copy_of, files))):
                code = None
            not_remade = {path for path in files if not workspace.copy_of(path).exists()}
            self._trials[files] = _BuildWithout(code, not_remade)
        return self._trials[files]
