"""Refuses the output of a project's scripts among files that are compiled with no build."""

from collections.abc import Collection, Sequence
from pathlib import Path

from sigscope.builders.compile import files_read_by
from sigscope.builders.compiler import Compiler
from sigscope.builders.own.clues import clues_in_scripts
from sigscope.builders.own.questions import folders_of
from sigscope.builders.own.repositories import Repositories
from sigscope.builders.own.staleness import left_over_error
from sigscope.host import paths
from sigscope.targets.units import Unit


def refuse_configured(
    root: Path, kept: Collection[Path], compiler: Compiler, units: Sequence[Unit]
) -> None:
    """Only an ignored file beside tracked ones counts, as fetched code fills an ignored folder."""
    if not (git := Repositories([root, *root.parents], paths.cache_dir())).tracked:
        return
    ignored = git.ignored(files_read_by(compiler, units).difference(kept), root)
    folders = folders_of(git.tracked) if ignored else set()
    among = {path.parent.resolve() / path.name: path for path in ignored}
    if not (beside := {path for path in among if path.parent in folders}):
        return
    if clues := clues_in_scripts(git.tracked, root.resolve(), lambda _: beside):
        files = [among[path] for path in clues]
        raise left_over_error(root, files, kept, min(clues.values()), git.how_to_add(files, root))
