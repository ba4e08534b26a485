"""The engine on real code. Leaks here are gross, and no test needs a quiet machine to pass."""

import json
import time
from pathlib import Path

import numpy as np
import pytest

from sigscope import machine
from sigscope.audit.engine import AuditOptions, Subject
from sigscope.audit.timing import audit, dudect
from sigscope.audit.timing.classes import Classes, choose_classes
from sigscope.audit.timing.clock import Clock
from sigscope.audit.timing.engine import sampler_for
from sigscope.audit.timing.evidence import Arm
from sigscope.audit.timing.public import Draw, copied_draws, declared_draws
from sigscope.audit.timing.sampler import FIRST_RANDOM, ONES, ZEROS
from sigscope.audit.timing.tally import Tally
from sigscope.measure.options import MeasureOptions
from sigscope.results.audit import Outcome
from sigscope.results.audit_timing import TimingDetail
from sigscope.runner.process import Limits
from support import PROJECT, built, sigscope

STANDIN = Path(__file__).parent / "standin"
SPIN = "for (volatile int i = 0; i < 100 * sk[%d]; i++) {}"
SHOW = """
#include <unistd.h>
static void show(const unsigned char *bytes, int size) {
    while (size--) dprintf(1, "%02x", *bytes++);
    dprintf(1, " ");
}"""


def subject(target, op="sign", budget=20):
    options = AuditOptions(MeasureOptions(budget=budget))
    return Subject(built(target), options, machine.choose_cpu(None), (op,))


def with_public_half(folder):
    """pk then repeats the first 8 of the 16 random bytes, as it would a system's seed."""
    source = folder / "toy.c"
    source.write_text(source.read_text().replace("(unsigned char)~sk[i]", "i < 8 ? sk[i] : 0"))
    return folder


def shown(sampler, secrets):
    sampler.time(secrets, 0, 60)
    return sampler.runner.printed.decode().split()


@pytest.mark.parametrize("op", ["keygen", "sign"])
def test_a_gross_leak_is_found(toy, op):
    (outcome,) = audit(subject(toy(**{op: SPIN % 0}), op))
    assert outcome.verdict == "leak"
    assert outcome.timing.samples >= 1000


def test_public_random_bytes_are_the_same_in_both_classes(toy):
    tested = subject(with_public_half(toy(prelude=SHOW, keygen="show(sk, 16);")), "keygen")
    draws = copied_draws(tested, Limits())
    assert draws == [Draw(1, 0, 8)]
    with sampler_for(tested, "keygen", draws, Limits()) as sampler:
        zeros, ones, first, second, again = shown(sampler, [ZEROS, ONES, 7, 8, 7])
    assert {each[:16] for each in (zeros, ones, first, second)} == {again[:16]}
    assert (zeros[16:], ones[16:]) == ("00" * 8, "ff" * 8)
    assert first == again != second


def test_a_manifests_public_bytes_are_the_same_too(toy):
    folder = toy(prelude=SHOW, keygen="show(sk, 16);")
    rule = '[[audit.public_random]]\nop = "keygen"\nrange = [12, 16]\nreason = "a salt"\n'
    (folder / "sigscope.toml").write_text(rule)
    tested = subject(folder, "keygen")
    with sampler_for(tested, "keygen", declared_draws(tested), Limits()) as sampler:
        first, second = shown(sampler, [7, 8])
    assert first[24:] == second[24:]
    assert first[:24] != second[:24]


def test_signing_has_one_address_one_public_part_and_fresh_inputs(toy):
    code = "unsigned char coins[8]; randombytes(coins, 8);"
    code += "show(sk, 16); show((void *)&sk, 8); show(m, 8); show(coins, 8);"
    tested = subject(with_public_half(toy(prelude=SHOW, sign=code)))
    with sampler_for(tested, "sign", [], Limits()) as sampler:
        sampler.splice = True
        keys, addresses, messages, coins = np.reshape(shown(sampler, [7, 8, 7]), (3, 4)).T
    assert keys[0] == keys[2] != keys[1]
    assert keys[0][:16] == keys[1][:16]
    assert [len(set(each)) for each in (addresses, messages, coins)] == [1, 3, 3]


def test_time_that_follows_a_public_seed_is_no_leak(toy):
    folder = with_public_half(toy(keygen=SPIN % 0, sign=SPIN % 0))
    for op in ("keygen", "sign"):
        (outcome,) = audit(subject(folder, op, budget=0.7))
        assert not outcome.findings


