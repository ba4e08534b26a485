"""Finds where a build left its copy for the user's folder, by a path that it put together."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sigscope.builders.cache import inputs_of
from sigscope.builders.elf import is_from_a_compiler
from sigscope.builders.header import ApiError
from sigscope.builders.own.calling import MAKE_IT_RELATIVE
from sigscope.builders.own.products import Ledger, Product
from sigscope.builders.own.questions import questions_of
from sigscope.builders.own.workspace import Workspace
from sigscope.host.store import file_digest


def _read_by(ledger: Ledger, product: Product) -> Iterator[Path]:
    yield from product.binaries
    for unit in filter(ledger.objects.__contains__, product.all_units):
        yield from inputs_of(ledger.objects[unit])


def _tests_the_users_folder(workspace: Workspace) -> bool:
    """No trial can hide a file there."""
    for each in (q for attempt in workspace.attempts for q in questions_of(attempt)):
        listed = each.listing.folders if each.listing else ()
        tested = (*filter(Path.is_file, each.named | each.opened), *listed)
        if any(map(workspace.in_the_users_folder, tested)):
            return True
    return False


def refuse_reads(workspace: Workspace, read: Iterable[Path]) -> None:
    """A file that the copy holds unchanged does no harm, unless a step may have been skipped."""
    rewritten, is_guarded = workspace.rewritten(), _tests_the_users_folder(workspace)
    for path in filter(Path.is_file, sorted(set(read))):
        original = workspace.in_the_users_folder(path)
        if original and (is_guarded or original in rewritten or not workspace.has_copied(original)):
            raise ApiError(
                f"its build reads {original} from your folder, where an earlier build may have "
                f"left it. {MAKE_IT_RELATIVE}"
            )


def refuse_escapes(workspace: Workspace, ledger: Ledger, product: Product) -> None:
    refuse_reads(workspace, _read_by(ledger, product))
    foreign = {file_digest(path) for path in product.binaries if is_from_a_compiler(path)}
    for old in sorted(workspace.withheld - workspace.restored if foreign else ()):
        if file_digest(old) in foreign:
            raise ApiError(
                f"its build gives the very bytes of {old}, which an earlier build left, so it may "
                "have copied that file. Move it out of the project."
            )
