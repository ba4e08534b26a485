"""Says what a study covered, and lists the code that it did not reach."""

from collections.abc import Iterable

from sigscope.audit.coverage import binary_digest, listed_places
from sigscope.audit.taint.code import CodeSet, Stretch
from sigscope.audit.taint.study import Study
from sigscope.builders.artifact import Artifact
from sigscope.builders.elf import glue_addresses
from sigscope.model.results.audit import AuditCoverage


def coverage_of(artifact: Artifact, study: Study, others: Iterable[Study]) -> AuditCoverage:
    """What the `others`, of other back ends, reached or could reach is theirs to count."""
    addresses = glue_addresses(artifact.path)
    glue = Stretch(artifact.path, addresses.start, addresses.stop)
    unreached = set(study.reached.missing(CodeSet([glue]).missing(study.unreached)))
    for other in others:
        unreached = set(other.reached.missing(unreached))
    own_first = sorted(unreached, key=lambda each: (each.path not in artifact.code_paths, each))
    apis = list(dict.fromkeys(study.apis))
    return AuditCoverage(
        binary=binary_digest(artifact),
        searched=study.searched,
        tracked=study.tracked,
        instructions=study.instructions,
        message_bytes=(min(study.lengths), max(study.lengths)) if study.lengths else None,
        apis=apis if len(apis) > 1 else [],
        reached_bytes=len(study.reached) - study.reached.bytes_in(glue),
        unreached_bytes=len(CodeSet(unreached)),
        unreached=listed_places([(each.path, each.start) for each in own_first]),
        forced=list(study.forced.values()),
        gaps=[*dict.fromkeys(study.gaps), *study.unexamined.gaps()],
    )
