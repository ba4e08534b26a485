"""A signer that fits no API is audited only if one that does fit has called it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from sigscope.audit.other_apis import WAY_OUT
from sigscope.audit.taint.code import Stretch
from sigscope.builders.locations import demangled, locate

_SAMPLED_BYTES = 2


def uncalled(misfits: Sequence[str], reached: Iterable[Stretch]) -> Iterator[str]:
    """A blind spot for each that did not run, even inlined."""
    stretches = list(reached) if misfits else []
    ran: set[str | None] = set()
    for path in {each.path for each in stretches}:
        own = (each for each in stretches if each.path == path)
        samples = chain(*(range(each.start, each.end, _SAMPLED_BYTES) for each in own))
        frames = locate(path, samples, borrow_lines=False)
        ran.update(frame.function for each in frames.values() for frame in each)
    for name in demangled(misfits):
        if name not in ran:
            yield f"{name} fits no API, so it never ran. Call it from one that does, {WAY_OUT}"
