"""For each back end: searches for paths, tracks them, and asks memcheck for a second opinion."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from platform import machine

from sigscope.audit import replay
from sigscope.audit.engine import Engine
from sigscope.audit.evidence import Evidence
from sigscope.audit.other_apis import other_apis
from sigscope.audit.policy import Policy
from sigscope.audit.probes import tried
from sigscope.audit.taint import schedule
from sigscope.audit.taint.back_ends import find_back_ends
from sigscope.audit.taint.coverage import coverage_of
from sigscope.audit.taint.memcheck_alone import memcheck_alone
from sigscope.audit.taint.misfits import uncalled
from sigscope.audit.taint.origins import Place, origins_of
from sigscope.audit.taint.search import LONGEST_MESSAGE
from sigscope.audit.taint.second_opinion import heap_errors, second_opinion
from sigscope.audit.taint.study import Scene, Study, scene_key
from sigscope.audit.taint.tracker import Setting
from sigscope.audit.taint.witnesses import witnesses_of
from sigscope.builders.artifact import Artifact
from sigscope.model.case import Case
from sigscope.model.results.audit import Finding
from sigscope.platforms.native import NATIVE
from sigscope.platforms.platform import Platform

SEARCH_INSTRUCTIONS = 2_000_000_000
"""For each operation. Each back end after the first has half as many."""
# Of a back end that only repeats the code of others.
_REPEATING_SHARE = 0.1
# Origins and witnesses take runs of their own, for each input that has a finding.
_MOST_EXPLAINED_SCENES = 4


class TaintEngine(Engine):
    sees_secrets_arrive = True

    def examine(
        self, artifact: Artifact, platform: Platform, cases: Sequence[Case], policy: Policy
    ) -> Iterator[Evidence]:
        if platform is NATIVE and machine() == "aarch64":
            yield memcheck_alone(policy, cases)
            return
        studies = [Study(Evidence(backend=policy.survey.backend))]
        try:
            _study_back_ends(platform, cases, policy, studies)
        finally:
            if platform is NATIVE and not policy.options.replay:
                _add_second_opinion(policy, cases, studies)
            elif studies[0].evidence.finished and not policy.options.replay:
                studies[0].evidence.blind_spots[:0] = heap_errors(policy, cases)
            shown = {
                n: each
                for n, each in enumerate(studies)
                if not _tells_nothing_new(each, studies[:n])
            }
            for number, study in enumerate(studies):
                if number not in shown:
                    studies[0].take_over(study)
            for number, study in shown.items():
                study.evidence.sightings += study.forced_sightings
                study.evidence.explain = partial(_explain, study, cases, number)
                if study.evidence.finished:
                    others = (other for other in studies if other is not study)
                    study.evidence.coverage = coverage_of(artifact, study, others)
                yield study.evidence


def _tells_nothing_new(study: Study, earlier: Sequence[Study]) -> bool:
    """Such as a CPU on which the code only skips a `vzeroall`. It gets no row."""
    is_whole = study.evidence.finished and not study.evidence.blind_spots
    known = {each for other in earlier for each in other.sights}
    return study.repeats_code and is_whole and study.sights <= known


def _study_back_ends(
    platform: Platform, cases: Sequence[Case], policy: Policy, studies: list[Study]
) -> None:
    """Fills the first of the studies, and adds one for each other back end."""
    longest, chosen = max(LONGEST_MESSAGE, cases[0].message_bytes), policy.options.replay
    settings = [Setting(policy, platform, case, longest) for case in cases]
    back_ends = find_back_ends(settings[0], policy.artifact.plan.isa)
    work = SEARCH_INSTRUCTIONS * policy.options.search / len(cases)
    if work and settings[0].prepares_a_state:
        settings.append(replace(settings[0], role="preparation"))
    others = other_apis(policy.artifact, policy.options.run)
    settings += schedule.further_settings(settings[0], others)
    studies[0].gaps += back_ends.gaps
    uses_key = policy.artifact.interface.key in cases[0].operation.inputs
    if uses_key:
        studies[0].gaps += others.gaps
        studies[0].evidence.blind_spots += others.blind_spots
    studies[0].leaves_back_ends = back_ends.leaves_others
    for number, (hiding, name) in enumerate(back_ends.names.items()):
        if number:
            studies.append(Study(Evidence()))
        study, evidence = studies[-1], studies[-1].evidence
        evidence.backend, study.repeats_code = name, hiding in back_ends.repeating
        granted = work * (_REPEATING_SHARE if study.repeats_code else 0.5 if number else 1)
        own = [
            replace(each, number=index, hiding=hiding, whole_work=granted)
            for index, each in enumerate(settings)
        ]
        if not chosen:
            for setting in schedule.needed(own, study, granted):
                schedule.follow_to_any_crash(study, setting, granted, policy)
        elif chosen.back_end == number and chosen.case in range(len(own)):
            schedule.follow(study, own[chosen.case], granted, policy)
        evidence.declassifications += policy.rules.listed(cases[0].operation, study.fired)
        evidence.summary = f"{study.tracked:,} of {tried(policy, cases, study.searched, 'input')}"
        evidence.finished, evidence.control_seen = True, not study.missed_in_control
        if missed := " and ".join(sorted(study.missed_in_control)):
            evidence.blind_spots.append(f"the engine missed the {missed} planted in its control.")
        if chosen:
            evidence.blind_spots.append("a replay stops at one input, so it passes nothing.")
    if uses_key:
        reached = (each for study in studies for each in study.reached)
        studies[0].evidence.blind_spots += uncalled(others.misfits, reached)


def _add_second_opinion(policy: Policy, cases: Sequence[Case], studies: Sequence[Study]) -> None:
    """memcheck runs the back end that valgrind's CPU picks, which need not be the first."""
    first, known = studies[0], {at for study in studies for _, at in study.scenes}
    # memcheck puts what follows a tail call into the C library at an outer caller, or nowhere.
    callers = {place for study in studies for place in study.runtime_callers}
    for case in cases:
        opinion = second_opinion(policy, case)
        # They go first, as they name a line.
        first.evidence.blind_spots[:0] = opinion.memory_errors
        repeated = known | (callers - opinion.in_target)
        for each in (each for each in opinion.sightings if each.place not in repeated):
            code = opinion.code.get(each.place)
            owner = next((study for study in studies if not code or code in study.reached), None)
            if owner or not first.leaves_back_ends:
                (owner or first).evidence.sightings.append(each)
        if opinion.absence:
            first.gaps.append(f"a second opinion from memcheck: {opinion.absence}")
        elif not all(study.repeats_code for study in studies[1:]):
            first.gaps.append("a second opinion from memcheck on more than one back end")


