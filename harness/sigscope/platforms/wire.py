"""A case as the numbers that harness/runner/core/target.c reads."""

from collections.abc import Iterable, Iterator

from sigscope.model.interface import Interface
from sigscope.platforms.platform import Load

_DAMAGES = (None, "flip", "replace", "resize")


def number_of(interface: Interface, buffer: str) -> int:
    return list(interface.buffers).index(buffer)


def set_of(interface: Interface, buffers: Iterable[str]) -> int:
    return sum(1 << number_of(interface, name) for name in set(buffers))


def _buffers(load: Load) -> Iterator[int]:
    interface = load.artifact.interface
    extents = load.artifact.extents(load.case.message_bytes)
    used = {name for each in load.case.operations for name in each.inputs + each.outputs}
    # The streams before this one are the operations' coins.
    stream = len(interface.operations)
    for name, buffer in interface.buffers.items():
        is_random = buffer.fill in ("drawn", "coins")
        yield buffer.capacity(extents) if name in used else 0
        yield from (stream if is_random else 0, buffer.shares, len(buffer.content), *buffer.content)
        stream += is_random


def _steps(load: Load) -> Iterator[int]:
    interface, case = load.artifact.interface, load.case
    ready: set[str] = set()
    for step, operation in enumerate(case.operations):
        is_last = step == len(case.operations) - 1
        may_fail = case.may_fail if is_last else step >= case.start_of_prelude
        damaged = operation.rejection.input if operation.rejection and case.damage else None
        is_honest = not damaged and (case.must_agree or not is_last)
        agreement = operation.agreement if is_honest else None
        yield interface.operations.index(operation)
        yield from (operation.role == "main", may_fail)
        yield set_of(interface, (name for name in operation.inputs if name not in ready))
        yield set_of(interface, operation.inputs + operation.borrowed)
        yield from (set_of(interface, each) for each in (operation.borrowed, operation.outputs))
        yield set_of(interface, operation.resized)
        yield operation.returns is not None and not (damaged or may_fail)
        yield (operation.returns or 0) % 2**32
        yield agreement is not None
        compared = (agreement.output, agreement.original) if agreement else ()
        yield from [number_of(interface, name) for name in compared] or (0, 0)
        yield _DAMAGES.index(case.damage if damaged else None)
        yield number_of(interface, damaged) if damaged else 0
        # A call of the prelude leaves the next to draw its own message.
        ready.update(operation.outputs, () if may_fail else operation.inputs)


def encoded(load: Load) -> str:
    interface = load.artifact.interface
    secrets = set_of(interface, interface.secrets(tuple(interface.buffers)))
    contexts = (name for name, buffer in interface.buffers.items() if buffer.is_context)
    head = (secrets, set_of(interface, contexts), len(interface.buffers), len(load.case.operations))
    return ",".join(str(int(number)) for number in (*head, *_buffers(load), *_steps(load)))
