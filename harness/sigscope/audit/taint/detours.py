"""What the tracker saw behind branches that no input took.

harness/runner/trials/detours.h says how it looks there.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sigscope.audit.taint.tracker import Outcome
from sigscope.audit.trials import Trial
from sigscope.builders.locations import finding_at
from sigscope.model.results.audit import AT_BRANCH, Frame
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.platform import Event, named


@dataclass(frozen=True)
class Detour:
    branch: Frame
    events: Sequence[Event]
    is_finished: bool

    @property
    def repeats(self) -> bool:
        """Whether some call or detour has run its code before, in another round or caller."""
        return bool(self.events[0]["repeats"])


def exploring(outcomes: Iterable[Outcome], work: float) -> Iterator[Trial]:
    """The calls that reached new code: the first, and as many more as the work allows."""
    is_first = True
    for outcome in outcomes:
        for call in outcome.reached:
            cost = outcome.instructions / outcome.trial.calls
            if is_first or cost <= work:
                yield replace(outcome.trial.only(call), explores=True)
                is_first, work = False, work - cost


def _branches_of(events: Sequence[Event], space: AddressSpace) -> list[Frame]:
    """All at once, since each look-up reads the whole of a binary's debugging information."""
    found = (finding_at("branch", each) for each in space.frames([e["stack"] for e in events]))
    return [
        Frame(function=at.function, file=at.file, line=at.line, offset=at.offset) for at in found
    ]


def detours_of(events: Sequence[Event], space: AddressSpace) -> Iterator[Detour]:
    """One within another has its events to itself."""
    branches = iter(_branches_of(named(events, "detour"), space))
    started: list[tuple[Frame, list[Event]]] = []
    for event in events:
        if event["event"] == "detour":
            started.append((next(branches), [event]))
        elif event["event"] == "detour_ended":
            yield Detour(*started.pop(), event["finished"])
        elif started:
            started[-1][1].append(event)


class Unexamined:
    """The places of the branches that forcing has not seen out, in any process."""

    def __init__(self) -> None:
        self._cut_short: list[str] = []
        self._untaken: list[str] = []
        self._loops: list[str] = []

    def add(self, other: "Unexamined") -> None:
        self._cut_short += other._cut_short
        self._untaken += other._untaken
        self._loops += other._loops

    def add_cut_short(self, ended: Iterable[Detour]) -> None:
        self._cut_short += [each.branch.place for each in ended if not each.is_finished]

    def add_untaken(
        self, events: Sequence[Event], space: AddressSpace, forced: Container[str]
    ) -> None:
        """`forced` has the places of the branches that any process has forced."""
        # A process that forced nothing has left them all.
        has_scouted = bool(named(events, "scouted"))
        untaken = named(events, "untaken")
        for event, branch in zip(untaken, _branches_of(untaken, space), strict=True):
            if has_scouted or branch.place not in forced:
                (self._loops if event["later"] else self._untaken).append(branch.place)

    def gaps(self) -> Iterator[str]:
        for words, places in (
            ("the end of a side that no input took, of", self._cut_short),
            ("a side that no input took, of", self._untaken),
            ("later rounds of a loop, for", self._loops),
        ):
            yield from (f"{words}{AT_BRANCH}{each}" for each in dict.fromkeys(places))
