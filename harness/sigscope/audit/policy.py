"""What is secret in a target, decided once for every engine, and the user's choices."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from sigscope.audit.baseline import Baseline
from sigscope.audit.replay import Replay
from sigscope.audit.rules import Rules
from sigscope.audit.survey import Survey, survey_of
from sigscope.builders.artifact import Artifact
from sigscope.model.case import Case
from sigscope.model.options import RunOptions
from sigscope.model.results.audit_power import Leakage


@dataclass(frozen=True)
class PowerOptions:
    leakage: tuple[Leakage, ...] = get_args(Leakage)
    order: int = 1
    traces: Path | None = None
    """The folder to export them to."""


@dataclass(frozen=True)
class AuditOptions:
    run: RunOptions = field(default_factory=RunOptions)
    """`runs` counts keys or secrets, and `budget` is the timing engine's, for each operation."""
    resolution: float | None = None
    dudect: Path | None = None
    search: float = 1
    """The work of the search for paths, over the default."""
    baseline: Baseline | None = None
    replay: Replay | None = None
    words: tuple[str, ...] = ()
    """That named the targets, for the command that replays a finding."""
    power: PowerOptions = field(default_factory=PowerOptions)


@dataclass(frozen=True)
class Policy:
    artifact: Artifact
    options: AuditOptions
    cpu: int
    """The core to pin to."""
    changes_state: dict[object, bool] = field(default_factory=dict, compare=False)
    """What taint/preludes.py has learnt, for the next operation."""

    @functools.cached_property
    def survey(self) -> Survey:
        return survey_of(self.artifact, self.options.run)

    @functools.cached_property
    def rules(self) -> Rules:
        return Rules(self.artifact, self.survey.public_copies)

    def missing_secrets(self, case: Case, *, by_survey: bool) -> Iterator[str]:
        """Why silence would mean nothing. A tracker sees the draws itself, and needs no survey."""
        interface, operation = self.artifact.interface, case.operation
        for each in filter(interface.must_draw, case.operations):
            if by_survey and not all(self.survey.draws[each.name]):
                yield (
                    f"{each.title} made a secret without calling randombytes, so its random bytes "
                    "cannot be followed. Set `rng` in its manifest."
                )
                return
        if secrets := interface.secrets(operation.inputs):
            if not any(self.rules.secret_parts(name, case.message_bytes) for name in secrets):
                title = interface.buffers[secrets[0]].title
                yield f"no byte of the {title} is left secret. Narrow the rules."
        elif not by_survey:
            return
        elif not all(draws := self.survey.draws[operation.name]):
            yield (
                "no secret went in: it has no secret argument, and draws no random bytes. Mark "
                "the secret ones in `arguments`."
            )
        elif not all(self.rules.leaves_a_draw_secret(operation, sizes) for sizes in draws):
            yield f"no random byte of {operation.title} is left secret. Narrow the rules."
