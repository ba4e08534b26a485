"""Says what the tests of an operation covered."""

from sigscope.audit.coverage import binary_digest, listed_places
from sigscope.audit.power.scout import Scouting
from sigscope.audit.power.source import image_listing
from sigscope.builders.artifact import Artifact
from sigscope.model.case import Case
from sigscope.model.interface import MESSAGE
from sigscope.model.results.audit import AuditCoverage
from sigscope.model.results.audit_power import PowerDetail
from sigscope.platforms.emulator.reach import unreached
from sigscope.platforms.emulator.tally import first_own_address


def coverage_of(
    artifact: Artifact, case: Case, detail: PowerDetail, scouting: Scouting
) -> AuditCoverage:
    image, compiler = artifact.path, artifact.plan.compiler
    first, listing = first_own_address(image), image_listing(image, compiler)
    own = {address for address in scouting.reached if address >= first}
    left = sorted(unreached(image, compiler, own))
    has_message = any(
        MESSAGE in artifact.interface.buffers[name].size for name in case.operation.inputs
    )
    return AuditCoverage(
        binary=binary_digest(artifact),
        searched=scouting.count,
        tracked=detail.retests + 1,
        instructions=detail.instructions,
        message_bytes=(case.message_bytes, case.message_bytes) if has_message else None,
        reached_bytes=sum(listing[address].size for address in own if address in listing),
        unreached_bytes=sum(end - start for start, end in left),
        unreached=listed_places([(image, start) for start, _ in left]),
    )
