"""Where a finding's secret came from: each origin is tracked alone, to see what it steers."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from sigscope.audit.engine import CannotSee
from sigscope.audit.taint import sights
from sigscope.audit.taint.study import Scene
from sigscope.audit.taint.tracker import Tracker
from sigscope.builders.locations import finding_at
from sigscope.model.interface import Interface
from sigscope.model.interfaces import function
from sigscope.model.results.audit import Frame
from sigscope.platforms.faults import TargetFault
from sigscope.platforms.platform import Event, named

Place = tuple[str, str]
"""The kind and the place of a finding."""

# As in harness/runner/audit/rules.h and trials/driver.c.
_FROM_GENERATOR, _FROM_MARK, _SETTING_UP = -1, -2, -1
# No other origin has an even number.
_ONLY_MARGINS = 2
_FROM_MARGINS = "what lies past the end of a secret buffer, or on the heap outside a live block"
_THROUGH_HEAP = "left in a heap block that was freed and not wiped"
_MOST_RUNS, _MOST_HISTORY_INSTRUCTIONS = 8, 200_000_000


def _tracked(scene: Scene, *, only: int | None = None, forgets_freed: int | None = None) -> Tracker:
    with (
        Tracker(scene.setting, tracks=True, only=only, forgets_freed=forgets_freed) as tracker,
        suppress(CannotSee, TargetFault),
    ):
        list(tracker.run(scene.trials))
    return tracker


def _places_in(tracker: Tracker) -> set[Place]:
    findings = sights.findings_of(tracker.events, tracker.space)
    return {(each.kind, each.place) for each, _ in findings}


def _words(interface: Interface, audited: int, origin: Event, frames: list[Frame]) -> str:
    if origin["source"] >= 0:
        title = list(interface.buffers.values())[origin["source"]].title
        what = title if interface.name == function.NAME and not interface.sizes else f"the {title}"
    else:
        place = finding_at("branch", frames).place
        verb = "random bytes drawn" if origin["source"] == _FROM_GENERATOR else "bytes made secret"
        what = f"{verb} at {place}" if place else verb.removesuffix(" drawn")
    if origin["operation"] == audited:
        return what
    if origin["operation"] == _SETTING_UP:
        return f"{what}, kept since set-up"
    return f"{what}, kept since {interface.operations[origin['operation']].title}"


def _sources_of(scene: Scene, places: Collection[Place]) -> dict[Place, list[str]]:
    interface = scene.setting.policy.artifact.interface
    audited = interface.operations.index(scene.setting.case.operation)
    # This run lists the others too.
    listing = _tracked(scene, only=_ONLY_MARGINS)
    found: dict[Place, list[str]] = defaultdict(list)
    found |= {place: [_FROM_MARGINS] for place in _places_in(listing)}
    events = named(listing.events, "origin")
    stacks = listing.space.frames([each["stack"] for each in events])
    origins = [
        (each, _words(interface, audited, each, at))
        for each, at in zip(events, stacks, strict=True)
    ]
    if len(origins) == 1 and not found:
        return {place: [origins[0][1]] for place in places}
    # A mark mostly repeats what is secret already.
    origins.sort(
        key=lambda each: (each[0]["source"] == _FROM_MARK, each[0]["operation"] != audited)
    )
    for origin, words in origins[:_MOST_RUNS]:
        is_last_resort = origin["source"] == _FROM_MARK or origin["operation"] != audited
        if is_last_resort and all(place in found for place in places):
            break
        for place in _places_in(_tracked(scene, only=origin["id"])):
            if words not in found[place]:
                found[place].append(words)
    return found


def origins_of(scene: Scene, places: Collection[Place]) -> dict[Place, list[str]]:
    sources = _sources_of(scene, places)
    # A counter that earlier trials have raised may be what leads there.
    is_cheap = scene.instructions * len(scene.history) <= _MOST_HISTORY_INSTRUCTIONS
    if not sources and is_cheap and not scene.is_in_copy:
        scene = replace(scene, trials=scene.history)
        sources = _sources_of(scene, places)
    direct = _places_in(_tracked(scene, forgets_freed=1)) if scene.frees_secret else places
    return {
        place: words if place in direct else [f"{each}, {_THROUGH_HEAP}" for each in words]
        for place, words in sources.items()
    }
