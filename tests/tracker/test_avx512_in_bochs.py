"""The tracker on AVX-512, for a machine that has none."""

import json
import subprocess
from dataclasses import replace

import pytest

from audit.test_vector_conditions import IN_MASKS, comparisons, loops
from audit_support import planted
from sigscope.audit.policy import AuditOptions, Policy
from sigscope.audit.rules import Rules
from sigscope.audit.taint.sights import findings_of
from sigscope.audit.taint.tracker import Setting
from sigscope.audit.trials import NO_MORE_TRIALS, usual_trial
from sigscope.builders.artifact import build
from sigscope.builders.options import BuildOptions
from sigscope.model.case import audit_cases
from sigscope.platforms import wire
from sigscope.platforms.address_space import AddressSpace
from sigscope.platforms.native import NATIVE
from sigscope.platforms.programs import runner_program
from sigscope.targets.resolve import resolve_one
from support import CT_TESTS
from tracker import bochs
from tracker.building import build_differential

pytestmark = pytest.mark.slow

SIGNERS = ("biscuit-128f/lanes", "mqdss-48", "banquet-l1-n16")
# In the first four, Bochs 2.7 leaves bits of the destination that the architecture makes zero. In
# the last it does not double an EVEX disp8, so that a store to 8(%rax) lands at 4(%rax).
BOCHS_FAULTS = {"vpbroadcastmb2q", "vpbroadcastmw2d", "vpgatherqd", "vgatherqps", "vpextrw"}
FLOAT = 7


def events_of(output):
    while output:
        line, _, output = output.partition(b"\n")
        event = json.loads(line)
        size = event.get("bytes", 0)
        yield event | {"data": output[:size]} if "bytes" in event else event
        output = output[size:]


def test_no_rule_loses_a_secret(tmp_path):
    program = build_differential()
    drawing = [program, "avx512=1", "draws=12000000", "per_form=1", "trials=0"]
    drawn = subprocess.run(drawing, check=True, capture_output=True).stderr
    job = ([program, "given=1", f"draws={len(drawn) // 32}", "trials=12"], drawn)
    [output] = bochs.outputs(tmp_path, [job], [program])
    *unsound, tested, _ = events_of(output)
    assert {each["mnemonic"] for each in unsound} <= BOCHS_FAULTS
    assert tested["mnemonics"] - len(unsound) >= 560


def tracking(word, *, explores=False, **choices):
    """The job that tracks one call of the last audited operation, and its binaries."""
    artifact = build(resolve_one(str(word)), BuildOptions(isa="avx512", **choices))
    policy = Policy(artifact, AuditOptions(), cpu=0)
    # The survey would have to run the code. That of another back end finds the same public parts.
    if word in SIGNERS:
        vars(policy)["survey"] = replace(
            policy, artifact=build(artifact.target, BuildOptions())
        ).survey
    else:
        vars(policy)["rules"] = Rules(artifact)
    case = audit_cases(
        artifact.interface, artifact.interface.audited_operations[-1], policy.options.run
    )[0]
    case = replace(case, message_bytes=256) if explores else case
    setting = Setting(policy, NATIVE, case, case.message_bytes, following=10**6)
    probe = setting.tracker_probe(tracks=True)
    program = runner_program(probe)
    given = {**probe.arguments, "library": artifact.path, "case": wire.encoded(setting.load)}
    words = [
        f"{name}={each}"
        for name, value in given.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    trials = [usual_trial(case), *[replace(usual_trial(case), explores=True)] * explores]
    requests = b"".join(each.encoded(artifact.interface) for each in trials) + NO_MORE_TRIALS
    return ([program, *words], requests), (program, artifact.path)


def test_planted_leaks_are_found_and_our_signers_have_none(tmp_path):
    words = [*sorted(CT_TESTS.glob("avx512/*/*.c")), *SIGNERS]
    jobs, files = zip(*map(tracking, words), strict=True)
    outputs = bochs.outputs(tmp_path, jobs, {each for pair in files for each in pair})
    for word, output in zip(map(str, words), outputs, strict=True):
        events = list(events_of(output))
        assert events[-1] == {"event": "done"}, word
        assert not any(each["event"] == "uncovered" for each in events), word
        # The twins of the division and the square root still compute with secret floats.
        kinds = {each["kind"] for each in events if each["event"] == "finding"} - {FLOAT}
        assert bool(kinds) == ("/leaks/" in word), word


def test_rare_conditions_in_masks_are_forced(tmp_path):
    *leaky, twin = folders = [comparisons(tmp_path / "masks", "zmm", IN_MASKS), *loops(tmp_path)]
    flags = ("-O3", "-march=skylake-avx512")
    jobs, files = zip(
        *(tracking(each, explores=True, cflags=flags) for each in folders), strict=True
    )
    outputs = bochs.outputs(tmp_path, jobs, {each for pair in files for each in pair})
    lines = {}
    for folder, output in zip(folders, outputs, strict=True):
        events = list(events_of(output))
        assert events[-1] == {"event": "done"}, folder
        space = AddressSpace([each for each in events if each["event"] == "object"])
        lines[folder] = {each.line for each, _ in findings_of(events, space)}
    wanted = {each: {line for _, line, _ in planted(each / "kernel.c")} for each in leaky}
    assert lines == wanted | {twin: set()}
