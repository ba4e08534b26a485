"""Finds the back ends of a target that picks one at run time, by showing it other CPUs."""

from dataclasses import dataclass, field, replace
from functools import partial

from sigscope.audit.taint import features
from sigscope.audit.taint.code import CodeSet, Stretch
from sigscope.audit.taint.features import Hiding
from sigscope.audit.taint.search import LONG_MESSAGE
from sigscope.audit.taint.tracker import Setting, Tracker
from sigscope.audit.trials import usual_trial
from sigscope.host.tools import in_parallel
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import named


@dataclass(frozen=True)
class _Glimpse:
    code: frozenset[Stretch] = frozenset()
    name: str | None = None
    asked_cpu: bool = False
    fault: str | None = None
    courses: tuple[int, ...] = ()
    """See runner/modes/track/course.h. The first trial is left out, as it may ask the CPU."""
    costs: tuple[int, ...] = ()
    """In instructions, of the same trials."""


@dataclass
class BackEnds:
    names: dict[Hiding, str]
    repeating: set[Hiding] = field(default_factory=set)
    """Those that only run the code of others in another way."""
    gaps: list[str] = field(default_factory=list)
    leaves_others: bool = False
    """Whether --isa has picked one of several."""


def _glimpse(setting: Setting, hiding: Hiding, *, long: bool) -> _Glimpse:
    """Vector code often waits for a long input."""
    usual = usual_trial(setting.case)
    trial = replace(usual, length=LONG_MESSAGE, family="length") if long else usual
    try:
        with Tracker(replace(setting, hiding=hiding), tracks=True, course=1) as tracker:
            outcomes = list(tracker.run([usual, usual, trial] if long else [usual, usual]))
            tracker.finish()
    except TargetFault as fault:
        return _Glimpse(fault=fault.detail)
    code = frozenset(each for outcome in outcomes for each in outcome.reached.get(0, ()))
    name = next((event["name"] for event in named(tracker.events, "backend")), None)
    costs = tuple(each.instructions for each in outcomes[1:])
    courses = tuple(each["digest"] for each in named(tracker.events, "course") if each["trial"])
    return _Glimpse(
        code, name, bool(named(tracker.events, "asked_cpu")), courses=courses, costs=costs
    )


def _other_cpus(ladder: Hiding) -> list[Hiding]:
    rungs = (ladder[: rung + 1] for rung in range(len(ladder)))
    # A CPU may lack an old feature and have a newer one.
    singles = ((name,) for name in (*ladder, *features.MODELS))
    unlike: dict[tuple[str, ...], Hiding] = {}
    for hiding in (*rungs, *singles):
        unlike.setdefault(tuple(features.disguise_arguments(hiding)), hiding)
    return list(unlike.values())


def find_back_ends(setting: Setting, plain_name: str) -> BackEnds:
    """The first is the one that this CPU picks. Each other runs new code, or known code anew.

    A fallback may give all its data to the loop that otherwise only ends a public buffer, and a
    feature may pick nothing but a buffer.
    """
    artifact = setting.policy.artifact
    if artifact.plan.core:
        return BackEnds({(): plain_name})
    shortest, longest = setting.policy.rules.message_lengths(setting.longest)
    long = shortest <= LONG_MESSAGE <= longest and any(
        name in setting.case.operation.inputs for name in artifact.interface.messages
    )
    chosen = features.HIDING_OF_ISA.get(artifact.plan.options.isa or "")
    # Code with back ends of its own was built as the one that --isa names.
    first_hiding = chosen if chosen and not artifact.target.isas else ()
    first = _glimpse(setting, first_hiding, long=long)
    if first.fault and long:
        first = _glimpse(setting, first_hiding, long=(long := False))
    found = BackEnds({first_hiding: first.name or plain_name})
    if not first.asked_cpu:
        return found
    if chosen is not None:
        found.leaves_others = not artifact.target.isas
        found.gaps += ["its other back ends, as --isa names one"] * found.leaves_others
        return found
    ladder, seen = tuple(features.present()), CodeSet(first.code)
    faults: set[str] = set()
    again = _glimpse(setting, first_hiding, long=long)

    def manner(glimpse: _Glimpse, hiding: Hiding) -> tuple[int, ...] | Hiding:
        """As much of it as repeats. Addresses do not, if the code reads its environment.

        If nothing does, any CPU may be a back end.
        """
        if again.courses == first.courses:
            return glimpse.courses
        return glimpse.costs if again.costs == first.costs else hiding

    manners = {manner(first, first_hiding)}
    others = _other_cpus(ladder)
    for hiding, glimpse in zip(
        others, in_parallel(partial(_glimpse, setting, long=long), others), strict=True
    ):
        is_new = any(seen.missing(glimpse.code))
        if glimpse.fault:
            if glimpse.fault not in faults:
                found.gaps.append(f"a run {features.described(hiding)}, where {glimpse.fault}")
            faults.add(glimpse.fault)
        elif is_new or manner(glimpse, hiding) not in manners:
            found.repeating |= set() if is_new else {hiding}
            manners.add(manner(glimpse, hiding))
            seen.add(glimpse.code)
            name = glimpse.name or plain_name
            longer = f"{name} {features.described(hiding)}"
            names = (name, longer, f"{longer} alone")
            found.names[hiding] = next(each for each in names if each not in found.names.values())
    if len(found.names) > 1:
        found.gaps += [
            f"any back end for {name}, which this CPU lacks"
            for name in ("AVX-512", "AVX2")
            if name not in ladder
        ][:1]
    return found
