"""Says what the tests of an operation covered."""

from sigscope.audit.coverage import binary_digest, listed_places
from sigscope.audit.power.selection import PublicSelection
from sigscope.audit.power.source import image_listing
from sigscope.builders.artifact import Artifact
from sigscope.model.case import Case
from sigscope.model.interface import MESSAGE
from sigscope.model.results.audit import AuditCoverage
from sigscope.model.results.audit_power import PowerDetail
from sigscope.model.units import some
from sigscope.platforms.emulator.reach import unreached
from sigscope.platforms.emulator.tally import first_own_address

_MOST_NAMED_WORDS = 4


def coverage_of(
    artifact: Artifact, case: Case, detail: PowerDetail, selection: PublicSelection
) -> AuditCoverage:
    image, compiler = artifact.path, artifact.plan.compiler
    first, listing = first_own_address(image), image_listing(image, compiler)
    own = {address for address in selection.reached if address >= first}
    left = sorted(unreached(image, compiler, own))
    has_message = any(
        MESSAGE in artifact.interface.buffers[name].size for name in case.operation.inputs
    )
    refused = some((f"{word:#x}" for word in selection.refused_words), _MOST_NAMED_WORDS)
    return AuditCoverage(
        binary=binary_digest(artifact),
        searched=selection.scouted,
        tracked=detail.retests + 1,
        instructions=detail.instructions,
        message_bytes=(case.message_bytes, case.message_bytes) if has_message else None,
        reached_bytes=sum(listing[address].size for address in own if address in listing),
        unreached_bytes=sum(end - start for start, end in left),
        unreached=listed_places([(image, start) for start, _ in left]),
        gaps=[f"public inputs filled with {refused}, on which it fails"] if refused else [],
    )
