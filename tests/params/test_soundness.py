import itertools
import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigscope.security import challenges
from sigscope.security.estimate import estimate
from sigscope.security.model import Model
from sigscope.security.powaff2 import Assumptions
from sigscope.security.tables import bits_text
from sigscope.targets.resolve import resolve, resolve_one


def estimated(name):
    return estimate(resolve_one(name), None, [Assumptions()])


def at_least(wins, trials, chance):
    terms = range(wins, trials + 1)
    return sum(math.comb(trials, i) * chance**i * (1 - chance) ** (trials - i) for i in terms)


def exact_cost(repetitions, chances):
    """Tries every strategy, in exact arithmetic."""
    costs = []
    for wins in itertools.product(range(repetitions + 1), repeat=len(chances) - 1):
        if sum(wins) <= repetitions:
            left, cost = repetitions, 0
            for count, chance in zip((*wins, repetitions - sum(wins)), chances, strict=True):
                cost, left = cost + 1 / at_least(count, left, chance), left - count
            costs.append(cost)
    return min(costs)


@given(st.integers(1, 12), st.lists(st.integers(1, 2**40), min_size=1, max_size=3))
def test_the_cost_is_that_of_the_best_strategy(repetitions, sizes):
    chances = tuple(Fraction(1, size) for size in sizes)
    expected = challenges.log2(exact_cost(repetitions, chances))
    assert challenges.guessing_bits(repetitions, chances) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("name", "bits", "least"),
    [
        ("mqdss-31-64", "186.4", 370),
        ("mqdss-48", "128.1", 184),
        ("mqdss-64", "192.1", 277),
        ("mqdss-3pass-2-256", "256.2", 438),
        ("banquet-l1-n16", "128.0", 41),
        ("banquet-l1-n255", "127.9", 22),
        ("banquet-l1-n256-t23", "128.4", 23),
        ("banquet-l3-n64-t46-m26", "192.3", 46),
        ("banquet-l5-n64-t63", "258.1", 63),
        ("bnpp-lowmc-n57", "128.3", 24),
        ("bnpp-rain4-n1615", "128.0", 13),
        ("helium-aes-n17", "126.7", 32),
        ("helium-aes-n256", "128.0", 16),
        ("helium-lowmc-n11", "124.5", 38),
        ("helium-lowmc-n1625", "127.99", 13),
    ],
)
def test_known_forgery_costs(name, bits, least):
    row = estimated(name)
    assert (bits_text(row.forgery_bits, row.goal_bits), row.least_repetitions) == (bits, least)


def test_just_these_sets_miss_their_level_and_each_warns_of_it():
    targets = [each for each in resolve(["*"]) if not Model.of(each).system]
    rows = [estimate(target, None, [Assumptions()]) for target in targets]
    misses = {row.target: row for row in rows if not row.meets_goal}
    assert sorted(misses) == [
        "banquet-l1-n255",
        "helium-aes-n17",
        "helium-lowmc-n11",
        "helium-lowmc-n1625",
        "mqdss-31-64",
    ]
    for row in misses.values():
        assert f"2^{bits_text(row.forgery_bits, row.goal_bits)}" in " ".join(row.warnings)


def test_a_forgeable_format_gets_no_cost():
    row = estimated("banquet-l1-n16/compat")
    assert (row.forgery_bits, row.meets_goal) == (None, False)
