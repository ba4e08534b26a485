"""The planted power leaks of ct-tests, and their sound twins."""

import pytest

from power_support import power, power_by_function, verdicts
from support import CT_TESTS

GADGETS = CT_TESTS / "power/gadgets"
IN_EVERY_MODEL = ("unmasked", "recombined", "one_bit")
IN_TRANSITIONS = ("one_register", "one_bus")
SOUND = ("masked", "refreshed", "every_bit", "cleared_register")


@pytest.mark.parametrize(
    ("model", "leaking"),
    [("weight", IN_EVERY_MODEL), ("distance", IN_EVERY_MODEL + IN_TRANSITIONS)],
)
def test_each_gadget_is_judged_rightly_at_its_line(model, leaking):
    rows = power_by_function(GADGETS, "--leakage", model, "--runs", 20_000, status=1)
    assert verdicts(rows) == {
        name: "leak" if name in leaking else "pass"
        for name in IN_EVERY_MODEL + IN_TRANSITIONS + SOUND
    }
    for name in leaking:
        first = rows[name].findings[0]
        assert "LEAK" in first.text
        assert first.function == name
        assert model in first.detail
    assert " r1 at `eor r1, r3, ip`, t = " in rows["recombined"].findings[0].detail
    assert f"no first-order leak in the {model} model at 20,000 traces" in rows["masked"].summary
    detail = rows["masked"].power
    assert max(detail.t, detail.null_t) < detail.threshold < detail.unmasked_t
    assert detail.smallest_leak < 0.5


@pytest.mark.parametrize("model", ["weight", pytest.param("distance", marks=pytest.mark.slow)])
def test_the_second_order_finds_two_sound_shares(model):
    targets = (f"{GADGETS}:{name}" for name in SOUND)
    for row in power(*targets, "--order", 2, "--leakage", model, "--runs", 10_000, status=1):
        assert row.power.t < row.power.threshold < row.power.second_order_t
        assert row.findings
        assert all("second order" in each.detail for each in row.findings)
