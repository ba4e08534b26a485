"""Builds the targets of a command that is going to run them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sigscope.builders.artifact import Artifact, build_all
from sigscope.builders.options import BuildOptions, require_runnable, scanned_options
from sigscope.host.store import file_digest
from sigscope.model.errors import SigscopeError
from sigscope.model.interface import MESSAGE
from sigscope.platforms.recorder import Recorder
from sigscope.targets.target import Target


def _warn_of_idle_scans(artifacts: Sequence[Artifact], recorder: Recorder) -> None:
    """As when a define is misspelt."""
    firsts: dict[object, str] = {}
    for artifact in (each for each in artifacts if each.target.scanned):
        target = artifact.target
        others = [target.scanned.get(name) for name in ("revision", "message-bytes")]
        binary = (replace(target, scanned={}).id, *others, *map(file_digest, artifact.code_paths))
        if (first := firsts.setdefault(binary, target.id)) != target.id:
            recorder.warn(f"{target.id} is the same binary as {first}: the scan changed nothing.")


def _refuse_lengths_of_no_message(artifacts: Sequence[Artifact]) -> None:
    for artifact in artifacts:
        sizes = (buffer.size for buffer in artifact.interface.buffers.values())
        if "message-bytes" in artifact.target.scanned and all(MESSAGE not in s for s in sizes):
            name = replace(artifact.target, scanned={}).id
            raise SigscopeError(f"{name} takes no message. Leave message-bytes out of --scan.")


def runnable_artifacts(
    targets: Sequence[Target], options: BuildOptions, recorder: Recorder
) -> list[Artifact]:
    """Those that build. Each of the others is recorded as a failure."""
    if options.isa:
        require_runnable(options.isa)
    alike: dict[BuildOptions, list[int]] = defaultdict(list)
    for index, target in enumerate(targets):
        alike[scanned_options(options, target)].append(index)
    outcomes = {
        index: outcome
        for own, indices in alike.items()
        for index, outcome in zip(
            indices, build_all([targets[i] for i in indices], own), strict=True
        )
    }
    artifacts = []
    for index, target in enumerate(targets):
        if isinstance(outcome := outcomes[index], Artifact):
            artifacts.append(outcome)
        else:
            recorder.fail(target, outcome)
    _refuse_lengths_of_no_message(artifacts)
    _warn_of_idle_scans(artifacts, recorder)
    for artifact in artifacts:
        if ignored := artifact.plan.ignored_choices(in_matrix=False):
            recorder.warn(f"{artifact.target.id}: {ignored}")
    return artifacts
