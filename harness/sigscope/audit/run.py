"""Runs tasks, and records a row for every operation of each, whatever happens."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sigscope.audit import line_rules
from sigscope.audit.baseline import Baseline
from sigscope.audit.bounds import usual_overruns
from sigscope.audit.engine import CannotSee, Engine
from sigscope.audit.evidence import Evidence, combined
from sigscope.audit.judge import judge
from sigscope.audit.policy import AuditOptions, Policy
from sigscope.audit.power.engine import PowerEngine
from sigscope.audit.residue import ResidueEngine
from sigscope.audit.rule_use import note_lost_rules
from sigscope.audit.taint.engine import TaintEngine
from sigscope.audit.tasks import Task
from sigscope.audit.timing.engine import TimingEngine
from sigscope.audit.trace import TraceEngine
from sigscope.builders.artifact import Artifact, build
from sigscope.builders.plan import presumed_interface
from sigscope.host import notices
from sigscope.model.case import audit_cases
from sigscope.model.errors import SigscopeError
from sigscope.model.interface import Operation
from sigscope.model.results.audit import Audit, Finding
from sigscope.platforms.choice import platform_of
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.recorder import Recorder

ENGINES: dict[str, Engine] = {
    "taint": TaintEngine(),
    "timing": TimingEngine(),
    "residue": ResidueEngine(),
    "trace": TraceEngine(),
    "power": PowerEngine(),
}

_Found = list[tuple[str, Evidence]]
"""Of each operation, on each back end."""


def run_tasks(tasks: Sequence[Task], options: AuditOptions, recorder: Recorder) -> None:
    if any(task.engine == "timing" for task in tasks):
        recorder.claim_cpu()
    with notices.progress("auditing", len(tasks)) as advance:
        for task in tasks:
            recorder.add(_task_rows(task, options, recorder))
            advance(1)


def _task_rows(task: Task, options: AuditOptions, recorder: Recorder) -> list[Audit]:
    try:
        artifact = build(task.target, task.build)
    except SigscopeError as error:
        operations = presumed_interface(task.target, task.build).audited_operations
        return [
            _row(task, None, op.name, Evidence(errors=[str(error)]), recorder) for op in operations
        ]
    policy, started = Policy(artifact, options, recorder.cpu), time.monotonic()
    found = _examined(task.engine, policy)
    line_rules.note_early_exits(artifact.plan, (evidence for _, evidence in found))
    for backend in {evidence.backend for _, evidence in found}:
        line_rules.sift([evidence for _, evidence in found if evidence.backend == backend])
    note_lost_rules([evidence for _, evidence in found], in_matrix=task.cell is not None)
    gone = _apply_baseline(options.baseline, task, found) if options.baseline else {}
    ignored = artifact.plan.ignored_choices(in_matrix=task.cell is not None)
    rows: list[Audit] = []
    explained: set[tuple[str, str, str]] = set()
    for op, evidence in found:
        evidence.blind_spots[:0] = [ignored] if ignored else []
        # Back ends share most of their findings, and a report shows each once.
        fresh = [each for each in evidence.findings if (op, each.kind, each.place) not in explained]
        explained |= {(op, each.kind, each.place) for each in fresh}
        if evidence.explain and fresh:
            evidence.explain(fresh)
        rows.append(_row(task, artifact, op, evidence, recorder))
    for row in rows:
        row.seconds, row.gone = round(time.monotonic() - started, 2), gone.pop(row.op, [])
    return rows


def _apply_baseline(baseline: Baseline, task: Task, found: _Found) -> dict[str, list[Finding]]:
    """Gives the findings that went away, by operation."""
    gone = {}
    for op in dict(found):
        key, parts = (task.target.id, task.engine, op), [each for name, each in found if name == op]
        for evidence in parts:
            baseline.set_apart(key, evidence)
            if evidence.known and not ENGINES[task.engine].goes_past_findings:
                evidence.blind_spots.append(
                    f"{task.engine} cannot see past a finding of the baseline."
                )
        if not task.cell and all(
            each.finished and not each.unconfirmed and not each.shortages for each in parts
        ):
            gone[op] = baseline.gone(key, parts)
    return gone


def _examined(name: str, policy: Policy) -> _Found:
    engine, replay = ENGINES[name], policy.options.replay
    audited = policy.artifact.interface.audited_operations
    audited = tuple(op for op in audited if not replay or op.name == replay.operation)
    try:
        exempt = engine.exemptions(policy.artifact)
    except SigscopeError as error:
        return [(op.name, Evidence(errors=[str(error)])) for op in audited]
    left = [op for op in audited if op.name not in exempt]
    found = [(op.name, each) for op in left for each in evidence_of(engine, policy, op)] or [
        (op.name, Evidence(blind_spots=[f"`skip_{name}` leaves no operation to test."]))
        for op in audited
    ]
    for _, evidence in found:
        evidence.declassifications += exempt.values()
    return found


def evidence_of(engine: Engine, policy: Policy, operation: Operation) -> list[Evidence]:
    """Of each back end."""
    artifact = policy.artifact
    cases = audit_cases(artifact.interface, operation, policy.options.run)
    parts: list[Evidence] = []
    backend, line_rules_of_op, trouble = None, {}, Evidence()
    try:
        backend, line_rules_of_op = policy.survey.backend, policy.rules.line_rules(operation)
        lacks = policy.missing_secrets(cases[0], by_survey=not engine.sees_secrets_arrive)
        if missing := next(lacks, None):
            return [Evidence(blind_spots=[missing], backend=backend)]
        overruns = partial(usual_overruns, artifact, cases[0], policy.options.run.limits)
        if not engine.gives_up_on_slow_calls:
            trouble.blind_spots += overruns()
        for part in engine.examine(artifact, platform_of(artifact), cases, policy):
            parts.append(part)
        if engine.gives_up_on_slow_calls and any(part.finished for part in parts):
            trouble.blind_spots += overruns()
    except CannotSee as obstacle:
        trouble.blind_spots.append(str(obstacle))
    except TargetFault as fault:
        trouble.errors.append(f"{fault} (--seed {fault.seed} reproduces it)")
    except SigscopeError as error:
        trouble.errors.append(str(error))
    if not parts or trouble != Evidence():
        parts.insert(0, replace(trouble, backend=parts[-1].backend if parts else None))
    by_backend: dict[str | None, list[Evidence]] = {}
    for part in parts:
        by_backend.setdefault(part.backend or backend, []).append(part)
    return [
        replace(combined(some), had_secret=True, backend=name, line_rules=line_rules_of_op)
        for name, some in by_backend.items()
    ]


def _row(
    task: Task, artifact: Artifact | None, op: str, evidence: Evidence, recorder: Recorder
) -> Audit:
    ruling = judge(evidence, required=task.required)
    backend = evidence.backend or (artifact.plan.isa if artifact else None)
    return Audit(
        **recorder.origin(artifact, backend),
        target=task.target.id,
        engine=task.engine,
        op=op,
        verdict=ruling.verdict,
        reason=ruling.reason,
        summary=evidence.summary,
        notes=[*ruling.further_reasons, *evidence.notes],
        backend=backend,
        findings=evidence.findings + evidence.unconfirmed,
        known=evidence.known,
        declassifications=evidence.declassifications,
        coverage=evidence.coverage,
        timing=evidence.timing,
        trace=evidence.trace,
        power=evidence.power,
        cell=task.cell,
        finished=evidence.finished,
    )
