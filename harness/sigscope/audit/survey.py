"""A short run that learns what the engines need to know of a target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from sigscope.audit.generators import WithGenerators
from sigscope.builders.artifact import Artifact
from sigscope.model.interface import Operation
from sigscope.model.options import RunOptions
from sigscope.platforms.choice import platform_of
from sigscope.platforms.session import Session, Values

Span = tuple[int, int]

# A byte then matches by chance in all of them with probability 2^-48.
_SEEDS = 6
_SHORTEST_COPY = 8


@dataclass(frozen=True)
class Survey:
    backend: str | None
    """What sigscope_backend() says on the real CPU."""
    draws: Mapping[str, Sequence[Sequence[int]]]
    """For each operation with no secret input, and each seed: the sizes of its random draws."""
    public_copies: tuple[Span, ...]
    """The parts of the interface's key that repeat a public output of the same operation."""


@cache
def survey_of(artifact: Artifact, options: RunOptions) -> Survey:
    interface = artifact.interface
    drawing = [op for op in interface.operations if not interface.secrets(op.inputs)]
    drawing = [
        op for op in drawing if op in interface.audited_operations or interface.must_draw(op)
    ]
    needed = {each for op in drawing for each in (*interface.before(op), op)}
    needed |= {op for op in interface.operations if op.role == "preparation"}
    operations = [op for op in interface.operations if op in needed]
    draws: dict[str, list[Sequence[int]]] = {op.name: [] for op in operations}
    uses: list[Values] = []
    with Session(
        artifact, WithGenerators(platform_of(artifact)), options.limits, options.seed
    ) as session:
        for seed in range(options.seed, options.seed + _SEEDS):
            values = session.fresh_inputs(seed, options.message_bytes)
            for operation in operations:
                values = session.honestly([operation], values, seed)
                draws[operation.name].append(session.last_draws)
            uses.append(values)
        session.finish()
    return Survey(session.backend, draws, _public_copies(artifact, operations, uses))


def _public_copies(
    artifact: Artifact, operations: Sequence[Operation], uses: Sequence[Values]
) -> tuple[Span, ...]:
    interface, key = artifact.interface, artifact.interface.key
    outputs = next((op.outputs for op in operations if key in op.outputs), ())
    public = [name for name in outputs if not interface.buffers[name].secret]
    if not key or not public:
        return ()
    return copied_spans(
        [b"".join(use[name] for name in public) for use in uses], [use[key] for use in uses]
    )


def copied_spans(publics: Sequence[bytes], secrets: Sequence[bytes]) -> tuple[Span, ...]:
    """The runs of a secret that equal one and the same run of the public value in every pair.

    A byte that never varies proves nothing by matching, so it ends a run.
    """
    public, secret = (list(map(bytes, zip(*each, strict=True))) for each in (publics, secrets))
    starts = range(len(public) - _SHORTEST_COPY + 1)
    windows = {b"".join(public[start : start + _SHORTEST_COPY]) for start in starts}
    spans: list[Span] = []
    for start in range(len(secret) - _SHORTEST_COPY + 1):
        end = start + _SHORTEST_COPY
        columns = secret[start:end]
        if b"".join(columns) in windows and all(len(set(column)) > 2 for column in columns):
            joins = spans and spans[-1][1] >= start
            spans.append((spans.pop()[0] if joins else start, end))
    return tuple(spans)
