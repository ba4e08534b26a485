"""Finds buffers that are declared shorter than the code takes them to be.

What lies past the end of a secret is never marked, so no engine's silence would mean anything.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

from sigscope.audit.generators import with_generators
from sigscope.builders.artifact import Artifact
from sigscope.model.case import Case
from sigscope.model.options import Limits
from sigscope.platforms import wire
from sigscope.platforms.choice import platform_of
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import Load, Probe, observe

_WIDEST_ALIGNMENT, _AMPLE_GAP = 64, 2048

Guards = list[str]
"""The arguments `guarded_buffer` of harness/runner/core/round.h."""


def overruns(artifact: Artifact, case: Case, run: Callable[[Guards], object]) -> Iterator[str]:
    """`run` makes calls of the case. A fault that guard pages do not explain is raised."""
    interface, extents = artifact.interface, artifact.extents(case.message_bytes)
    used = {name for each in case.operations for name in each.inputs + each.outputs}
    # A scheme's public buffers hide no secret, and are for `check` to judge.
    sizes = {
        name: buffer.capacity(extents)
        for name, buffer in interface.buffers.items()
        if name in used - set(interface.messages) and (buffer.secret or not interface.namespace)
    }

    def crashes(gaps: Mapping[str, int]) -> bool:
        try:
            run([f"{wire.number_of(interface, name)},{gap}" for name, gap in gaps.items()])
        except TargetFault as fault:
            if fault.kind != "crash":
                raise
            return True
        return False

    if not crashes(dict.fromkeys(sizes, 0)):
        return
    run([])
    for name, size in sizes.items():
        # A buffer that ends at a page may be badly aligned, and crash the code for that alone.
        if crashes({name: 0}) and (
            crashes({name: -size % _WIDEST_ALIGNMENT}) or not crashes({name: _AMPLE_GAP})
        ):
            yield (
                f"it runs past the {size:,} bytes of `{interface.buffers[name].title}`, and what "
                "lies there is not marked. Declare the size that the code uses."
            )


@cache
def usual_overruns(artifact: Artifact, case: Case, limits: Limits) -> tuple[str, ...]:
    """The target's own crash or hang shows here too, under the user's limits."""

    def run(guards: Guards) -> None:
        probe = with_generators(Probe("once", {"guarded_buffer": guards}))
        observe(platform_of(artifact), probe, [Load(artifact, case)], limits)

    return tuple(overruns(artifact, case, run))
