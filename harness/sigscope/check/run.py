"""Checks each API of a target within one budget, and compares it with the others of its set."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from sigscope.builders.artifact import Artifact, with_bare_api
from sigscope.builders.generator import advice_on_success
from sigscope.check import agreement, hidden_state, honest_use, tampering
from sigscope.check.bad_input import BadInput
from sigscope.check.cases import Cases
from sigscope.check.checker import NO_FIRST_USE, Checker, CheckOutcome
from sigscope.check.contexts import contexts
from sigscope.check.failing_generator import generator_failure
from sigscope.check.fixture import Fixture
from sigscope.check.heap_growth import heap_growth
from sigscope.check.memory_errors import Watched, memory_errors, watched_build
from sigscope.check.shared_secrets import fresh_secrets
from sigscope.model import interfaces
from sigscope.model.errors import SigscopeError
from sigscope.model.options import RunOptions
from sigscope.model.results.check import OF_ALL_CALLS, Check
from sigscope.platforms.choice import platform_of
from sigscope.platforms.emulator.platform import Emulator
from sigscope.platforms.recorder import Recorder
from sigscope.platforms.session import PROBE, Session

DEFAULT_BUDGET_SECONDS = 10
# Each check makes one case even past the budget. A target that has failed may hang in every one,
# so for that none starts this long after the budget's end.
_GRACE_SECONDS = 45

_FIRST, _MEMORY = "round-trip", "memory-errors"
_CONVENTION, _SILENT = OF_ALL_CALLS
_CASES_OF_CHECK: dict[str, Callable[[Fixture], Cases]] = {
    _FIRST: honest_use.round_trip,
    "repeatable": honest_use.repeatable,
    "unchanged-inputs": honest_use.unchanged_inputs,
    "unaligned": honest_use.unaligned,
    "guard-pages": honest_use.guard_pages,
    "two-keys": hidden_state.two_keys,
    "fresh-process": hidden_state.fresh_process,
    "threads": hidden_state.threads,
    "generator-failure": generator_failure,
    "contexts": contexts,
    "wrong-key": lambda fixture: BadInput(fixture).wrong_key(),
    "empty-input": lambda fixture: BadInput(fixture).empty_input(),
    "truncated": lambda fixture: BadInput(fixture).truncated(),
    "lengthened": lambda fixture: BadInput(fixture).lengthened(),
    "junk-input": lambda fixture: BadInput(fixture).junk_input(),
    "fresh-secrets": fresh_secrets,
    "implicit-rejection": lambda fixture: BadInput(fixture).implicit_rejection(),
    "long-message": tampering.long_message,
    "heap-growth": heap_growth,
    "key-flips": tampering.key_flips,
    "bit-flips": tampering.bit_flips,
}
_BETWEEN_PEERS = {"agreement": agreement.agreement, "same-bytes": agreement.same_bytes}
# Those that need no new key go first, since a slow target gets through few.
_RUN_AGAIN_FOR_MEMORY_ERRORS = (
    *("bit-flips", "truncated", "empty-input", "lengthened", "key-flips", "implicit-rejection"),
    *("junk-input", "contexts", _FIRST, "long-message"),
)
# Of an API's part of the budget. The last check also gets all that the others leave.
_SHARES = {"contexts": 1 / 2, _MEMORY: 1 / 8, "key-flips": 1 / 6, "bit-flips": 2 / 5}
_USUAL_SHARE, _SHARE_WITH_PEERS = 1 / 25, 1 / 10


def all_names() -> list[str]:
    return list(
        dict.fromkeys(name for each in interfaces.schemes().values() for name in each.checks)
    )


@dataclass(frozen=True)
class CheckChoices:
    names: Sequence[str]
    demanded: Sequence[str] = ()
    """Named by the user, so one that says nothing of a target is inconclusive."""
    apis: Sequence[str] = ()
    """Empty for all."""
    strict: bool = False
    same_set: bool = False
    """All targets implement one parameter set, whatever their names."""


def _cases_of(name: str, watched: Watched | None, fixture: Fixture) -> Cases:
    if name in _CASES_OF_CHECK:
        return _CASES_OF_CHECK[name](fixture)
    if name != _MEMORY:
        return honest_use.in_place(fixture, name)
    assert watched
    again = (each for each in _RUN_AGAIN_FOR_MEMORY_ERRORS if each in fixture.interface.checks)
    return memory_errors(fixture, watched, [_CASES_OF_CHECK[each] for each in again])


class TargetChecks:
    def __init__(self, artifact: Artifact, choices: CheckChoices, options: RunOptions) -> None:
        self._artifact, self._choices, self._options = artifact, choices, options
        self._names = [name for name in artifact.interface.checks if name in choices.names]
        self._budget = options.budget or DEFAULT_BUDGET_SECONDS
        self._backend: str | None = None

    def _fixture(self, artifact: Artifact, stack: ExitStack) -> Fixture:
        core, options = artifact.plan.core, self._options
        platform = Emulator(core, has_guards=True) if core else platform_of(artifact)
        session = stack.enter_context(Session(artifact, platform, options.limits, options.seed))
        return Fixture(session, options, self._artifact.plan.recipe.context.encode())

    def _apis(self) -> list[str]:
        exported, wanted = self._artifact.plan.binding.exported, self._choices.apis
        if chosen := [name for name in exported if name in (wanted or exported)]:
            return chosen
        raise SigscopeError(
            f"it has no {' or '.join(wanted)} API. Drop --api, or name {' or '.join(exported)}."
        )

    def _check_api(
        self, artifact: Artifact, watched: Watched | None, seconds: float
    ) -> Mapping[str, Check]:
        names = [n for n in self._names if n not in (*OF_ALL_CALLS, *_BETWEEN_PEERS)]
        started = time.monotonic()
        with ExitStack() as stack:
            checker, obstacle = Checker(self._fixture(artifact, stack)), None
            if failure := checker.outcome_of(checker.fixture.first_use):
                advice = advice_on_success(artifact.plan.recipe)
                checker.record(_FIRST, CheckOutcome("fail", f"{failure.detail}{advice}"))
                obstacle = NO_FIRST_USE
            ends = started + seconds
            for name in (name for name in names if name not in checker.rows):
                has_failed = any(row.verdict == "fail" for row in checker.rows.values())
                if not obstacle and has_failed and time.monotonic() > ends + _GRACE_SECONDS:
                    obstacle = CheckOutcome("not-run", "the budget ran out; --budget gives more")
                if obstacle:
                    checker.record(name, obstacle)
                    continue
                share = seconds * _SHARES.get(name, _USUAL_SHARE)
                left = ends - time.monotonic() if name == names[-1] else 0
                checker.run(name, partial(_cases_of, name, watched), max(share, left))
            if _CONVENTION in self._names:
                checker.record(_CONVENTION, checker.calling_convention())
            if _SILENT in self._names:
                checker.record(_SILENT, checker.silent())
            self._backend = checker.fixture.session.backend or self._backend
        return checker.rows

    def _check_each_api(self) -> dict[str, Mapping[str, Check]]:
        if all(name in _BETWEEN_PEERS for name in self._names):
            return {}
        # All is built first, so that no budget pays for it.
        builds = {api: with_bare_api(self._artifact, api) for api in self._apis()}
        is_watched = _MEMORY in self._names
        watched = {api: watched_build(each) if is_watched else None for api, each in builds.items()}
        platform_of(self._artifact).prepare(PROBE)
        found, ends = {}, time.monotonic() + self._budget
        # The first API, which every other command calls, counts double.
        part = self._budget / (len(builds) + 1)
        for index, (api, artifact) in enumerate(builds.items()):
            spare = ends - time.monotonic() - part * (len(builds) - index - 1)
            found[api] = self._check_api(artifact, watched[api], max(spare, part))
        return found

    def _compare(self, peers: Sequence[Artifact]) -> dict[str, Mapping[str, Check]]:
        names = [name for name in self._names if name in _BETWEEN_PEERS]
        if not names or not peers:
            return {}
        api = max(self._apis(), key=lambda it: sum(it in p.plan.binding.exported for p in peers))
        builds = [with_bare_api(each, api) for each in peers if api in each.plan.binding.exported]
        with ExitStack() as stack:
            checker = Checker(self._fixture(with_bare_api(self._artifact, api), stack))
            others = [self._fixture(each, stack) for each in builds]
            for other in others:
                other.session.on_breach = lambda _operation, _breach: None
            for name in names:
                make = partial(_BETWEEN_PEERS[name], peers=others)
                checker.run(name, make, self._budget * _SHARE_WITH_PEERS)
            self._backend = checker.fixture.session.backend or self._backend
        return {api: checker.rows}

    def _unmet(self, rows: Sequence[Check]) -> list[Check]:
        """With no check that says anything, the target has not been checked, and must not pass."""
        interface, choices = self._artifact.interface, self._choices
        has_result = any(row.verdict != "skipped" for row in rows)
        unmet = []
        for name in choices.demanded if has_result else choices.names:
            own = [row for row in rows if row.name == name]
            for row in (row for row in own if row.verdict == "skipped"):
                row.verdict = "not-run"
            if not own:
                why = "it needs another implementation of the set; see --same-set"
                why = (
                    why if name in interface.checks else f"it does not apply to a {interface.name}"
                )
                unmet.append(Check(target="", name=name, verdict="not-run", detail=why))
        return unmet

    def rows(self, others: Sequence[Artifact], recorder: Recorder) -> list[Check]:
        """`others` are the command's other targets."""
        artifact, rows = self._artifact, []
        peers = agreement.peers_of(artifact, others, same_set=self._choices.same_set)
        alone, compared = self._check_each_api(), self._compare(peers)
        for api in artifact.plan.binding.exported:
            found = {**alone.get(api, {}), **compared.get(api, {})}
            for row in (found[name] for name in artifact.interface.checks if name in found):
                row.api = api if artifact.interface.other_apis else None
                rows.append(row)
        # That one API has no context, say, is no news if another has.
        answered = {row.name for row in rows if row.verdict != "skipped"}
        rows = [row for row in rows if row.verdict != "skipped" or row.name not in answered]
        rows += self._unmet(rows)
        shared = {"target": artifact.target.id, "seed": self._options.seed}
        for row in rows:
            row.verdict = (
                "fail" if self._choices.strict and row.verdict == "warning" else row.verdict
            )
        origin = recorder.origin(artifact, self._backend)
        return [row.model_copy(update={**origin, **shared}) for row in rows]