def _explain(
    study: Study, cases: Sequence[Case], back_end: int, findings: Sequence[Finding]
) -> None:
    """Gives each its origins, its witness and its command."""
    groups: dict[tuple[int, int, str], dict[Place, Scene]] = defaultdict(dict)
    for finding in findings:
        if scene := study.scenes.get(scene_key(finding)):
            run = (scene.setting.number, scene.lead, repr(scene.trials[-1]))
            groups[run][finding.kind, finding.place] = scene
    for number, ((case, lead, _), scenes) in enumerate(groups.items()):
        scene = next(iter(scenes.values()))
        policy, is_explained = scene.setting.policy, number < _MOST_EXPLAINED_SCENES
        origins = origins_of(scene, scenes) if is_explained else {}
        can_trace = scene.setting.platform is NATIVE and not scene.is_in_copy
        # Trace compares instructions, and none shows what is left in an output.
        in_call = {
            key: each
            for key, each in scenes.items()
            if not each.is_in_preparation and key[0] != "residue"
        }
        witnesses = witnesses_of(in_call) if is_explained and can_trace and in_call else {}
        artifact, options = policy.artifact, policy.options
        token = replay.Replay(artifact.target.id, cases[0].operation.name, case, back_end, lead)
        command = replay.command(
            token, options.words, artifact.plan.options, options.run, options.search
        )
        for finding in findings:
            key = (finding.kind, finding.place)
            if key in scenes and scenes[key] is study.scenes.get(scene_key(finding)):
                finding.origins, finding.witness = origins.get(key, []), witnesses.get(key)
                finding.replay = command
