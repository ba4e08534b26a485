"""The probe "track" on an emulated core. harness/runner/modes/track_core is the other end."""

import os
import struct
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from sigscope.builders.artifact import Artifact
from sigscope.builders.locations import function_symbols
from sigscope.model.cores import Core
from sigscope.model.options import Limits
from sigscope.platforms.emulator.guards import COPYING
from sigscope.platforms.emulator.reach import unreached
from sigscope.platforms.emulator.tally import first_own_address
from sigscope.platforms.emulator.tracking.lifter import lifter_for
from sigscope.platforms.emulator.tracking.registers import language_of
from sigscope.platforms.emulator.tracking.timing import VARIABLE_TIME
from sigscope.platforms.native import run_program
from sigscope.platforms.platform import Channel, Event, Load, Probe

_STRETCH = struct.Struct("=2Q")
_IT_BLOCKS = (
    "IT blocks that a secret steers and that hold only instructions of one cycle, since they take "
    "the same time either way"
)


def tracking_program(probe: Probe) -> Probe:
    """The same driver and rules as on this CPU, around another tracker."""
    return replace(probe, mode="track_core", parts=("audit", "trials", "replay"), libraries=())


def _function_starts(image: Path) -> bytes:
    """The part of a function that a compiler splits off as cold is none."""
    symbols = (each for each in function_symbols(image) if not each.is_label)
    return b"".join(struct.pack("=I", s.address) for s in symbols if ".cold" not in s.name)


def _arguments(core: Core, artifact: Artifact) -> dict[str, object]:
    # DWARF numbers them in order, but for RISC-V's zero register, which has no cell.
    cells = [cell for cell in language_of(core.instruction_set).cells if cell.is_general]
    numbered = enumerate(cells, start=int(core.instruction_set == "riscv"))
    return {
        "general": [f"{number}:{cell.unicorn}:{cell.slot}" for number, cell in numbered],
        "first_own": first_own_address(artifact.path),
        "copying": [
            f"{each.address}:{each.size}"
            for each in function_symbols(artifact.path)
            if each.name in COPYING
        ],
    }


def _send(rules: bytes, rule_pipe: Path) -> None:
    """If the runner has died, its events tell how."""
    with (
        suppress(OSError),
        os.fdopen(os.open(rule_pipe, os.O_WRONLY | os.O_NONBLOCK), "wb") as pipe,
    ):
        os.set_blocking(pipe.fileno(), True)
        pipe.write(struct.pack("=Q", len(rules)) + rules)


def _answered(channel: Channel, core: Core, artifact: Artifact, rule_pipe: Path) -> Iterator[Event]:
    address, reached = 0, set[int]()
    for event in channel.events:
        if event["event"] == "lift_at":
            address = event["address"]
        elif event["event"] == "lift":
            _send(lifter_for(core).lift(address, event["data"]), rule_pipe)
        elif event["event"] == "closed":
            left = unreached(artifact.path, artifact.plan.compiler, reached)
            yield {"event": "unreached", "data": b"".join(_STRETCH.pack(*each) for each in left)}
            limits = [VARIABLE_TIME[core.name].statement, *[_IT_BLOCKS] * event["met_secret_it"]]
            yield from ({"event": "limit", "data": each.encode()} for each in limits)
        else:
            if event["event"] == "reached":
                reached.update(start for start, _ in _STRETCH.iter_unpack(event["data"]))
            yield event


@contextmanager
def run_tracker(
    core: Core, probe: Probe, loads: Sequence[Load], limits: Limits, wrapper: Sequence[str]
) -> Iterator[Channel]:
    """The runner's requests for rules are answered as its events are read."""
    artifact = loads[0].artifact
    with tempfile.TemporaryDirectory(prefix="sigscope-") as scratch:
        os.mkfifo(rule_pipe := Path(scratch, "rules"))
        (functions := Path(scratch, "functions")).write_bytes(_function_starts(artifact.path))
        files = {"rule_pipe": rule_pipe, "functions": functions}
        arguments = {**probe.arguments, **_arguments(core, artifact), **files}
        with run_program(replace(probe, arguments=arguments), loads, limits, wrapper) as channel:
            yield replace(channel, events=_answered(channel, core, artifact, rule_pipe))
