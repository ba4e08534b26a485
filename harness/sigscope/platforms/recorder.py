"""Fills a result file during one command."""

import functools
import sys
import uuid
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import TypedDict

from sigscope import __version__
from sigscope.builders.artifact import Artifact
from sigscope.builders.extensions import extensions, widest
from sigscope.builders.generator import advice_on_success
from sigscope.builders.locations import shown_path
from sigscope.builders.own.overrides import without_housekeeping
from sigscope.builders.toolchain import GUEST_HEADERS
from sigscope.host import machine, notices, paths, pinning
from sigscope.host.git import Revision, working_revision
from sigscope.host.store import digest
from sigscope.model.cores import Core
from sigscope.model.errors import SigscopeError, UnsoundFigure
from sigscope.model.options import RunOptions
from sigscope.model.results.base import Row
from sigscope.model.results.file import Build, Failure, Machine, Results, Run
from sigscope.platforms.faults import TargetFault
from sigscope.targets.target import DEFAULT_VARIANT, Target


class Origin(TypedDict):
    """The fields that every row has."""

    machine: str
    build: str | None
    run: str


def _main_file(artifact: Artifact) -> str | None:
    target = artifact.target
    sources = (unit.source for unit in artifact.plan.units)
    files = (target.documents[-1].path, *(s for s in sources if s.is_relative_to(target.root)))
    return next((shown_path(path) for path in files if path.is_file()), None)


@functools.cache
def _own_revision() -> Revision | None:
    packaged = paths.packaged_revision()
    return Revision(packaged, "") if packaged else working_revision(paths.IMPL)


def _file_flags(artifact: Artifact) -> dict[str, list[str]]:
    plan = artifact.plan
    common = {*plan.flags, *(f"-D{name}" for name in plan.recipe.settings.defines)}
    found: dict[str, list[str]] = {}
    for unit in plan.units:
        given = (
            *without_housekeeping(unit.settings).flags,
            *(f"-D{name}" for name in unit.settings.defines),
        )
        own = [flag for flag in given if flag not in common]
        if own:
            found.setdefault(unit.source.name, []).extend(own)
    return found


class Recorder:
    def __init__(self, options: RunOptions, core: Core | None = None) -> None:
        self._wanted_cpu = options.cpu
        self.cpu = machine.choose_cpu(options.cpu)
        # Nothing of the host shows in an emulated core's results.
        emulated = core and Machine(cpu=f"{core.title} (emulated)", architecture=core.architecture)
        self.machine = emulated or machine.describe(self.cpu)
        self._machine_id = digest(self.machine.model_dump())[:12]
        self.run_id = uuid.uuid4().hex[:12]
        self.run = Run(
            command=["sigscope", *sys.argv[1:]],
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            version=__version__,
            revision=own.commit if (own := _own_revision()) else None,
            machine=self._machine_id,
            seed=options.seed,
            pinned_cpu=self.cpu,
            message_bytes=options.message_bytes,
        )
        self.results = Results(
            machines={self._machine_id: self.machine}, runs={self.run_id: self.run}
        )
        self.listeners: list[Callable[[], None]] = []
        """Each is called whenever rows have been added."""

    def claim_cpu(self) -> None:
        """Moves to an idle core, which other sigscope commands then leave alone."""
        self.cpu, is_ours_alone = pinning.claim(self._wanted_cpu)
        self.run.pinned_cpu = self.cpu
        if not is_ours_alone:
            self.warn(
                f"another sigscope is measuring on CPU {self.cpu}, and no other core will do. "
                "Time that this one loses to it is left out, but the two share caches."
            )

    def add(self, rows: Iterable[Row]) -> None:
        """Rows that are complete. A command saves them at once."""
        for row in rows:
            getattr(self.results, f"{type(row).__name__.lower()}s").append(row)
        for listener in self.listeners:
            listener()

    def warn(self, message: str) -> None:
        notices.log.warning(message)
        if message not in self.run.warnings:
            self.run.warnings.append(message)

    def origin(self, artifact: Artifact | None, backend: str | None = None) -> Origin:
        """For Row(**origin). `backend` is what a target that picks at run time said it ran."""
        build_id = None
        if artifact:
            isa = backend or artifact.plan.isa
            build_id = digest(artifact.path.name, artifact.target.id, isa)[:16]
            if build_id not in self.results.builds:
                self.results.builds[build_id] = self._describe(artifact, isa)
        return Origin(machine=self._machine_id, build=build_id, run=self.run_id)

    def fail(self, subject: Artifact | Target, error: SigscopeError) -> None:
        """Records and prints why a target has no result."""
        artifact = subject if isinstance(subject, Artifact) else None
        target = subject.target if isinstance(subject, Artifact) else subject
        kind = "disturbed" if isinstance(error, UnsoundFigure) else "tool" if artifact else "build"
        failure = Failure(**self.origin(artifact), target=target.id, kind=kind, detail=str(error))
        message = str(error) if target.id in str(error) else f"{target.id}: {error}"
        if isinstance(error, TargetFault):
            advice = (
                advice_on_success(artifact.plan.recipe)
                if artifact and error.kind == "invalid"
                else ""
            )
            failure.kind, failure.detail = error.kind, error.detail + advice
            failure.activity, failure.seed = error.activity, error.seed
            message = f"{target.id}: {error}{advice} (--seed {error.seed} reproduces it)"
        self.add([failure])
        notices.log.error(message)

    def _describe(self, artifact: Artifact, isa: str) -> Build:
        plan, target = artifact.plan, artifact.target
        for warning in target.warnings:
            notices.log.warning(f"{target.id}: {warning}")
        flags = () if plan.is_prebuilt else (*plan.compiler.command[1:], *plan.flags)
        compiler, flags = plan.rust or (plan.compiler.version, flags)
        allowed = [] if plan.is_prebuilt else extensions(plan.compiler, plan.flags)
        if isa == "portable" and allowed:
            isa = f"portable C for {widest(allowed)}" if target.isas else widest(allowed)
        revision = target.revision or (
            _own_revision() if target.builtin else working_revision(target.root)
        )
        build = Build(
            target=target.id,
            interface=artifact.interface.name,
            call=plan.recipe.call_text,
            context=plan.recipe.context or None,
            setup=plan.recipe.setup or None,
            cc=None if plan.is_prebuilt else compiler,
            # Where sigscope is installed is no part of a result.
            flags=[flag for flag in flags if flag != GUEST_HEADERS],
            file_flags=_file_flags(artifact),
            extensions=allowed,
            defines=list(plan.recipe.settings.defines),
            isa=isa,
            options=sorted(set(plan.options.options)),
            code_bytes=artifact.code_bytes,
            revision=revision.commit if revision else None,
            committed=(revision.committed or None) if revision else None,
            scanned=dict(target.scanned),
            main_file=_main_file(artifact),
            builtin=target.builtin,
            scheme=target.scheme,
            variant=None if target.variant == DEFAULT_VARIANT else target.variant,
            rank=target.rank,
            parameters=dict(plan.recipe.parameters),
            off_table=target.off_table,
            label=target.label,
            warnings=target.warnings,
        )
        return build.with_sizes(artifact.interface, artifact.sizes)
