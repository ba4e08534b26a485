"""Says what the tests of an operation covered."""

from collections.abc import Iterator, Sequence

from sigscope.audit.coverage import binary_digest, listed_places
from sigscope.audit.power.public_choices import PublicChoice
from sigscope.audit.power.selection import PublicSelection
from sigscope.audit.power.source import image_listing
from sigscope.audit.power.special_values import has_message
from sigscope.builders.artifact import Artifact
from sigscope.model.case import Case
from sigscope.model.results.audit import AuditCoverage
from sigscope.model.results.audit_power import PowerDetail
from sigscope.model.units import some
from sigscope.platforms.emulator.reach import unreached
from sigscope.platforms.emulator.tally import first_own_address

_MOST_NAMED = 4


def _gaps(refused: Sequence[PublicChoice]) -> Iterator[str]:
    if words := [f"{each.pattern[0]:#x}" for each in refused if len(each.pattern) == 1]:
        yield f"public inputs filled with {some(words, _MOST_NAMED)}, on which it fails"
    if others := [each.in_words for each in refused if len(each.pattern) != 1]:
        yield f"{some(others, 1)}, on which it fails"


def coverage_of(
    artifact: Artifact, case: Case, detail: PowerDetail, selection: PublicSelection
) -> AuditCoverage:
    image, compiler = artifact.path, artifact.plan.compiler
    first, listing = first_own_address(image), image_listing(image, compiler)
    own = {address for address in selection.reached if address >= first}
    left = sorted(unreached(image, compiler, own))
    others = (each.message_bytes for each in selection.scouted if each.message_bytes is not None)
    lengths = [case.message_bytes, *others]
    return AuditCoverage(
        binary=binary_digest(artifact),
        searched=len(selection.scouted),
        tracked=detail.retests + 1,
        instructions=detail.instructions,
        message_bytes=(min(lengths), max(lengths)) if has_message(artifact, case) else None,
        reached_bytes=sum(listing[address].size for address in own if address in listing),
        unreached_bytes=sum(end - start for start, end in left),
        unreached=listed_places([(image, start) for start, _ in left]),
        gaps=list(_gaps(selection.refused)),
    )
