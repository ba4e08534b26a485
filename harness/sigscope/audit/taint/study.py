"""Searches and tracks the cases of one operation, on one back end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from sigscope.audit import bounds
from sigscope.audit.evidence import Evidence
from sigscope.audit.other_apis import add_circumstances, api_of, with_circumstances
from sigscope.audit.probes import fired_marks, fired_rules, of_case
from sigscope.audit.taint import detours, kept_state, leftovers, restarts, sights
from sigscope.audit.taint.allowance import allowance_on
from sigscope.audit.taint.code import CodeSet, Stretch, byte_at, stretches_of
from sigscope.audit.taint.search import SHORTEST_WAIT, Lead, Searched, described
from sigscope.audit.taint.tracker import Outcome, Setting, Tracker
from sigscope.audit.taint.twins import Twins
from sigscope.audit.trials import Trial
from sigscope.builders.locations import finding_at, locate
from sigscope.model.results.audit import Finding, Frame
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import Event, named

# Of the search's work.
_EXPLORING_SHARE = 0.025
_SHORTER_WAIT = 4
_IN_PREPARATION = "in set-up or `prepare`, which may then leave a secret that is not marked"
_IN_CONSTRUCTOR = (
    "a constructor declassifies a value, or branches on a secret, and taint cannot force its rare "
    "paths. Do that work in `setup`, or on first use."
)


@dataclass(frozen=True)
class Scene:
    """How a finding came about."""

    setting: Setting
    lead: int
    """Its place among those of the search."""
    trials: Sequence[Trial]
    """The last one shows it."""
    history: Sequence[Trial]
    """All that its process had run by then."""
    instructions: int
    address: int
    is_in_preparation: bool
    frees_secret: bool
    """Whether its process left one on the heap."""

    @property
    def is_in_copy(self) -> bool:
        return self.trials[-1].is_in_copy


@dataclass(frozen=True)
class _Step:
    trial: Trial
    lead: int
    is_spare: bool = False


def scene_key(finding: Finding) -> tuple[str, str]:
    return finding.kind, next((each.place for each in (finding, *finding.stack) if each.place), "")


def _run_guarded(setting: Setting, trials: Sequence[Trial], guards: bounds.Guards) -> None:
    with Tracker(setting, tracks=False, guarded_buffer=guards) as tracker:
        list(tracker.run(trials))


def _outcomes(
    setting: Setting,
    tracker: Tracker,
    steps: Sequence[_Step],
    work: float,
    sent: list[_Step],
    odd: Sequence[Outcome] | None,
) -> Iterator[Outcome]:
    """Adds to `sent` each step that it starts, with those that explore.

    `odd` are to be tried as first calls. With None, the target is not started again.
    """

    def run(some: Sequence[_Step]) -> Iterator[Outcome]:
        sent.extend(some)
        return tracker.run([each.trial for each in some])

    outcomes = []
    for outcome in run([each for each in steps if not each.is_spare]):
        outcomes.append(outcome)
        yield outcome
    if work:
        share = _EXPLORING_SHARE * allowance_on(setting.platform).tracking
        explored = detours.exploring(outcomes, share * work)
        yield from run([_Step(each, steps[-1].lead) for each in explored])
        if odd is not None and outcomes:
            # Each API has first calls of its own, and most of their cost is fixed.
            whole = share * (work if setting.case.prelude else max(work, setting.whole_work))
            artifact = setting.policy.artifact
            for batch in restarts.batches(artifact, outcomes[0], odd, tracker.events, whole):
                yield from run([_Step(trial, steps[-1].lead) for trial in batch])
    if not kept_state.has_none(tracker.events):
        yield from run([each for each in steps if each.is_spare])


@dataclass
class Study:
    evidence: Evidence
    scenes: dict[tuple[str, str], Scene] = field(default_factory=dict)
    """By scene_key()."""
    reached: CodeSet = field(default_factory=CodeSet)
    unreached: set[Stretch] = field(default_factory=set)
    forced: dict[str, Frame] = field(default_factory=dict)
    """By their places."""
    forced_sightings: list[Finding] = field(default_factory=list)
    """To go after those of real inputs, since the first at a place is the one reported."""
    searched: int = 0
    tracked: int = 0
    instructions: int = 0
    lengths: set[int] = field(default_factory=set)
    twins: Twins = field(default_factory=Twins)
    apis: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    unexamined: detours.Unexamined = field(default_factory=detours.Unexamined)
    fired: set[int] = field(default_factory=set)
    missed_in_control: set[str] = field(default_factory=set)
    runtime_callers: set[str] = field(default_factory=set)
    """The places on the way to each finding that lies in the C library."""
    keeps_secret: bool = False
    leaves_secret: bool = False
    """On the stack, or in a freed block."""
    leaves_back_ends: bool = False
    """Whether --isa has picked this one of several."""
    repeats_code: bool = False
    """Of other back ends, at a first glance."""

    @property
    def sights(self) -> set[tuple[object, ...]]:
        every = (*self.evidence.sightings, *self.forced_sightings)
        return {(each.kind, each.place, each.forced, repr(each.stack)) for each in every}

    def with_own_coverage(self) -> "Study":
        """It adds to the findings and gaps of this one, but not to its code or its counts."""
        return replace(self, reached=CodeSet(), unreached=set())

    def add_counts(self, aside: "Study") -> None:
        """They went on from those of this study."""
        self.searched, self.tracked = aside.searched, aside.tracked
        self.instructions = aside.instructions
        self.keeps_secret, self.leaves_secret = aside.keeps_secret, aside.leaves_secret

    def add_code(self, aside: "Study", own_binary: Path, its_binary: Path) -> None:
        """That of another API."""
        self.twins.meet(own_binary)
        self.reached.add(self.twins.moved(its_binary, aside.reached))
        self.unreached.update(self.twins.moved(its_binary, aside.unreached))

    def take_over(self, other: "Study") -> None:
        """What a study that gets no row has left unexamined, or taken on trust."""
        self.gaps += other.gaps
        self.unexamined.add(other.unexamined)
        self.evidence.declassifications += other.evidence.declassifications

    def follow(
        self, setting: Setting, searched: Searched, work: float, only_lead: int | None
    ) -> None:
        setting = searched.for_tracking(setting)
        self.searched += searched.calls
        self.apis.append(api_of(setting.policy, setting.case))
        self.lengths |= searched.lengths
        # A scheme must take any message or ciphertext. A function's author may know better.
        is_scheme = bool(setting.policy.artifact.interface.namespace)
        for family, text in searched.mishaps:
            words = with_circumstances(setting.policy, setting.case, text)
            if is_scheme and family in ("length", "content", "context"):
                self.evidence.blind_spots.append(f"{words}. `sigscope check` may say why.")
            else:
                self.gaps.append(f"inputs that it does not take: {words}")
        # A replay runs the earlier ones too, since they may leave a secret in static memory.
        leads = {
            number: lead
            for number, lead in enumerate(searched.leads)
            if (self._is_wanted(lead) if only_lead is None else number <= only_lead)
        }
        steps = [_Step(lead.trial, number, lead.is_spare) for number, lead in leads.items()]
        events = self._track(setting, steps, work=work, odd=searched.odd)
        # Code that an input reached only because of the calls before it.
        for number, lead in reversed(leads.items()):
            if any(self.reached.missing(lead.code)):
                steps = [_Step(each, number) for each in lead.history]
                self._track(setting, steps, work=work, apart=False)
            if lost := next(self.reached.missing(lead.code), None):
                place = finding_at("branch", locate(lost.path, [lost.start])[lost.start]).place
                self.evidence.blind_spots.append(
                    f"{place} ran with {described(lead.trial)}, but not when the same calls were "
                    "tracked. The code may read a clock or the like."
                )
                return
        if searched.longest_wait and kept_state.changes(events) and not setting.case.damage:
            self._outwait(setting, _Step(searched.longest_wait, max(leads)))

    def _is_wanted(self, lead: Lead) -> bool:
        """An earlier case may have been there."""
        is_new = bool(self.reached.new_starts(lead.code))
        return is_new or lead.trial.key_seed == lead.history[0].key_seed or not lead.code

    def _outwait(self, setting: Setting, sequence: _Step) -> None:
        """A kept secret may come to light many calls later, on a path that is nothing new."""
        calls = sequence.trial.calls
        self.searched += calls
        try:
            weigh = kept_state.checkpoints(calls)
            counts = kept_state.secret_bytes(self._track(setting, [sequence], weigh=weigh))
        except TargetFault as fault:
            self.gaps.append(f"a sequence of {calls:,} calls, where {fault.detail}")
            # What piles up may be the very cause.
            if (fewer := calls // _SHORTER_WAIT) >= SHORTEST_WAIT:
                self._outwait(
                    setting, replace(sequence, trial=replace(sequence.trial, calls=fewer))
                )
            return
        if kept_state.piles_up(counts):
            self.evidence.blind_spots.append(
                f"secrets pile up in memory that it keeps, to {counts[-1]:,} bytes after "
                f"{calls:,} calls, and a later call may use them. Wipe them, or track more calls "
                "with a higher --search."
            )
        elif any(counts):
            self.gaps.append(f"what becomes of the secret that it keeps, after {calls:,} calls")

    def _track(
        self,
        setting: Setting,
        steps: Sequence[_Step],
        *,
        work: float = 0,
        apart: bool = True,
        odd: Sequence[Outcome] = (),
        **arguments: object,
    ) -> list[Event]:
        """`apart` says that no step needs those before it. Without `work`, none explores."""
        outcomes: list[Outcome] = []
        sent: list[_Step] = []
        with Tracker(setting, tracks=True, control=True, **arguments) as tracker:
            try:
                firsts = odd if apart and setting.restarts else None
                for outcome in _outcomes(setting, tracker, steps, work, sent, firsts):
                    self._count(outcome)
                    self._require_secrets(setting, 0 if outcomes else outcome.unfed)
                    outcomes.append(outcome)
                tracker.finish()
            finally:
                events = tracker.events
                end = next(
                    (i for i, e in enumerate(events) if e["event"] == "control"), len(events)
                )
                frees = bool(named(events, "frees_secret"))
                for finding, event in self._findings(setting, events[:end], tracker.space):
                    at = min(event["trial"], len(sent) - 1)
                    last = replace(sent[at].trial, calls=event["call"] + 1)
                    earlier = [each.trial for each in sent[:at] if not each.trial.is_in_copy]
                    history, shown = [*earlier, last], [last] if apart else [*earlier, last]
                    if last.is_in_copy:
                        shown = [last.plain(), last]
                    finding.case = finding.case or restarts.words_for(last)
                    cost = max((each.instructions for each in outcomes[: at + 1]), default=0)
                    where = (event["stack"][0], bool(event["prepares"]))
                    scene = Scene(setting, sent[at].lead, shown, history, cost, *where, frees)
                    add_circumstances(setting.policy, setting.case, finding)
                    self._add(finding, scene)
                    if not byte_at(tracker.space, scene.address):
                        self.runtime_callers.update(["", *(each.place for each in finding.stack)])
        self._read_last_words(events[:end], tracker.space)
        if work and named(events, "constructor_decides"):
            self.evidence.blind_spots.append(_IN_CONSTRUCTOR)
        for trial in restarts.failed([each.trial for each in sent], events):
            if trial.loads_keys:
                self.gaps.append(restarts.FAILED_WITHOUT_KEY)
            else:
                self.evidence.blind_spots.append(restarts.FAILED)
        self.keeps_secret |= kept_state.has_secret(events[:end])
        self.leaves_secret |= leftovers.are_there(events[:end])
        artifact = setting.policy.artifact
        self.missed_in_control.update(sights.missed_in_control(events[end:], artifact.plan.core))
        # A scheme's key has one size on every path.
        if not artifact.interface.namespace and len(outcomes) > 1:
            run = partial(_run_guarded, setting, [each.trial for each in steps])
            self.evidence.blind_spots += bounds.overruns(artifact, setting.case, run)
        return events[:end]

    def _add(self, finding: Finding, scene: Scene) -> None:
        (self.forced_sightings if finding.forced else self.evidence.sightings).append(finding)
        key = scene_key(finding)
        if self.scenes.setdefault(key, scene).is_in_copy and not scene.is_in_copy:
            self.scenes[key] = scene

    def _count(self, outcome: Outcome) -> None:
        self.reached.add(each for code in outcome.reached.values() for each in code)
        self.tracked += 0 if outcome.trial.is_in_copy else outcome.trial.calls
        self.instructions += outcome.instructions

    def _findings(
        self, setting: Setting, events: Sequence[Event], space: AddressSpace
    ) -> list[tuple[Finding, Event]]:
        """Those of real inputs come first."""
        taken = list(detours.detours_of(events, space))
        on_detours = {id(event) for each in taken for event in each.events}
        real = sights.findings_of([each for each in events if id(each) not in on_detours], space)
        # The runner itself tests what the set-up returned.
        real = [(each, event) for each, event in real if each.place or not event["prepares"]]
        found = [(of_case(setting.policy, setting.case, [each])[0], event) for each, event in real]
        for each, event in found:
            each.case = _IN_PREPARATION if event["prepares"] else each.case
        self.unexamined.add_cut_short(taken)
        for detour in taken:
            if not detour.repeats:
                self.forced.setdefault(detour.branch.place, detour.branch)
            words = f"if the branch at {detour.branch.place} goes the way that no input took"
            found += (
                (each.model_copy(update={"case": words, "forced": True}), event)
                for each, event in sights.findings_of(detour.events, space)
                # Else a forced overrun has smashed a register that the runner had saved.
                if any(byte_at(space, address) for address in event["stack"])
            )
        return found

    def _require_secrets(self, setting: Setting, unfed: int) -> None:
        interface, operations = setting.policy.artifact.interface, setting.case.operations
        for step, operation in enumerate(operations):
            is_audited = step == len(operations) - 1 and not setting.case.may_fail
            if unfed >> step & 1 and (interface.must_draw(operation) or is_audited):
                self.evidence.blind_spots.append(
                    f"no secret went into {operation.title}. If it draws random bytes, set `rng` "
                    "in its manifest. Otherwise mark its secret arguments, or narrow the rules."
                )

    def _read_last_words(self, events: Sequence[Event], space: AddressSpace) -> None:
        self.evidence.blind_spots += sights.blind_spots(events, space)
        self.evidence.declassifications += fired_marks(events, space)
        self.fired |= fired_rules(events)
        self.gaps += [event["data"].decode() for event in named(events, "limit")]
        self.unexamined.add_untaken(events, space, self.forced)
        for event in named(events, "unreached"):
            self.unreached.update(stretches_of(event["data"], space))
