import math

import pytest

from sigscope.security import powaff2
from sigscope.security.estimate import estimate
from sigscope.security.powaff2 import Assumptions, System
from sigscope.security.solvers import remembering_costs
from sigscope.targets.resolve import resolve_one

estimators = pytest.importorskip("cryptographic_estimators.MQEstimator")

LEVEL_I = System(256, 50, 52)


@pytest.fixture(autouse=True)
def remembered():
    with remembering_costs():
        yield


@pytest.mark.parametrize(("omega", "bits", "guessed"), [(2, 132.5, 3), (2.81, 144.2, 5)])
def test_key_recovery_depends_on_omega(omega, bits, guessed):
    found = powaff2.solve(LEVEL_I, Assumptions(omega))
    assert (round(found.bits, 1), found.guessed) == (bits, guessed)


@pytest.mark.parametrize("omega", [2, 2.81])
@pytest.mark.parametrize(
    "system",
    [System(256, 24, 26), System(256, 20, 20), pytest.param(LEVEL_I, marks=pytest.mark.slow)],
)
def test_shortcuts_find_what_the_estimators_own_search_does(system, omega):
    algorithms = (estimators.MQAlgorithms.HybridF5, estimators.MQAlgorithms.BooleanSolveFXL)
    expected = min(
        k * math.log2(system.q)
        + algorithm(
            estimators.MQProblem(system.n - 2 * k, system.m - k, system.q), w=omega
        ).time_complexity()
        for k in range(system.n // 2)
        for algorithm in algorithms
    )
    assert powaff2.solve(system, Assumptions(omega)).bits == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "bits", "tau"),
    [
        ("biscuit-128s", 143, 18),
        ("biscuit-128f", 143, 28),
        pytest.param("biscuit-192s", 207, 25, marks=pytest.mark.slow),
        pytest.param("biscuit-192f", 210, 40, marks=pytest.mark.slow),
        pytest.param("biscuit-256s", 272, 33, marks=pytest.mark.slow),
        pytest.param("biscuit-256f", 276, 53, marks=pytest.mark.slow),
    ],
)
def test_the_papers_sets(name, bits, tau):
    row = estimate(resolve_one(name), None, [Assumptions()])
    assert (math.floor(row.attacks[0].bits + 1e-9), row.least_repetitions) == (bits, tau)
    assert row.meets_goal


@pytest.mark.parametrize(("parties", "tau"), [(4, 66), (37, 27), (256, 18), (1024, 15)])
def test_the_least_tau_is_secure_and_one_fewer_is_not(parties, tau):
    enough, short = (
        estimate(resolve_one(f"biscuit-128-n{parties}-t{count}"), None, [Assumptions()])
        for count in (tau, tau - 1)
    )
    assert (enough.least_repetitions, enough.meets_goal, short.meets_goal) == (tau, True, False)


def test_other_assumptions_change_the_least_tau():
    assumptions = [Assumptions(), Assumptions(omega=2), Assumptions(linearise=True)]
    row = estimate(resolve_one("biscuit-128s"), None, assumptions)
    assert [attack.least_repetitions for attack in row.attacks] == [18, None, 20]