def test_keys_that_the_target_refuses_are_left_out(toy):
    keygen = "if (sk[14] == sk[15] && sk[13] == sk[14]) abort(); sk[8] = sk[0];"
    folder = with_public_half(toy(keygen=keygen, sign="if (sk[8] != sk[0]) return 1;"))
    (folder / "sigscope.toml").write_text('[[audit.public_sk]]\nrange = [0, 8]\nreason = "seed"\n')
    with sampler_for(subject(folder), "sign", [], Limits()) as sampler:
        generator = np.random.default_rng(1)
        classes = choose_classes(sampler, "sign", Clock(60), generator, splice=True)
        assert not sampler.splice
        assert classes.fixed >= FIRST_RANDOM


def test_a_leak_that_only_a_patterned_secret_shows_is_found():
    (outcome,) = audit(subject(PROJECT / "ct-tests/leaks/early_exit.c"))
    assert outcome.verdict == "leak"


def test_the_random_class_has_every_key_but_the_fixed_one():
    classes = Classes(FIRST_RANDOM + 2, FIRST_RANDOM + 5, Tally())
    secrets = classes.secrets(np.full(200, Arm.RANDOM), np.random.default_rng(1))
    assert set(secrets - FIRST_RANDOM) == {0, 1, 3, 4}


@pytest.mark.parametrize(
    ("hooks", "said"),
    [
        ({"sign": "usleep(20000);"}, "would do"),
        ({"keygen": "usleep(100000);"}, "a key takes"),
        ({"sign": "sleep(25);"}, "took over 1 s"),
    ],
)
def test_a_slow_scheme_keeps_the_budget(toy, hooks, said):
    tested = subject(toy(prelude="#include <unistd.h>", **hooks), budget=1)
    outcomes = audit(tested)
    tested.require_secrets()
    started = time.monotonic()
    (outcome,) = outcomes
    # 1,000 samples would take 20 s or more.
    assert time.monotonic() - started < 15
    assert outcome.verdict == "inconclusive"
    assert said in outcome.reason


def test_the_command_reports_plots_and_exempts(toy, tmp_path):
    folder = toy("a $toy", keygen=SPIN % 0, sign=SPIN % 0)
    rule = '[[audit.skip_timing]]\nop = "keygen"\nreason = "it rejects keys"\n'
    (folder / "sigscope.toml").write_text(rule)
    out = tmp_path / "out"
    said = sigscope("audit", folder, "--engine", "timing", "--out", out, status=1).stdout
    assert "it rejects keys" in said
    (row,) = json.loads((out / "audit.json").read_text())["audits"]
    assert (row["op"], row["timing"]["counter"]) == ("sign", "tsc")
    assert {each.suffix for each in out.glob("timing-*-sign.*")} == {".svg", ".pdf", ".png", ".csv"}


def test_a_crash_is_an_error_with_the_users_seed(toy):
    arguments = (toy(sign="abort();"), "--engine", "timing", "--budget", 0.3, "--seed", 77)
    assert "--seed 77 reproduces it" in sigscope("audit", *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("environment", "verdict"),
    [({}, "pass"), ({"LEAK": "9"}, "leak"), ({"LEAK": "9", "ONCE": "1"}, "inconclusive")],
)
def test_dudect_must_repeat_an_alarm(toy, monkeypatch, environment, verdict):
    for name, value in environment.items():
        monkeypatch.setenv(f"STANDIN_{name}", value)

    class FourBatches:
        """A budget that ends after four looks at it, whatever the machine's load."""

        spent, looks = 0, 0

        @property
        def left(self):
            self.looks += 1
            return 1e6 if self.looks <= 4 else 0

    plain = subject(toy())
    tested = Subject(plain.library, AuditOptions(dudect=STANDIN), plain.cpu)
    with sampler_for(tested, "keygen", [], Limits()) as sampler:
        classes = Classes(ZEROS, 100, Tally())
        result, alarms = dudect.run(sampler, classes, FourBatches(), np.random.default_rng(1))
    outcome = Outcome(op="keygen", verdict="pass", timing=TimingDetail.model_construct(budget=1))
    dudect.weigh(outcome, result, alarms, 1e-6)
    assert outcome.verdict == result.verdict == verdict
    assert bool(outcome.findings) == bool(environment)


@pytest.mark.parametrize(
    ("name", "said"), [("other.h", "not a file called"), ("dudect.h", "build")]
)
def test_a_wrong_header_is_refused_at_once(toy, tmp_path, name, said):
    (tmp_path / name).write_text("/* not dudect */\n")
    assert said in sigscope("audit", toy(), "--dudect", tmp_path / name, status=2).stderr
