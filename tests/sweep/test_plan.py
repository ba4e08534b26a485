import pytest

from sigscope.errors import SigscopeError
from sigscope.security.estimate import estimate
from sigscope.security.powaff2 import Assumptions
from sigscope.security.solvers import remembering_costs
from sigscope.sweep.plan import DEFAULT_PARTIES, plan, select_all


def planned(word, parties=DEFAULT_PARTIES, levels=(), variants=()):
    with remembering_costs():
        sets = select_all([word], levels, variants, lowest=True)
        return plan(sets, [(each, None) for each in parties], Assumptions())


def ids(*arguments, **choices):
    return [target.id for target in planned(*arguments, **choices)]


def test_biscuit_runs_from_4_to_4096_and_keeps_the_papers_names():
    pytest.importorskip("cryptographic_estimators")
    targets = planned("Biscuit/hypercube")
    assert [each.parameters["N"] for each in targets] == [2**depth for depth in range(2, 13)]
    assert [each.name for each in targets if not each.label] == ["biscuit-128f", "biscuit-128s"]
    assert {each.label for each in targets} == {None, "not the paper's"}
    assert ids("biscuit", [32], [3], ["avx2", "ref"]) == ["biscuit-192f/avx2", "biscuit-192f/ref"]


def test_only_a_number_that_is_no_power_of_two_warns():
    pytest.importorskip("cryptographic_estimators")
    odd, even = planned("biscuit", [37, 1024])
    assert (odd.name, even.name) == ("biscuit-128-n37-t27", "biscuit-128-n1024-t15")
    assert "not strongly unforgeable" in odd.warnings[0]
    assert not even.warnings


def test_a_familys_other_parameters_give_the_shortest_signature():
    assert ids("banquet", [16, 256]) == ["banquet-l1-n16", "banquet-l1-n256-t21"]


def test_each_family_of_a_scheme_is_swept():
    assert ids("bnpp", [57]) == ["bnpp-lowmc-n57", "bnpp-rain4-n57", "bnpp-rain3-n57"]
    assert ids("bnpp-rain3", [64]) == ["bnpp-rain3-n64-t23"]


def test_a_listed_set_that_misses_its_level_is_not_chosen():
    assert ids("helium-aes", [17]) == ["helium-aes-n17-t32"]


def test_a_scheme_with_no_family_keeps_its_sets():
    assert ids("mqdss") == ["mqdss-48"]


@pytest.mark.parametrize("scheme", ["banquet", "bnpp", "helium"])
def test_every_point_has_the_least_secure_tau(scheme):
    for target in planned(scheme):
        row = estimate(target, None, [Assumptions()])
        assert (row.meets_goal, row.least_repetitions) == (True, row.repetitions), target.id


def test_parties_past_the_familys_limit():
    with pytest.raises(SigscopeError, match="N from 2 to 65536"):
        planned("helium", [70000])
