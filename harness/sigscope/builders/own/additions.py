"""Holds what sigscope compiles after a build to the rules for what the build compiles.

That is listed sources, files that the build left out, and the API header. Targets share a build,
so it runs first without them. If they read a file that may be a product, it runs again with them.
"""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from sigscope.builders.compile import files_read_by
from sigscope.builders.compiler import Compiler
from sigscope.builders.own.escapes import refuse_reads
from sigscope.builders.own.leftovers import suspects_of
from sigscope.builders.own.questions import folders_of
from sigscope.builders.own.running import Additions, FinishedBuild
from sigscope.builders.own.staleness import left_over_error
from sigscope.builders.own.workspace import Workspace
from sigscope.targets.units import Unit


def _may_hold_a_product(done: FinishedBuild, files: set[Path]) -> bool:
    workspace = done.workspace
    settled = set(map(workspace.as_the_users, workspace.attempt.compiled))
    if not (files := files - (settled - workspace.rewritten(files))):
        return False
    suspects = suspects_of(done.guards, {workspace.copy_of(path).resolve() for path in files})
    doubted = suspects.products | suspects.doubtful | suspects.changed
    return bool(doubted & (files | folders_of(files))) or done.guards.has_passed_over(files)


def _content(workspace: Workspace, original: Path) -> str | None:
    copy = workspace.copy_of(original)
    if not copy.is_file():
        return None
    return workspace.as_the_user_knows_it(copy.read_text(errors="surrogateescape"))


def refuse_leftovers(
    done: FinishedBuild,
    run_with: Callable[[Additions], FinishedBuild],
    built: Collection[Unit],
    compiler: Compiler,
    units: Sequence[Unit],
) -> None:
    """`built` are those that the build gave the target."""
    workspace, guards = done.workspace, done.guards
    sources = {unit.source for unit in built}
    added = tuple(unit for unit in units if unit.source not in sources)
    read = files_read_by(compiler, added)
    refuse_reads(workspace, read)
    originals = (workspace.in_the_users_folder(p) or workspace.original_of(p) for p in read)
    files = set(filter(workspace.has_copied, originals)).difference(guards.build.kept)
    if not _may_hold_a_product(done, files):
        return
    clean = run_with(Additions(compiler, added, workspace.folder)).workspace
    # The target is compiled in the first copy, which still has the user's version of these.
    remade = files & clean.generated - workspace.generated
    if old := {path for path in remade if _content(clean, path) != _content(workspace, path)}:
        raise left_over_error(guards.root, old, guards.build.kept, is_remade=True)
