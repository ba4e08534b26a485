"""Finds the back ends of a target that picks one at run time, by showing it other CPUs."""

from dataclasses import dataclass, field, replace

from sigscope.audit.taint import features
from sigscope.audit.taint.code import CodeSet, Stretch
from sigscope.audit.taint.features import Hiding
from sigscope.audit.taint.search import LONG_MESSAGE
from sigscope.audit.taint.tracker import Setting, Tracker
from sigscope.audit.trials import messages, usual_trial
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import named


@dataclass(frozen=True)
class _Glimpse:
    code: frozenset[Stretch] = frozenset()
    name: str | None = None
    asked_cpu: bool = False
    fault: str | None = None
    costs: tuple[int, ...] = ()
    """The instructions of each call but the first, which may be the one to ask the CPU."""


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
        with Tracker(replace(setting, hiding=hiding), tracks=False) as tracker:
            outcomes = list(tracker.run([usual, usual, trial] if long else [usual, usual]))
            tracker.finish()
    except TargetFault as fault:
        return _Glimpse(fault=fault.detail)
    code = frozenset(each for outcome in outcomes for each in outcome.reached.get(0, ()))
    name = next((event["name"] for event in named(tracker.events, "backend")), None)
    costs = tuple(each.instructions for each in outcomes[1:])
    return _Glimpse(code, name, bool(named(tracker.events, "asked_cpu")), costs=costs)


def find_back_ends(setting: Setting, plain_name: str) -> BackEnds:
    """The first is the one that this CPU picks. Each other runs new code, or known code anew.

    A fallback may give all its data to the loop that otherwise only ends a public buffer.
    """
    artifact = setting.policy.artifact
    if artifact.plan.core:
        return BackEnds({(): plain_name})
    shortest, longest = setting.policy.rules.message_lengths(setting.longest)
    long = shortest <= LONG_MESSAGE <= longest and any(
        name in setting.case.operation.inputs for name in messages(artifact.interface)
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
    costs, is_steady = (
        {first.costs},
        _glimpse(setting, first_hiding, long=long).costs == first.costs,
    )

    def consider(hiding: Hiding) -> None:
        glimpse = _glimpse(setting, hiding, long=long)
        is_new = any(seen.missing(glimpse.code))
        if glimpse.fault:
            if glimpse.fault not in faults:
                found.gaps.append(f"a run {features.described(hiding)}, where {glimpse.fault}")
            faults.add(glimpse.fault)
        elif is_new or (is_steady and glimpse.costs not in costs):
            found.repeating |= set() if is_new else {hiding}
            costs.add(glimpse.costs)
            seen.add(glimpse.code)
            name = glimpse.name or plain_name
            longer = f"{name} {features.described(hiding)}"
            names = (name, longer, f"{longer} alone")
            found.names[hiding] = next(each for each in names if each not in found.names.values())

    for rung in range(len(ladder)):
        consider(ladder[: rung + 1])
    # A CPU may lack an old feature and have a newer one.
    for name in (*ladder[1:], *features.MODELS):
        consider((name,))
    if len(found.names) > 1:
        found.gaps += [
            f"any back end for {name}, which this CPU lacks"
            for name in ("AVX-512", "AVX2")
            if name not in ladder
        ][:1]
    return found
